/*
 * Gives each distinct string a small number, so that facts and stored rows hold numbers and not
 * text. The table owns the text, which stays in place until the table is freed.
 *
 * Any thread may add strings, under the table's lock. No other lock is taken under it. Reading the
 * text of a number takes no lock. Numbers depend on which thread came first, so they must not
 * decide any order.
 */
#pragma once

#include "core/util/bytes.h"

#define NO_STRING 0
#define MAX_STRINGS 2000000
#define MAX_STRING_BYTES_IN_ALL (64 * MIB)
/* The part of those limits that the names of files may take. */
#define MAX_FILE_NAMES 1000000
#define MAX_FILE_NAME_BYTES (48 * MIB)

struct string_table;

/* One thread's recent strings, which cost no lock. It starts zeroed, and serves one table. */
struct string_memo {
	const struct stored_string *recent[256];
};

struct string_table *string_table_new(void);
void string_table_free(struct string_table *table);

/* Returns NO_STRING if the table is full. `memo` may be NULL. */
uint32_t string_table_add(struct string_table *table, struct string_memo *memo, struct bytes text);
/* Likewise, but under the limits for files. To pass those does not make the table full. */
uint32_t string_table_add_file(struct string_table *table, struct string_memo *memo,
			       struct bytes text);
/* NO_STRING gives NULL data. A zero byte follows any other text. */
struct bytes string_table_text(const struct string_table *table, uint32_t number);
/* Returns whether a string has been refused because of a limit. */
bool string_table_is_full(const struct string_table *table);
bool string_table_lacks_files(const struct string_table *table);
