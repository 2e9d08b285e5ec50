/*
 * Tells the background of a trace from the work that somebody set out to trace.
 */
#pragma once

#include "core/tracers/tracers.h"

/* Returns whether a thread records the trace. `process` is NULL if it is not known. */
bool background_has_thread(const char *comm, const char *process);

/* Returns whether a function or a pair of events says by its name that it waits for work. */
bool background_has_name(struct bytes name);

/*
 * Returns the set of the names of the `paired` spans that a program made, and not a kernel or a
 * tracer. The caller frees it.
 */
GHashTable *background_find_other_pairs(struct tracers *tracers);
