/*
 * A record source is a selection as a row of chunks of records. The records are events or spans,
 * and a span is in the chunk of its end event. Each chunk can be read alone, on any thread.
 *
 *	source = selection_source(selections, selection, RECORD_NEEDS_EVENT);
 *	field = record_field_new(source, "@tid", error);	This adds what the field needs.
 *	record_source_prepare(source, error);
 *	record_source_run(source, &next, &work, context, error);	`work` reads each chunk.
 *
 * Whoever makes a source owns it. It is good until the trace set is refreshed; a new source then
 * gives the same records for the chunks that existed before. It has no lock: one thread sets it
 * up, and after record_source_prepare() any number of threads may read it.
 */
#pragma once

#include "core/index/chunk_reader.h"
#include "core/query/query_context.h"

/*
 * These say what the reader of a source needs of each record. A source does no work for the rest.
 */
enum record_needs {
	/* The reader uses the cursors of a span. A record of an event always has its cursor. */
	RECORD_NEEDS_EVENT = 1 << 0,
	/* A record of a span always has its threads, so the next two are only for events. */
	RECORD_NEEDS_TID = 1 << 1,     /* The reader uses `tid` and `cpu` of the thread. */
	RECORD_NEEDS_PROCESS = 1 << 2, /* The reader uses `pid` and `comm` of the thread. */
	RECORD_NEEDS_SYMBOLS = 1 << 3, /* The reader uses `@func`, `@bin` or `@src`. */
	RECORD_NEEDS_THREAD = RECORD_NEEDS_TID | RECORD_NEEDS_PROCESS,
};

/* This says which records a source holds, and what its selection is tested on. */
enum record_type {
	RECORDS_EVENTS,
	RECORDS_SPANS,
	/*
	 * The records are spans, and the selection is one of events, which tests their end events.
	 */
	RECORDS_SPANS_BY_END_EVENT,
};

struct record_source {
	/* The chunks of this index are the chunks of the source. Preparing may replace it. */
	struct event_index *index;
	/* This is NULL if every record passes. See record_source_filter(). */
	struct filter *filter;
	unsigned needs;
	/* This is the kind of the spans, or NULL in a source of events. */
	const struct span_kind *span_kind;
	/* If this is set, the records are the unfinished spans, each in the chunk of its begin. */
	bool shows_unfinished;

	/* Only core/query and core/analysis use the rest. */
	/* `context` is NULL unless a selection made the source. */
	const struct query_context *context;
	enum record_type type;
	/* This is the name under `spans/`. NULL stands for the name of the kind. */
	char *span_name;
	/* `part_index` covers only a part. The selection owns it. */
	struct event_index *part_index;
	char *path; /* This is what selection_describe() gives. */
	/* These test whole records, since the filter sees neither threads nor spans. */
	GPtrArray *predicates;
	unsigned predicate_needs;
	struct analysis_pass *pass; /* The analysis sets it when the source is prepared. */
};

/* Makes a source of the events of `index` that pass `filter`. It takes the filter, or NULL. */
struct record_source *record_source_new(struct event_index *index, struct filter *filter);
void record_source_free(struct record_source *source);

typedef struct record_source scoped_record_source;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(scoped_record_source, record_source_free)

/* Returns the filter, made if need be, so that the caller can narrow it to a name or a file. */
struct filter *record_source_filter(struct record_source *source);

/* Appends all that the records depend on beside the trace, for the key of a cache entry. */
void record_source_describe(const struct record_source *source, struct buffer *out);

/*
 * Works out whatever state the records need, which can take a pass over the whole trace. Call it
 * before any chunk is read, even if the sizes came from the cache, and never from a job of the
 * pool.
 */
bool record_source_prepare(struct record_source *source, GError **error);

/* Hands each record of a chunk of `source->index` to `visit`, in order. It is thread-safe. */
bool record_source_read(const struct record_source *source, const struct chunk *chunk,
			record_visitor *visit, void *context, GError **error);

/* Returns whether a packet lies in the part of the trace that the source is narrowed to, if any. */
static inline bool record_source_covers_packet(const struct record_source *source,
					       const struct packet *packet)
{
	return !source->filter || (source->filter->packets.first <= packet->number &&
				   packet->number < source->filter->packets.end);
}

/* Returns false if a prepared source has no record in the chunk. It is thread-safe. */
bool record_source_may_have(const struct record_source *source, const struct chunk *chunk);

/* Does what chunk_reader_run() does, for the chunks in which the source may have a record. */
bool record_source_run(struct record_source *source, size_t *next, const struct chunk_work *work,
		       void *context, GError **error);

/* Returns whether a record passes the source's predicates. The analysis calls it. */
bool record_source_passes(const struct record_source *source, const struct record *record);
