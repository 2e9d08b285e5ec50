/*
 * Sorts the records of a source into groups by the values of some fields, and gives each group's
 * count or its exact statistics. This is what `count-by/`, `stats/` and `names.tsv` show.
 *
 * The records are read once. Each chunk is grouped on a thread of the pool, and the calling thread
 * merges the groups of the chunks. Memory grows with the number of groups, which is limited, and
 * not with the number of records; see external_sort.h.
 *
 * Whoever makes the groups owns them and the tables that they return. They have no lock, so one
 * thread at a time may call these functions.
 */
#pragma once

#include "core/analysis/result_table.h"
#include "core/analysis/statistics.h"
#include "core/query/record_field.h"

#define MAX_GROUPS 1000000
/* This limits the sum of the sizes of the keys of all groups. */
#define MAX_GROUP_KEY_BYTES (48 * MIB)

/* Returns the cell that shows a value. Its text may be in `text`, whose contents it replaces. */
typedef struct cell cell_converter(const struct value *value, struct buffer *text,
				   struct buffer *scratch);

/* The fields are borrowed, and must be bound to the source that is read. */
struct group_query {
	struct record_field *const *keys;
	size_t key_count; /* With no keys, there is one group, even if there is no record. */
	cell_converter *cell_of_value;
	/* Only records in which this field is a number count. If it is NULL, all records count. */
	struct record_field *value;
	bool skips_infinities;
	/* The table of statistics gains the columns `lossy` and `unfinished`. */
	bool counts_spans;
};

/* After its keys and its statistics, a row of a query with `counts_spans` has these columns. */
enum {
	GROUP_COLUMN_LOSSY = STATISTICS_IN_ALL,
	GROUP_COLUMN_UNFINISHED,
	GROUP_COLUMN_COUNT,
};

struct groups *groups_new(struct group_query query);
void groups_free(struct groups *groups);

typedef struct groups scoped_groups;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(scoped_groups, groups_free)

/* Prepares a source, and takes in all of its records. Call it once, before the next three. */
bool groups_read(struct groups *groups, struct record_source *source, GError **error);
/* Counts spans that never ended in the group of a query whose one key is their name. */
bool groups_add_unfinished(struct groups *groups, struct bytes name, uint64_t count,
			   GError **error);
/* Returns the range of record_time() over the records that counted. */
struct time_range groups_time_range(const struct groups *groups);

/*
 * Returns a row for each group, greatest count or sum first. A row has the keys, and then the count
 * or, if the query has a value, the statistics. Afterwards no more records can be taken in.
 */
struct result_table *groups_finish(struct groups *groups, GError **error);

/* Returns when an event happened or a span began. That is NANOS_MAX if there is no clock. */
static inline nanos record_time(const struct record *record)
{
	return record->span ? record->span->begin.time : cursor_time(record->cursor);
}
