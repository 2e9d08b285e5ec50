#include "core/analyses/open_spans.h"

#define MIN_CAPACITY 64
#define MAX_SPARSE_CAPACITY 65536

static inline bool keys_equal(struct stack_key a, struct stack_key b)
{
	return a.id == b.id && a.scope == b.scope;
}

/* A small table can afford many empty buckets, which make a search for a missing key quick. */
static ALWAYS_INLINE uint32_t bucket_count(uint32_t capacity)
{
	return MAX(capacity, 4 * MIN(capacity, MAX_SPARSE_CAPACITY));
}

static ALWAYS_INLINE uint32_t *bucket_of(const struct open_spans *table, enum span_chain chain,
					 struct stack_key key, int64_t match)
{
	uint64_t hash = hash_word(key.id * 0x9e3779b97f4a7c15, key.scope);

	if (chain == CHAIN_MATCH)
		hash = hash_word(hash, match);
	return &table->buckets[chain][hash & (bucket_count(table->capacity) - 1)];
}

static ALWAYS_INLINE void link_newest(struct open_spans *table, enum span_chain chain,
				      uint32_t position)
{
	struct open_span *span = &table->spans[position - 1];
	uint32_t *bucket = bucket_of(table, chain, span->key, span->match);

	span->newer[chain] = 0;
	span->older[chain] = *bucket;
	if (*bucket)
		table->spans[*bucket - 1].newer[chain] = position;
	*bucket = position;
}

/* Links the spans of an old chain into the new buckets, oldest first, which keeps their order. */
static void relink_chain(struct open_spans *table, enum span_chain chain, uint32_t position)
{
	while (position && table->spans[position - 1].older[chain])
		position = table->spans[position - 1].older[chain];
	while (position) {
		uint32_t newer = table->spans[position - 1].newer[chain];

		link_newest(table, chain, position);
		position = newer;
	}
}

static COLD void grow(struct open_spans *table)
{
	uint32_t old_capacity = table->capacity;

	table->capacity = MAX(2 * old_capacity, MIN_CAPACITY);
	table->spans = g_renew(struct open_span, table->spans, table->capacity);
	for (size_t chain = 0; chain < CHAIN_COUNT; chain++) {
		g_autofree uint32_t *old_buckets = table->buckets[chain];

		table->buckets[chain] = g_new0(uint32_t, bucket_count(table->capacity));
		for (uint32_t i = 0; i < bucket_count(old_capacity); i++)
			relink_chain(table, chain, old_buckets[i]);
	}
}

void open_spans_clear(struct open_spans *table)
{
	g_free(table->spans);
	for (size_t chain = 0; chain < CHAIN_COUNT; chain++)
		g_free(table->buckets[chain]);
	*table = (struct open_spans){0};
}

/* The free places are linked by `older`. */
struct open_span *open_spans_add(struct open_spans *table)
{
	uint32_t position = table->first_free;

	if (position) {
		table->first_free = table->spans[position - 1].older[CHAIN_KEY];
	} else {
		if (table->used == table->capacity)
			grow(table);
		position = ++table->used;
	}

	struct open_span *span = &table->spans[position - 1];

	span->number = ++table->added;
	span->is_stacked = false;
	table->count++;
	return span;
}

static ALWAYS_INLINE void unlink_span(struct open_spans *table, enum span_chain chain,
				      const struct open_span *span)
{
	uint32_t newer = span->newer[chain], older = span->older[chain];

	if (newer)
		table->spans[newer - 1].older[chain] = older;
	else
		*bucket_of(table, chain, span->key, span->match) = older;
	if (older)
		table->spans[older - 1].newer[chain] = newer;
}

static ALWAYS_INLINE void unstack(struct open_spans *table, const struct open_span *span)
{
	if (span->is_stacked) {
		unlink_span(table, CHAIN_KEY, span);
		unlink_span(table, CHAIN_MATCH, span);
	}
}

void open_spans_stack(struct open_spans *table, struct open_span *span, struct stack_key key,
		      int64_t match)
{
	unstack(table, span);
	span->is_stacked = true;
	span->key = key;
	span->match = match;
	link_newest(table, CHAIN_KEY, open_span_position(table, span));
	link_newest(table, CHAIN_MATCH, open_span_position(table, span));
}

void open_spans_remove(struct open_spans *table, struct open_span *span)
{
	unstack(table, span);
	span->number = 0;
	span->older[CHAIN_KEY] = table->first_free;
	table->first_free = open_span_position(table, span);
	table->count--;
}

static int by_number(const void *a, const void *b, void *data)
{
	const struct open_span *spans = data;

	return COMPARE(spans[*(const uint32_t *)a - 1].number,
		       spans[*(const uint32_t *)b - 1].number);
}

GArray *open_spans_list(const struct open_spans *table)
{
	GArray *positions = g_array_sized_new(false, false, sizeof(uint32_t), table->count);

	for (uint32_t position = 1; position <= table->used; position++)
		if (table->spans[position - 1].number)
			g_array_append_val(positions, position);
	g_array_sort_with_data(positions, by_number, table->spans);
	return positions;
}

/* Returns the first span with the key, from `position` on towards the older ones. */
static ALWAYS_INLINE struct open_span *first_with_key(const struct open_spans *table,
						      uint32_t position, struct stack_key key)
{
	struct open_span *span = open_span_at(table, position);

	while (span && !keys_equal(span->key, key))
		span = open_span_at(table, span->older[CHAIN_KEY]);
	return span;
}

struct open_span *open_spans_top(const struct open_spans *table, struct stack_key key)
{
	return table->count ? first_with_key(table, *bucket_of(table, CHAIN_KEY, key, 0), key)
			    : NULL;
}

struct open_span *open_spans_find(const struct open_spans *table, struct stack_key key,
				  int64_t match)
{
	struct open_span *span =
		table->count ? open_span_at(table, *bucket_of(table, CHAIN_MATCH, key, match))
			     : NULL;

	while (span && (span->match != match || !keys_equal(span->key, key)))
		span = open_span_at(table, span->older[CHAIN_MATCH]);
	return span;
}

struct open_span *open_spans_below(const struct open_spans *table, const struct open_span *span)
{
	return first_with_key(table, span->older[CHAIN_KEY], span->key);
}

struct open_span *open_spans_above(const struct open_spans *table, const struct open_span *span)
{
	struct open_span *above = open_span_at(table, span->newer[CHAIN_KEY]);

	while (above && !keys_equal(above->key, span->key))
		above = open_span_at(table, above->newer[CHAIN_KEY]);
	return above;
}
