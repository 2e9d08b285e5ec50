/*
 * An analysis takes facts in time order, and writes the rows of one or more kinds of span. It sees
 * no tracer's names and no event. Each is one file, which defines its struct analysis_type and its
 * kinds; span_kinds.c lists those.
 *
 * An analysis runs on one thread at a time, in the one stage of a pass that more cores cannot help,
 * so it should do little for each fact.
 */
#pragma once

#include "core/analyses/span_kind.h"
#include "core/analyses/span_writer.h"
#include "core/facts/fact_reader.h"

#define MAX_ANALYSIS_OUTPUTS 4

/* The state of an analysis starts with this. The pass sets it, and zeroes the rest. */
struct analysis {
	const struct analysis_type *type;
	const struct system *system;
	struct thread_states *states;
	/* By the `output` of its kinds. NULL for one that is not wanted of this pass. */
	struct span_writer *outputs[MAX_ANALYSIS_OUTPUTS];
	uint32_t round;
	const char *argument; /* of a kind that takes one */
	const struct table *events;
	GError *error; /* it sets this if it cannot go on; its kinds then fail, and no others */
};

/* Only `take` must be there. */
struct analysis_type {
	unsigned version; /* is in the keys of the cache: raise it whenever the rows change */
	uint64_t facts;	  /* a bit for each kind that it takes */
	size_t size;	  /* of its state */

	void (*take)(struct analysis *analysis, const struct fact *fact);
	/* Adds facts of its own to a plan. */
	void (*plan)(struct analysis *analysis, struct fact_plan *plan);
	/* The system may have gained threads and CPUs before each round. */
	void (*begin_round)(struct analysis *analysis);
	/* Comes after the last fact, which a followed trace never reaches. */
	void (*end_trace)(struct analysis *analysis);
	void (*clear)(struct analysis *analysis);
};

/* The states of threads, which every pass follows. */
extern const struct analysis_type schedule_analysis;
/*
 * The first run of a CPU begins with no event, and in a snapshot long after those of the others.
 * So the pass calls this before a fact whose time has reached `next_first_run`.
 */
void schedule_begin_first_runs(struct analysis *schedule, int64_t until);
/* The file behind each descriptor. It must see a call before call_analysis does. */
extern const struct analysis_type file_analysis;
/* The system call that each thread is in. */
extern const struct analysis_type call_analysis;
