#include "core/analysis/open_spans.h"

#define MIN_CAPACITY 64
#define MAX_SPARSE_CAPACITY 65536

/* Position 0 stands for no span. A free span has the scope 0, and `older` leads to the next one. */
static ALWAYS_INLINE struct open_span *span_at(const struct open_spans *table, uint32_t position)
{
	return position ? &table->spans[position - 1] : NULL;
}

/* A small table can afford many empty buckets, which make a search for a missing key quick. */
static ALWAYS_INLINE uint32_t bucket_count(uint32_t capacity)
{
	return MAX(capacity, 4 * MIN(capacity, MAX_SPARSE_CAPACITY));
}

static size_t chain_count(const struct open_spans *table)
{
	return table->finds_matches ? CHAIN_COUNT : CHAIN_KEY + 1;
}

static ALWAYS_INLINE uint32_t *bucket_of(const struct open_spans *table, enum span_chain chain,
					 struct state_key key, uint64_t match)
{
	uint64_t hash = state_key_hash(key);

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
	for (size_t chain = 0; chain < chain_count(table); chain++) {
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

struct open_span *open_spans_push(struct open_spans *table, const struct open_span *span)
{
	uint32_t position = table->first_free;

	if (position) {
		table->first_free = table->spans[position - 1].older[CHAIN_KEY];
	} else {
		if (table->used == table->capacity)
			grow(table);
		position = ++table->used;
	}
	table->spans[position - 1] = *span;
	link_newest(table, CHAIN_KEY, position);
	if (table->finds_matches)
		link_newest(table, CHAIN_MATCH, position);
	table->count++;
	return &table->spans[position - 1];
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

void open_spans_remove(struct open_spans *table, struct open_span *span)
{
	unlink_span(table, CHAIN_KEY, span);
	if (table->finds_matches)
		unlink_span(table, CHAIN_MATCH, span);
	span->key.scope = 0;
	span->older[CHAIN_KEY] = table->first_free;
	table->first_free = span - table->spans + 1;
	table->count--;
}

static uint32_t count_from(const struct open_spans *table, uint64_t first_number)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < table->used; i++)
		count += table->spans[i].key.scope && table->spans[i].number >= first_number;
	return count;
}

void open_spans_keep_newest(struct open_spans *table, uint32_t kept)
{
	uint64_t low = UINT64_MAX, high = 0;

	for (uint32_t i = 0; i < table->used; i++) {
		low = MIN(low, table->spans[i].number);
		high = MAX(high, table->spans[i].number + 1);
	}
	/* This finds the lowest number from which on there are at most `kept` spans. */
	while (low < high) {
		uint64_t middle = low + (high - low) / 2;

		if (count_from(table, middle) > kept)
			low = middle + 1;
		else
			high = middle;
	}
	for (uint32_t i = 0; i < table->used; i++)
		if (table->spans[i].key.scope && table->spans[i].number < low)
			open_spans_remove(table, &table->spans[i]);
}

/* Returns the first span with the key, from `position` on towards the older ones. */
static ALWAYS_INLINE struct open_span *first_with_key(const struct open_spans *table,
						      uint32_t position, struct state_key key)
{
	struct open_span *span = span_at(table, position);

	while (span && !state_key_equal(span->key, key))
		span = span_at(table, span->older[CHAIN_KEY]);
	return span;
}

struct open_span *open_spans_top(const struct open_spans *table, struct state_key key)
{
	return table->count ? first_with_key(table, *bucket_of(table, CHAIN_KEY, key, 0), key)
			    : NULL;
}

struct open_span *open_spans_find(const struct open_spans *table, struct state_key key,
				  uint64_t match)
{
	struct open_span *span =
		table->count ? span_at(table, *bucket_of(table, CHAIN_MATCH, key, match)) : NULL;

	while (span && (span->match != match || !state_key_equal(span->key, key)))
		span = span_at(table, span->older[CHAIN_MATCH]);
	return span;
}

struct open_span *open_spans_below(const struct open_spans *table, const struct open_span *span)
{
	return first_with_key(table, span->older[CHAIN_KEY], span->key);
}

struct open_span *open_spans_above(const struct open_spans *table, const struct open_span *span)
{
	struct open_span *above = span_at(table, span->newer[CHAIN_KEY]);

	while (above && !state_key_equal(above->key, span->key))
		above = span_at(table, above->newer[CHAIN_KEY]);
	return above;
}
