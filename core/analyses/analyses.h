/*
 * All that a session works out about its trace: the system, and the passes and the rows of each
 * kind of span. Nothing is worked out until a scan of a table asks. The rows of the fixed kinds are
 * then kept for good, and what depends on a path is kept while it is among the latest.
 *
 * The session owns this, and frees it after every table and before the index and the symbols. Its
 * lock guards the passes and what is remembered, and only the budget's is taken under it.
 */
#pragma once

#include "core/analyses/span_kinds.h"
#include "core/analyses/span_rows.h"
#include "core/facts/system.h"
#include "core/index/disk_cache.h"
#include "core/util/lru_cache.h"

struct analyses {
	struct system *system;
	/* The session sets these three. */
	struct table *events;
	const struct disk_cache *cache; /* may be NULL */
	/* Many questions will follow, so the first pass should find every fixed kind that is cheap.
	 */
	bool expects_more_questions;

	pthread_mutex_t lock;
	GHashTable *passes; /* by kind */
	struct lru_cache remembered;
};

struct analyses *analyses_new(struct event_index *index, struct symbols *symbols);
void analyses_free(struct analyses *analyses);

/* Makes the next pass find all these kinds, as far as the trace has them. NULL ends the list. */
void analyses_want(struct analyses *analyses, const struct span_kind *const *kinds);
/* Returns whether a kind has been found already, or will be by a pass for another. */
bool analyses_will_have(struct analyses *analyses, const struct span_kind *kind);
/* Returns the kind that finds the same spans most cheaply, if their files are not needed. */
const struct span_kind *analyses_kind_without_files(struct analyses *analyses,
						    const struct span_kind *kind);

/* Returns a reference to the rows of a kind, or to those that never ended. It can take a pass. */
struct span_rows *analyses_rows(struct analyses *analyses, const struct span_kind *kind,
				const char *argument, bool are_unfinished, GError **error);

/*
 * These keep an object that starts with a struct shared, under a key that says all that it depends
 * on. The first returns a new reference, or NULL. The second takes one of its own.
 */
void *analyses_recall(struct analyses *analyses, const char *key);
void analyses_remember(struct analyses *analyses, const char *key, void *object, size_t size);

/* Appends what any answer that rests on the threads depends on, for a key in the cache on disk. */
void analyses_describe(const struct analyses *analyses, bool uses_symbols, struct buffer *out);
