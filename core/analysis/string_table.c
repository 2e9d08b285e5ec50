#include "core/analysis/string_table.h"

#include "core/analysis/hash.h"

struct stored_string {
	struct bytes text;
	uint32_t hash, number;
};

struct string_table {
	pthread_mutex_t lock;
	GHashTable *strings;
	GPtrArray *by_number;
	struct arena arena;
	size_t bytes;
	atomic_bool is_full;
};

static guint stored_hash(const void *string)
{
	return ((const struct stored_string *)string)->hash;
}

static gboolean stored_equal(const void *first, const void *second)
{
	const struct stored_string *a = first, *b = second;

	return a->hash == b->hash && a->text.size == b->text.size &&
	       !memcmp(a->text.data, b->text.data, a->text.size);
}

struct string_table *string_table_new(void)
{
	static const struct stored_string no_string;
	struct string_table *table = g_new0(struct string_table, 1);

	pthread_mutex_init(&table->lock, NULL);
	table->strings = g_hash_table_new(stored_hash, stored_equal);
	table->by_number = g_ptr_array_new();
	g_ptr_array_add(table->by_number, (void *)&no_string);
	return table;
}

void string_table_free(struct string_table *table)
{
	if (!table)
		return;
	g_hash_table_unref(table->strings);
	g_ptr_array_unref(table->by_number);
	arena_clear(&table->arena);
	pthread_mutex_destroy(&table->lock);
	g_free(table);
}

static const struct stored_string *find_or_add(struct string_table *table,
					       const struct stored_string *wanted, bool only_finds)
{
	LOCK_SCOPE(&table->lock);
	struct stored_string *stored = g_hash_table_lookup(table->strings, wanted);
	size_t size = wanted->text.size;

	if (stored || only_finds)
		return stored;
	if (table->by_number->len > MAX_STRINGS || table->bytes + size > MAX_STRING_BYTES_IN_ALL) {
		table->is_full = true;
		return NULL;
	}
	stored = arena_alloc(&table->arena, sizeof(*stored) + size + 1);
	*stored = (struct stored_string){{memcpy(stored + 1, wanted->text.data, size), size},
					 wanted->hash,
					 table->by_number->len};
	table->bytes += size;
	g_hash_table_add(table->strings, stored);
	g_ptr_array_add(table->by_number, stored);
	return stored;
}

uint32_t string_table_add(struct string_table *table, struct string_memo *memo, struct bytes text)
{
	struct stored_string wanted = {text, (uint32_t)hash_bytes(0, text), NO_STRING};
	const struct stored_string *stored =
		memo ? memo->recent[wanted.hash % STRING_MEMO_SLOTS] : NULL;

	if (stored && stored_equal(stored, &wanted))
		return stored->number;
	stored = find_or_add(table, &wanted, memo && memo->only_finds);
	if (memo)
		memo->recent[wanted.hash % STRING_MEMO_SLOTS] = stored;
	return stored ? stored->number : NO_STRING;
}

struct bytes string_table_text(const struct string_table *table, uint32_t number)
{
	const struct stored_string *stored =
		table->by_number->pdata[number < table->by_number->len ? number : NO_STRING];

	return stored->text;
}

size_t string_table_memory(const struct string_table *table)
{
	return table->bytes + 2 * sizeof(struct stored_string) * table->by_number->len;
}

bool string_table_is_full(const struct string_table *table)
{
	return table->is_full;
}

void string_table_save(const struct string_table *table, struct buffer *out)
{
	varint_put(out, table->by_number->len - 1);
	for (uint32_t number = 1; number < table->by_number->len; number++) {
		struct bytes text = string_table_text(table, number);

		varint_put_bytes(out, text.data, text.size);
	}
}

void string_table_load(struct string_table *table, struct varint_reader *in)
{
	uint64_t count = varint_get_below(in, MAX_STRINGS + 1);

	for (uint32_t number = 1; number <= count && !in->broken; number++) {
		struct bytes text;

		text.data = (const uint8_t *)varint_get_bytes(in, &text.size);
		in->broken |= string_table_add(table, NULL, text) != number;
	}
}
