/*
 * A record of any table of spans, as its columns and the formats read it.
 */
#pragma once

#include "core/analyses/span_kind.h"
#include "core/analyses/span_rows.h"
#include "core/facts/system.h"

/* The state of a thread while it reads one block. It is the `row` of each of those records. */
struct span_record {
	struct row row;
	struct row_block block;
	const struct span_kind *kind;
	const struct span_rows *rows;
	const struct system *system;
	struct event_rereader *rereaders; /* one for each side; NULL until an event is needed */
	struct run_cursor runs;		  /* for a column to use */
	uint32_t runs_cpu;
	GError *error; /* a column that cannot be read sets this, and the chunk then fails */
};

static inline struct span_record *span_record_of(const struct record *record)
{
	return CONTAINER_OF(record->row, struct span_record, row);
}

static ALWAYS_INLINE int64_t span_slot(const struct record *record, unsigned slot)
{
	return row_block_get(&span_record_of(record)->block, record->row->number, slot);
}

static inline struct bytes span_text(const struct record *record, unsigned slot)
{
	return system_string(span_record_of(record)->system, span_slot(record, slot));
}

/* `slot` holds a version. That of an unknown thread has NO_VALUE and NO_STRING. */
static inline const struct thread_version *span_version(const struct record *record, unsigned slot)
{
	return version_at(&span_record_of(record)->system->threads, span_slot(record, slot));
}

/* Returns the version of the thread that made the event on one side. */
static inline uint32_t span_event_thread(const struct record *record, enum event_side side)
{
	return span_slot(record, SPAN_THREAD) ^
	       span_slot(record,
			 (side == SIDE_BEGIN ? SPAN_BEGIN_EVENT : SPAN_END_EVENT) + EVENT_THREAD);
}

/* Returns the times that a prepared scan lets through, as rows hold them: from its origin. */
static inline struct interval span_scan_window(const struct table_scan *scan)
{
	struct time_range range = table_scan_time_range(scan);

	return (struct interval){time_from_origin(range.first, scan->origin, -MAX_SYSTEM_TIME),
				 time_from_origin(range.last + 1, scan->origin, MAX_SYSTEM_TIME)};
}

/* Its packet is NULL if there is no event on that side. */
struct event_place span_event_place(const struct record *record, enum event_side side);
/* Decodes the event on one side. It is good until the next call for that side. */
bool span_find_event(const struct record *record, enum event_side side, struct record *event);
/* Returns the trace of its begin event, or else that of its thread. It may be NULL. */
const struct trace *span_trace(const struct record *record);
/* Appends the name under `events/by-time/` that holds a span from its begin to its end. */
void span_put_window(const struct record *record, struct buffer *out);

/* These read a column's slot: as it is, as a string, and as a thread's version. */
number_reader span_number, span_number_of_tid;
column_reader span_read_text, span_read_comm;

#define SPAN_TEXT_COLUMN(field, heading, slot, help) \
	{ \
		field, heading, TEXT_TYPE, span_read_text, slot, help, .number = span_number \
	}
#define SPAN_NUMBER_COLUMN(field, heading, unit, slot, help) \
	NUMBER_COLUMN(field, heading, unit, span_number, slot, help)
