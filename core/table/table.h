/*
 * Events, spans, threads, packets and the result of a group are all tables. A table declares its
 * columns, and hands out its records one chunk at a time. core/query does the rest for any table:
 * it filters, groups and sums. A scan's filter is only a hint, by which a table may skip work.
 *
 * A table is cheap to make, since it works nothing out until a scan of it is opened. It never
 * changes, and its references are counted. One thread opens a scan, and then any number of threads
 * may read its chunks. A scan is good until the trace set is refreshed. A later scan of a table
 * that grows has the same records in the chunks that existed before.
 */
#pragma once

#include "core/index/event_index.h"
#include "core/index/filter.h"
#include "core/index/record.h"
#include "core/table/row_store.h"
#include "core/table/value.h"
#include "core/util/shared.h"

/* What must be worked out before a column can be read. A scan does no work for the rest. */
enum record_needs {
	RECORD_NEEDS_THREAD = 1 << 0,
	RECORD_NEEDS_FILE = 1 << 1,
	RECORD_NEEDS_SYMBOLS = 1 << 2,
	/* The rest are hints. With this one, the records of a chunk may come in any order. */
	RECORD_IN_ANY_ORDER = 1 << 3,
	/*
	 * In a scan with no filter, an event may stand for `more` others that agree
	 * with it in each column that `is_of_run`. With the second bit, they have its class too.
	 */
	RECORD_AS_TALLY = 1 << 4,
	RECORD_TALLY_BY_CLASS = 1 << 5,
};

#define RECORD_HINTS (RECORD_IN_ANY_ORDER | RECORD_AS_TALLY | RECORD_TALLY_BY_CLASS)

/* The start of a record that is no event. A table keeps what else it needs around this. */
struct row {
	/* From the scan's origin, cut to any window. `begin` is NO_VALUE if there is no time. */
	int64_t begin, end;
	uint32_t number; /* in its chunk */
};

enum event_side {
	SIDE_BEGIN,
	SIDE_END
};

struct table;
struct column;

/* A column that is ready to be read. */
struct bound_column {
	const struct table *table;
	const struct column *column;
	nanos origin; /* the time of the first event, if the column's unit is UNIT_ELAPSED */
};

/* The value may point into `scratch`. */
typedef struct value column_reader(const struct bound_column *bound, const struct record *record,
				   struct buffer *scratch);

/*
 * In a column of integers, it returns the value, or NO_VALUE if that is absent. In any other, it
 * returns a number that decides the value, such as the number of a string.
 */
typedef int64_t number_reader(const struct bound_column *bound, const struct record *record);

/* These start the definitions of a number_reader and of a column_reader. */
#define NUMBER_READER(function) \
	int64_t function(G_GNUC_UNUSED const struct bound_column *bound, \
			 const struct record *record)
#define COLUMN_READER(function) \
	struct value function(G_GNUC_UNUSED const struct bound_column *bound, \
			      const struct record *record, G_GNUC_UNUSED struct buffer *scratch)

#define TEXT_TYPE \
	{ \
		VALUE_TEXT \
	}
#define INTEGER_TYPE(value_unit) \
	{ \
		VALUE_INTEGER, value_unit, .bits = 64, .is_signed = true \
	}

struct column {
	const char *name;    /* as a path spells it, or NULL if only all.tsv has it */
	const char *heading; /* in all.tsv, or NULL if that leaves it out */
	struct value_type type;
	column_reader *read;
	size_t slot; /* for `read` to use as it likes */
	const char *help;
	unsigned needs;

	bool is_key;	/* `ctffs diff` joins rows by these columns */
	bool adds_up;	/* its value over several rows is the sum, and over none is 0 */
	bool is_stable; /* its texts stay in place, so that an address can stand for one */
	bool is_of_run; /* in most classes of events, only the packet and the thread decide it */

	number_reader *number; /* if it is set, filters and groups use it, which is much quicker */
	/* For a column of events: the value if the class alone decides it, or else NULL. */
	struct value (*of_class)(const struct event_class *class);
	/* For a column of events: false if no event of the class has it. It may be NULL. */
	bool (*may_be_in)(const struct table *table, struct event_class *class);
	/* Lists the texts that it can hold, if the metadata tells. `noun` says what they name. */
	GPtrArray *(*list_texts)(const struct trace_set *trace_set);
	const char *noun;
	/* Appends a line for each reason why the trace cannot fill it. It may be NULL. */
	void (*explain)(const struct table *table, const struct column *column, struct buffer *out);
};

