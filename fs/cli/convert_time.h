/*
 * The times that --begin, --end and --timerange take, which have babeltrace2's own forms. A bound
 * is a plain value.
 */
#pragma once

#include "core/util/time_range.h"

struct convert_bound {
	enum {
		BOUND_ABSENT,
		BOUND_SECONDS,	   /* [-]SEC[.NANO] */
		BOUND_DATE,	   /* YYYY-MM-DD[ HH:II[:SS[.NANO]]] */
		BOUND_TIME_OF_DAY, /* HH:II[:SS[.NANO]] */
	} kind;
	struct tm fields;
	/* The whole time for BOUND_SECONDS, and the part of a second for the others. */
	nanos nanoseconds;
};

bool convert_bound_parse(struct convert_bound *bound, const char *text, GError **error);
/* Returns the time of a bound that is present. A time of day is on the date of `trace_start`. */
nanos convert_bound_time(const struct convert_bound *bound, nanos trace_start, bool is_utc);
