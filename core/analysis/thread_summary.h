/*
 * Sums up each thread of the traces: its events, its time on a CPU, and when it was seen. This is
 * the data of `threads.tsv`. The caller owns the array, and the array owns the rows.
 */
#pragma once

#include "core/query/selection.h"

#define MAX_SUMMARIZED_THREADS 1000000

struct thread_summary {
	/* Where several directories are one trace, this is the first of them. */
	const struct trace *trace;
	int64_t tid;
	int64_t pid; /* `pid` is NO_ID if it is unknown. */
	char *comm;  /* This is the last name that the thread had, or NULL. */
	uint64_t events;
	nanos cpu_time;
	bool has_cpu_time; /* `has_cpu_time` is false if the thread's trace has no switches. */
	/* This covers its events and its time on a CPU. It is empty if they have no clock. */
	struct time_range time_range;
};

/*
 * Returns an array of struct thread_summary, with the most CPU time first, or NULL after an error.
 * The idle thread of each CPU is a row of its own.
 */
GPtrArray *thread_summaries_compute(struct selections *selections, GError **error);
