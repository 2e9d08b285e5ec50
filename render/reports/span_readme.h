/*
 * Writes `spans/README`, which says what each kind of span is, and for each kind that the trace
 * lacks, which events to record. It reads no event. The module has no state and no lock.
 */
#pragma once

#include "core/tracers/tracers.h"

void span_readme_put(struct buffer *out, struct tracers *tracers);
