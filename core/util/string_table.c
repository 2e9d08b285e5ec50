#include "core/util/string_table.h"

#include <stdatomic.h>

#include "core/util/arena.h"

#define PAGE_STRINGS 2048

struct stored_string {
	struct bytes text;
	uint32_t hash, number;
};

struct string_table {
	pthread_mutex_t lock;
	GHashTable *strings;
	struct arena arena;
	size_t bytes, file_count, file_bytes;
	atomic_bool is_full, lacks_files;
	/* A page never moves, so it can be read while strings are added. */
	struct stored_string *pages[MAX_STRINGS / PAGE_STRINGS + 1];
};

static guint stored_hash(const void *string)
{
	return ((const struct stored_string *)string)->hash;
}

static gboolean stored_equal(const void *first, const void *second)
{
	const struct stored_string *a = first, *b = second;

	return a->hash == b->hash && bytes_equal(a->text, b->text);
}

struct string_table *string_table_new(void)
{
	struct string_table *table = g_new0(struct string_table, 1);

	pthread_mutex_init(&table->lock, NULL);
	table->strings = g_hash_table_new(stored_hash, stored_equal);
	table->pages[0] = g_new0(struct stored_string, PAGE_STRINGS);
	return table;
}

void string_table_free(struct string_table *table)
{
	if (!table)
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(table->pages); i++)
		g_free(table->pages[i]);
	g_hash_table_unref(table->strings);
	arena_clear(&table->arena);
	pthread_mutex_destroy(&table->lock);
	g_free(table);
}

static const struct stored_string *find_or_add(struct string_table *table,
					       const struct stored_string *wanted, bool is_file)
{
	LOCK_SCOPE(&table->lock);
	struct stored_string *stored = g_hash_table_lookup(table->strings, wanted);
	uint32_t number = g_hash_table_size(table->strings) + 1;
	size_t size = wanted->text.size;

	if (stored)
		return stored;
	if (is_file && (table->file_count == MAX_FILE_NAMES ||
			table->file_bytes + size > MAX_FILE_NAME_BYTES)) {
		table->lacks_files = true;
		return NULL;
	}
	if (number > MAX_STRINGS || table->bytes + size > MAX_STRING_BYTES_IN_ALL) {
		table->is_full = true;
		return NULL;
	}
	if (number % PAGE_STRINGS == 0)
		table->pages[number / PAGE_STRINGS] = g_new(struct stored_string, PAGE_STRINGS);

	uint8_t *copy = arena_alloc(&table->arena, size + 1);

	if (size)
		memcpy(copy, wanted->text.data, size);
	stored = &table->pages[number / PAGE_STRINGS][number % PAGE_STRINGS];
	*stored = (struct stored_string){{copy, size}, wanted->hash, number};
	table->bytes += size;
	table->file_count += is_file;
	table->file_bytes += is_file ? size : 0;
	g_hash_table_add(table->strings, stored);
	return stored;
}

static ALWAYS_INLINE uint32_t add(struct string_table *table, struct string_memo *memo,
				  struct bytes text, bool is_file)
{
	struct stored_string wanted = {text, (uint32_t)hash_bytes(0, text), NO_STRING};
	size_t slot = wanted.hash % G_N_ELEMENTS(memo->recent);
	const struct stored_string *stored = memo ? memo->recent[slot] : NULL;

	if (stored && stored_equal(stored, &wanted))
		return stored->number;
	stored = find_or_add(table, &wanted, is_file);
	if (memo)
		memo->recent[slot] = stored;
	return stored ? stored->number : NO_STRING;
}

uint32_t string_table_add(struct string_table *table, struct string_memo *memo, struct bytes text)
{
	return add(table, memo, text, false);
}

uint32_t string_table_add_file(struct string_table *table, struct string_memo *memo,
			       struct bytes text)
{
	return add(table, memo, text, true);
}

struct bytes string_table_text(const struct string_table *table, uint32_t number)
{
	return table->pages[number / PAGE_STRINGS][number % PAGE_STRINGS].text;
}

bool string_table_is_full(const struct string_table *table)
{
	return table->is_full;
}

bool string_table_lacks_files(const struct string_table *table)
{
	return table->lacks_files;
}
