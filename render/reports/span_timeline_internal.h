/*
 * The plan of a timeline of spans. span_timeline_plan.c reads the spans twice, to choose the lanes
 * and then to fill them. span_timeline.c draws the result.
 */
#pragma once

#include "core/analyses/critical_path.h"
#include "core/analyses/path_table.h"
#include "core/query/record_source.h"
#include "core/util/key_set.h"

#define MAX_ROWS 6 /* of a lane whose spans nest or overlap */
#define MAX_ARROWS 300
#define BINS 490 /* two pixels each */
#define BIN_PARTS 1000000

struct lane {
	uint32_t version, host; /* the version is 0 in the lane of a CPU */
	int64_t cpu, least_depth;
	nanos weight;
	uint32_t threads; /* that share it, if there is a lane for each name */

	/* The rest is set only in a lane that is drawn. */
	/* For each row: the time of spans that have no bar, less that in the bin before. */
	int64_t (*shares)[BINS + 2][STATE_COUNT];
	int64_t row_ends[MAX_ROWS];
	int rows, top;
};

struct bar {
	const struct lane *lane;
	int row;
	enum state state;
	int64_t begin, end;
	uint32_t name, call, cause;
	bool is_wait; /* of a path, for the thread that `name` names */
};

struct arrow {
	const struct lane *from, *to;
	int64_t time;
	bool is_wakeup; /* or else a path goes over to the thread that is waited for */
};

struct picture {
	const struct record_source *source;
	const struct span_kind *kind;
	const struct system *system;
	struct interval window; /* that the selection covers */
	struct interval extent; /* that its spans cover within that */
	bool shows_states, joins_names;
	uint64_t count, lossy, binned; /* of spans; a binned one has no bar of its own */
	uint64_t arrow_count;	       /* which may pass MAX_ARROWS */

	struct key_set keys; /* of the lanes */
	GArray *lanes, *bars;
	GPtrArray *drawn; /* of the lanes, from the top down */
	struct arrow arrows[MAX_ARROWS];
	struct {
		const struct lane *lane;
		int64_t subject, depth, end;
		uint32_t chain;
	} last_piece;
	int64_t wait_begins[MAX_CHAIN_DEPTH + 1]; /* by depth: when the path went deeper */
};

/* The source is one of spans. The caller clears the picture, even after a failure. */
bool span_timeline_plan(struct picture *picture, struct record_source *source, GError **error);
void span_timeline_clear(struct picture *picture);

/* Returns how far through the picture a time is, from 0 to 1. */
static inline double place_of(const struct picture *picture, int64_t time)
{
	return (double)((nanos)time - picture->extent.from) /
	       (double)MAX((nanos)picture->extent.to - picture->extent.from, 1);
}
