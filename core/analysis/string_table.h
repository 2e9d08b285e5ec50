/*
 * Gives each distinct name of a thread or a span a small number, so that open spans and checkpoints
 * hold numbers and not text. The table owns the text, which stays in place until the table is
 * freed.
 *
 * Any thread may add strings, and the table's lock guards that. No other lock is taken under it.
 * string_table_text() takes no lock, so it must not run while another thread adds a new string.
 */
#pragma once

#include "core/decode/field.h"
#include "core/util/varint.h"

/* This is the number of no string. */
#define NO_STRING 0

#define MAX_STRINGS 1000000
#define MAX_STRING_BYTES_IN_ALL (32 * MIB)

#define STRING_MEMO_SLOTS 256

struct string_table;

/* This remembers one thread's recent strings, so that they cost no lock. It starts zeroed. */
struct string_memo {
	const struct stored_string *recent[STRING_MEMO_SLOTS];
	/* If this is set, a string that is not in the table is not added, and gives NO_STRING. */
	bool only_finds;
};

struct string_table *string_table_new(void);
void string_table_free(struct string_table *table);

/* Returns the number of a string, or NO_STRING if the table is full. `memo` may be NULL. */
uint32_t string_table_add(struct string_table *table, struct string_memo *memo, struct bytes text);
/* NO_STRING gives NULL data. A zero byte follows any other text. */
struct bytes string_table_text(const struct string_table *table, uint32_t number);
/* Returns about how many bytes the table holds. */
size_t string_table_memory(const struct string_table *table);
/* Returns whether a string has been refused because of a limit. */
bool string_table_is_full(const struct string_table *table);

void string_table_save(const struct string_table *table, struct buffer *out);
/* Adds saved strings. The input is marked as broken unless each gets its saved number. */
void string_table_load(struct string_table *table, struct varint_reader *in);
