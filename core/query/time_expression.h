/*
 * The FROM..TO of `by-time/`. Parsing needs no trace; what is relative to one is settled later.
 */
#pragma once

#include "core/index/event_index.h"

struct moment {
	enum {
		MOMENT_OPEN,
		MOMENT_ABSOLUTE,
		MOMENT_AFTER_FIRST,
		MOMENT_BEFORE_LAST,
		MOMENT_OF_DAY,
		MOMENT_CYCLES,
	} kind;
	nanos value;
};

struct interval {
	struct moment from, to;
	bool is_utc;
};

/* How the text shows times, since that is how people will write them. */
struct time_habits {
	bool is_utc, counts_cycles;
};

bool interval_parse(struct interval *interval, const char *text, struct time_habits habits,
		    GError **error);
/* Makes both ends absolute, which may take the scan. An end with nothing to refer to stays. */
void interval_settle(struct interval *interval, struct index *index);
/* The times that a settled interval includes. */
struct span interval_span(const struct interval *interval);
