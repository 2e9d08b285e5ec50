/*
 * Sums up the critical paths of a selection by chain, and sets the slow spans against the typical
 * ones. This is the data of `why.tsv` and `why.txt`. It keeps no piece.
 */
#pragma once

#include "core/analyses/critical_path.h"
#include "core/table/result_table.h"

/* A typical span is no longer than the p50, and a slow one is no shorter than the p90. */
enum span_speed {
	SPEED_TYPICAL,
	SPEED_SLOW,
	SPEED_COUNT
};

struct chain_sum {
	uint32_t chain;
	uint64_t spans; /* whose path has the chain */
	nanos sum, sums[SPEED_COUNT];
	uint64_t last_subject; /* its number plus 1 */
};

struct path_summary {
	const struct system *system;
	struct string_table *frames;
	GArray *chains; /* a struct chain_sum for each, in the order of their first pieces */

	uint64_t count, counts[SPEED_COUNT]; /* of the spans */
	int64_t limits[SPEED_COUNT];	     /* the p50 and the p90 */
	nanos sums[SPEED_COUNT];
	struct path_subject slowest;
};

/*
 * `observe` is NULL, or sees each piece too. The caller clears the summary, even after a failure.
 */
bool path_summary_compute(struct path_summary *summary, struct analyses *analyses,
			  struct selection *selection, piece_visitor *observe, void *context,
			  GError **error);
void path_summary_clear(struct path_summary *summary);

typedef struct path_summary scoped_path_summary;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(scoped_path_summary, path_summary_clear)

/* Returns the mean time of a chain in the spans of one speed. */
static inline nanos chain_mean(const struct path_summary *summary, const struct chain_sum *chain,
			       enum span_speed speed)
{
	return summary->counts[speed] ? chain->sums[speed] / summary->counts[speed] : 0;
}

/* Returns the rows of `why.tsv`: the greatest difference first, and then the greatest sum. */
struct result_table *path_summary_table(const struct path_summary *summary);