struct table_scan {
	struct table *table;
	unsigned needs;
	struct filter *filter; /* may be NULL */
	/* In a table of events, its chunks are the chunks of the scan. Otherwise it is NULL. */
	struct event_index *index;

	/* The table's `open` sets these. */
	size_t chunk_count; /* unless there is an index */
	nanos origin;
	void *state; /* NULL, or an object that starts with a struct shared; the scan owns it */
};

/* Returns the times that the scan's filter lets through. */
static inline struct time_range table_scan_time_range(const struct table_scan *scan)
{
	return scan->filter ? scan->filter->time_range : (struct time_range){NANOS_MIN, NANOS_MAX};
}

/* Only `read` must be there. */
struct table_type {
	/* Fails, with the reason, if the trace cannot have such records. It reads no event. */
	bool (*check)(const struct table *table, GError **error);
	/* Works out the records. It can take a pass over the trace, and can be cancelled. */
	bool (*open)(struct table_scan *scan, GError **error);
	/* Returns false if no record of the chunk can pass the scan's filter. */
	bool (*may_have)(const struct table_scan *scan, size_t chunk);
	bool (*read)(const struct table_scan *scan, size_t chunk, record_visitor *visit,
		     void *context, GError **error);

	/* Decodes an event that a record refers to. Returns false if it has none on that side. */
	bool (*find_event)(const struct record *record, enum event_side side, struct record *event);
	/* Returns the number of the packet that decides which of `parts/` a record is in. */
	uint32_t (*find_packet)(const struct record *record);
	/* Returns whether a field is a counter, of which only the rise means anything. */
	bool (*is_counter)(const struct node *node);

	/* Appends what the records depend on beside the trace and the path, for a cache key. */
	void (*describe)(const struct table *table, unsigned needs, struct buffer *out);
	/* Appends lines that every reader of the table should know. */
	void (*hint)(const struct table *table, struct buffer *out);
	/* For a table with a `lossy_column`: returns false if the trace has lost nothing. */
	bool (*may_be_lossy)(const struct table *table);
	void (*clear)(struct table *table);
};

/* A kind of table embeds this as its first member. */
struct table {
	struct shared shared;
	const struct table_type *type;
	const char *noun; /* what one record is, such as "span" */
	struct event_index *index;
	struct memory_budget *budget;
	GArray *columns;

	/* The table of the events that its records are, or refer to. NULL if there are none. */
	struct table *events;
	/* Its records fill stretches of time, so a window cuts them and a step splits them. */
	bool occupies_time;
	/* Its records are sums over time. `open` heeds the window, and nothing else does. */
	bool sums_window;
	/* When a followed trace grows, its records do not just gain more, but may all change. */
	bool is_snapshot;
	/* Its records tell of damage, so a file of them is whole however damaged the trace is. */
	bool shows_damage;
	/*
	 * Where this column, which has `number`, is 1, a loss may have made the record false. It
	 * may be NULL.
	 */
	const char *lossy_column;
};

/* The `read` of a column of integers that has `number`. */
column_reader column_read_number;

#define NUMBER_COLUMN(field, heading, unit, reader, slot, ...) \
	{ \
		field, heading, INTEGER_TYPE(unit), column_read_number, slot, __VA_ARGS__, \
			.number = reader \
	}

/* Returns a zeroed table of `size` bytes, with no columns and with one reference. */
void *table_new(size_t size, const struct table_type *type, const char *noun,
		struct event_index *index, struct memory_budget *budget);
/* Copies the columns, but not their strings. */
void table_add_columns(struct table *table, const struct column *columns, size_t count);
/* Returns the column whose name is the first `length` bytes of `name`, or NULL. */
const struct column *table_find_column(const struct table *table, const char *name, size_t length);

typedef struct table scoped_table;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(scoped_table, shared_unref)

static inline const struct column *table_column(const struct table *table, size_t number)
{
	return &g_array_index(table->columns, struct column, number);
}

static inline bool table_is_of_events(const struct table *table)
{
	return table->events == table;
}

/* Returns when an event happened or another record began, or NANOS_MAX if it has no time. */
static inline nanos record_time(const struct table_scan *scan, const struct record *record)
{
	if (!record->row)
		return cursor_time(record->cursor);
	return record->row->begin == NO_VALUE ? NANOS_MAX : scan->origin + record->row->begin;
}

/* NO_VALUE gives an absent value. */
static inline struct value value_of_slot(int64_t number, enum value_unit unit)
{
	return number == NO_VALUE ? ABSENT_VALUE : value_of_integer(number, unit);
}
