#include "core/trace/clock_shift.h"

#include <fnmatch.h>
#include <math.h>

bool clock_shift_matches(const struct clock_shift *shift, const char *name,
			 const char *absolute_path)
{
	if (!shift->glob)
		return true;

	/* A shell completes the name of a directory with a slash, and people type `./` first. */
	g_autofree char *glob =
		g_strdup(shift->glob + (g_str_has_prefix(shift->glob, "./") ? 2 : 0));

	for (size_t length = strlen(glob); length > 1 && glob[length - 1] == '/'; length--)
		glob[length - 1] = '\0';
	return !fnmatch(glob, *glob == '/' ? absolute_path : name, FNM_LEADING_DIR);
}

void clock_shift_apply(struct schema *schema, nanos duration, bool in_whole_cycles)
{
	nanos fraction = (duration % NANOS_PER_SECOND + NANOS_PER_SECOND) % NANOS_PER_SECOND;
	nanos seconds = (duration - fraction) / NANOS_PER_SECOND;

	FOR_EACH (struct clock_class, clock, schema->clocks) {
		nanos exact = clock->offset + duration;

		clock_set_offset(clock, clock->offset_seconds + seconds,
				 clock->offset_cycles +
					 fraction * clock->frequency / NANOS_PER_SECOND);
		if (!in_whole_cycles)
			clock->offset = exact;
	}
}

void clock_drift_apply(struct schema *schema, struct clock_drift drift)
{
	FOR_EACH (struct clock_class, clock, schema->clocks) {
		long double before = clock->frequency;
		long double after = CLAMP(roundl(before / (1.0L + drift.rate)), 1, UINT64_MAX);
		nanos offset =
			drift.pivot - (nanos)((drift.pivot - clock->offset) * before / after);

		clock->frequency = (uint64_t)after;
		clock_set_offset(clock, offset / NANOS_PER_SECOND,
				 offset % NANOS_PER_SECOND * clock->frequency / NANOS_PER_SECOND);
	}
}
