/*
 * A pass goes once through the events of the trace set for one question: the threads, or one kind
 * of span. The pool decodes chunks and gathers their facts, and the calling thread applies them in
 * order. What remains is a checkpoint for each chunk, with which that chunk can be read alone.
 * When a followed trace grows, the pass goes on from where it stopped, and no checkpoint changes.
 *
 * The analysis owns the passes. One thread at a time updates a pass, and the others wait for it.
 * The lock guards only `is_updating`, so it is not held while the pool works. After an update, any
 * number of threads may read the pass until the trace set is refreshed.
 */
#pragma once

#include "core/analysis/pairing.h"
#include "core/index/disk_cache.h"
#include "core/io/spill_buffer.h"
#include "core/util/lru_cache.h"

/* Raise this with any change to what a pass stores, or to the threads or spans that it finds. */
#define ANALYSIS_VERSION 1

/* These name the two passes that find no spans: one finds only the tid, and one the rest too. */
#define PASS_FOR_TIDS "@tid"
#define PASS_FOR_THREADS "@comm"

struct chunk_checkpoint {

	uint64_t begins_before; /* This counts the begin events of all earlier chunks. */
	/* At this offset, the store has the log of the state map, and then the earlier spans. */
	uint64_t offset;
	uint32_t state_size, spans_size;
	/* If the size is not 0, `lists` has the chunk's span list at this offset. */
	uint64_t list_offset;
	uint32_t list_size;
	struct time_range span_range; /* This covers the spans that end in the chunk. */
};

/* This is what a pass knows of the spans that have one name. */
struct name_total {
	uint64_t unfinished;
	bool is_used;
};

/* The last event of a trace is the last of the `events` events that the trace has in `chunk`. */
struct trace_end {
	uint32_t trace, chunk;
	uint64_t events;
};

/* This is what the passes of one analysis share. */
struct pass_context {
	const struct query_context *query;
	struct symbols *symbols;	/* `symbols` may be NULL. */
	const struct disk_cache *cache; /* `cache` may be NULL. */
};

struct analysis_pass {
	struct lru_entry entry; /* The lock of the analysis guards this. */
	const struct pass_context *context;
	char *name; /* This is the name under `spans/`, or one of the two above. */
	struct span_definition definition;
	struct string_table *strings;
	struct class_roles roles;
	struct loss_map *losses;
	GArray *trace_ends; /* These are sorted by chunk, last first. */

	GArray *checkpoints;
	struct spill_buffer store, lists;
	uint64_t begins;
	struct buffer unfinished; /* This has a bit for each begin event. */
	GArray *name_totals;	  /* The index is the number of a string. */
	uint64_t passed_over[PASSED_REASON_COUNT];

	/* Only the thread that updates the pass uses these. */
	struct pairing pairing;
	nanos settled; /* This is the latest time in the chunks that have a checkpoint. */
	bool has_roles;
	uint64_t roles_generation;
	bool is_current; /* The checkpoints are complete for that generation of the trace set. */
	GError *failure; /* After a failure in the middle of a chunk, the pass cannot go on. */

	pthread_mutex_t lock;
	pthread_cond_t is_idle;
	bool is_updating;
};

/* Returns NULL if the name makes no sense. */
struct analysis_pass *analysis_pass_new(const struct pass_context *context, const char *name,
					GError **error);
void analysis_pass_free(struct analysis_pass *pass);
/* Returns about how many bytes of memory the pass holds. It must not be updating. */
size_t analysis_pass_memory(const struct analysis_pass *pass);

/* This says how far to bring a pass up to date. */
enum pass_goal {
	GOAL_ROLES, /* Only the classes are looked at. */
	GOAL_CHECKPOINTS,
};

/* Brings the pass up to date with the trace set. It can be cancelled, and called again. */
bool analysis_pass_update(struct analysis_pass *pass, enum pass_goal goal, GError **error);
/*
 * Returns false if events say all that can be known of their threads, so no checkpoint is needed.
 */
bool analysis_pass_needs_checkpoints(const struct analysis_pass *pass);

/*
 * Makes an engine that is ready to read a chunk of the index. It points into `bytes`. The caller
 * clears both.
 */
bool analysis_pass_resume(const struct analysis_pass *pass, uint32_t number,
			  struct pairing *pairing, struct buffer *bytes, GError **error);

static inline const struct chunk_checkpoint *
analysis_pass_checkpoint(const struct analysis_pass *pass, uint32_t number)
{
	return &g_array_index(pass->checkpoints, struct chunk_checkpoint, number);
}

static inline bool analysis_pass_is_unfinished(const struct analysis_pass *pass, uint64_t begin)
{
	return begin / 8 < pass->unfinished.length &&
	       (pass->unfinished.data[begin / 8] & BIT(begin % 8));
}

/* Returns the text of a span's name, which is empty for NO_STRING. A zero byte follows it. */
static inline struct bytes analysis_pass_span_name(const struct analysis_pass *pass, uint32_t name)
{
	struct bytes text = string_table_text(pass->strings, name);

	return text.data ? text : (struct bytes){(const uint8_t *)"", 0};
}

/* pass_cache.c: Fills a new pass from the disk cache, if that has it. */
void analysis_pass_load(struct analysis_pass *pass);
/* pass_cache.c: Saves a complete pass, if it is worth it and fits. */
void analysis_pass_save(const struct analysis_pass *pass);
