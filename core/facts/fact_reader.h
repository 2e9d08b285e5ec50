/*
 * Reads the facts of chunks. A plan says which facts are wanted. It is made by one thread, and is
 * good until the trace set is refreshed. Any number of threads may then read chunks with it.
 */
#pragma once

#include "core/facts/system.h"
#include "core/table/table_scan.h"

struct fact_plan {
	struct system *system;
	uint64_t wanted;	/* a bit for each kind */
	GPtrArray **bindings;	/* by class; NULL for one that means nothing that is wanted */
	GPtrArray *owned;	/* the bindings that no tracer made */
	struct table_scan scan; /* of the events that may mean something */
};

struct fact_plan *fact_plan_new(struct system *system, uint64_t wanted);
void fact_plan_free(struct fact_plan *plan);

typedef struct fact_plan scoped_fact_plan;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(scoped_fact_plan, fact_plan_free)

/* Makes the events of a class mean one more fact, after the others. The plan takes the binding. */
void fact_plan_add(struct fact_plan *plan, const struct event_class *class,
		   struct fact_binding *binding);

/* This runs on the caller's thread, in the order of the chunks. FOR_EACH_FACT reads `facts`. */
typedef bool facts_receiver(void *context, size_t chunk, const struct buffer *facts,
			    GError **error);

/*
 * Reads the chunks from `*next` on, on all threads, and moves `*next` past each that has been
 * received. A fact has its threads only if the system has been found for its chunk already.
 */
bool fact_plan_run(struct fact_plan *plan, size_t *next, facts_receiver *receive, void *context,
		   GError **error);
