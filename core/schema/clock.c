#include "core/schema/clock.h"

/* The arithmetic uses doubles in this order, so that the last digits equal babeltrace2's. */
nanos clock_scale(const struct clock_class *clock, uint64_t cycles)
{
	if (clock->frequency == NANOS_PER_SECOND)
		return cycles;

	double scaled = 1e9 * (double)cycles / (double)clock->frequency;

	return LIKELY(scaled < 0x1p63) ? (int64_t)scaled : (nanos)scaled;
}

void clock_set_offset(struct clock_class *clock, int128 seconds, int128 cycles)
{
	int128 rest = cycles % clock->frequency;

	if (rest < 0)
		rest += clock->frequency;
	seconds += (cycles - rest) / clock->frequency;
	seconds = CLAMP(seconds, INT64_MIN, (int128)UINT64_MAX);
	clock->offset_seconds = seconds;
	clock->offset_cycles = (uint64_t)rest;
	clock->offset = seconds * NANOS_PER_SECOND + clock_scale(clock, (uint64_t)rest);
}

bool clocks_related(const struct clock_class *a, const struct clock_class *b)
{
	return a == b || (a->counts_from_epoch && b->counts_from_epoch) ||
	       (a->identity && !g_strcmp0(a->identity, b->identity));
}
