/*
 * Works out the time that all streams of a trace cover, for `-o intersect` and for
 * `ctffs convert --stream-intersection`. The result is stored in the streams of the trace set.
 */
#pragma once

#include "core/trace/trace_set.h"

/*
 * Sets the `intersection` of every stream, if the options ask for it. Call it once, after
 * trace_set_load() and before any event is read. It needs the trace set to itself.
 */
void stream_intersection_apply(struct trace_set *trace_set);
