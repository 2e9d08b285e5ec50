/*
 * Warns of lost events and packets in the words of babeltrace2, which scripts search for. The
 * module has no state.
 */
#pragma once

#include "core/trace/trace_set.h"
#include "render/value/text_style.h"

/* Prints a line to standard error for each loss that may lie in `wanted`. */
void convert_warn_of_losses(const struct trace_set *trace_set, enum clock_style clock,
			    struct time_range wanted);
