/*
 * Shifts the clocks of some traces, for hosts whose clocks disagree. The caller owns the shifts.
 */
#pragma once

#include "core/schema/schema.h"

/* Each nanosecond after the pivot, which is a time of the shifted clock, gains `rate`. */
struct clock_drift {
	nanos pivot;
	double rate;
};

struct clock_shift {
	/* The shift applies to the traces that match this pattern, or to all if it is NULL. */
	const char *glob;
	nanos duration;
	const char *trace; /* the exact name of the one trace that it applies to, or NULL */
	struct clock_drift drift;
};

/*
 * Returns whether the shift applies to a trace. Its pattern may match the trace's name or a
 * directory above it. A pattern that starts with a slash is compared with `absolute_path` instead.
 */
bool clock_shift_matches(const struct clock_shift *shift, const char *name,
			 const char *absolute_path);
/*
 * Shifts every clock of a schema that is not in use yet. With `in_whole_cycles`, the part of the
 * duration below a second is rounded down to cycles of each clock, as babeltrace2 does.
 */
void clock_shift_apply(struct schema *schema, nanos duration, bool in_whole_cycles);
/* Changes the frequency of every clock of such a schema, to the nearest hertz. */
void clock_drift_apply(struct schema *schema, struct clock_drift drift);
