/*
 * Sorts the records of a source into groups by the values of some fields, and gives each group's
 * count or its exact statistics. This is what `count-by/`, `stats/` and `names.tsv` show.
 *
 * The records are read once. Each chunk is grouped on a thread of the pool, and the calling thread
 * merges the groups of the chunks. Memory grows with the number of groups, which is limited, and
 * not with the number of records; see external_sort.h.
 */
#pragma once

#include "core/query/record_source.h"
#include "core/query/statistics.h"
#include "core/table/result_table.h"

#define MAX_GROUPS 1000000
/* This limits the sum of the sizes of the keys of all groups. */
#define MAX_GROUP_KEY_BYTES (48 * MIB)

/* Returns the cell that shows a value. Its text may be in `text`, whose contents it replaces. */
typedef struct cell cell_converter(const struct value *value, struct buffer *text,
				   struct buffer *scratch);

/* Everything is borrowed. The fields are bound to the source, which is not prepared yet. */
struct group_query {
	struct record_source *source;
	const GPtrArray *keys; /* with NULL, there is one group, even if there is no record */
	cell_converter *cell_of_value;

	/*
	 * With this, a row has statistics and not just a count. Only the records in which it is a
	 * number count, and none that a loss may have made false.
	 */
	struct record_field *value;
	bool skips_infinities;

	/* Each of these adds a column after the statistics. */
	bool counts_lossy;		   /* `lossy`: the records that were left out */
	const struct result_table *joined; /* counts by the same keys; its groups become rows too */
	const char *joined_heading;
	struct record_field *summed; /* the sum of this duration, which has `number` */
	const char *summed_heading;

	struct time_range *times; /* unless NULL, it gets the range of the records that counted */
};

/*
 * Returns a row for each group: its keys, and then its count or statistics. The greatest count or
 * sum comes first, but a table whose first key is a time is in time order.
 */
struct result_table *groups_compute(const struct group_query *query, GError **error);
