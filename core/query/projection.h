/*
 * A projection picks the fields that each record of a source shows: those that a path names, or
 * the usual columns of the table. TSV, CSV, JSON Lines, aligned text and Parquet all write the rows
 * of one, so they agree on the columns.
 *
 * It is an array of struct record_field, which it owns. It is made before the source is prepared.
 */
#pragma once

#include "core/query/record_source.h"

/* This limits the fields that a path may name in FIELDS or KEYS. */
#define MAX_LISTED_FIELDS 64

/* `fields` has commas between the names, or is NULL. An error says which name is wrong, and why. */
GPtrArray *projection_new(struct record_source *source, const char *fields, GError **error);

/* Fails as projection_new() would. It reads no event. */
bool projection_check(const struct table *table, const char *fields, GError **error);
