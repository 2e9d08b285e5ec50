/*
 * The table of all events. It is decoded on demand and never stored. Its columns are the values
 * that an event has without holding them in a field, such as `name` and `@tid`.
 */
#pragma once

#include "core/analyses/analyses.h"

struct table *event_table_new(struct analyses *analyses);

/* Returns the value of `@trace`, which is "." for a trace whose directory is TRACE itself. */
static inline const char *trace_shown_name(const struct trace *trace)
{
	return *trace->name ? trace->name : ".";
}

/* The `explain` of `@file`, in the table of events or in one that refers to them. */
void explain_file(const struct table *table, const struct column *column, struct buffer *out);

/* Fails if a scan needs `@file`, and the pass that it has just taken met too many names. */
bool check_file_names(const struct table_scan *scan, GError **error);

#define SPAN_FILE_COLUMN(slot, help) \
	{ \
		"@file", "file", TEXT_TYPE, span_read_text, slot, help, RECORD_NEEDS_FILE, \
			.number = span_number, .explain = explain_file \
	}

/* What is known of the thread that made an event. A number that is not known is NO_VALUE. */
struct event_thread {
	int64_t tid, pid, cpu;
	struct bytes comm; /* its data is NULL if the name is not known */
};

/* The event is of a scan that has RECORD_NEEDS_THREAD, or is one that a span refers to. */
struct event_thread event_thread_of(const struct system *system, const struct record *event,
				    struct buffer *scratch);
