/*
 * Finds the classes of any tracer whose names say that they begin and end something, such as
 * `job_begin` and `job_end`, `GCStart_V2` and `GCEnd_V1`, or perf's probes `X` and `X__return`.
 */
#pragma once

#include "core/tracers/tracer.h"

/* Adds a binding to `bindings`, which is indexed by class, for each such class among `classes`. */
void paired_classes_bind(const GPtrArray *classes, struct string_table *strings,
			 GPtrArray **bindings);
