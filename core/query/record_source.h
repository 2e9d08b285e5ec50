/*
 * A record source is a scan of a table that a selection has narrowed. It is a row of chunks, each
 * of which can be read alone, on any thread.
 *
 *	source = selection_source(selections, selection);
 *	field = record_source_bind(source, "@tid", error);	adds what the field needs
 *	record_source_prepare(source, error);
 *	table_scan_run(&source->scan, &next, &work, context, error);	`work` reads each chunk
 *
 * Whoever makes a source owns it. It is good until the trace set is refreshed. It has no lock: one
 * thread sets it up, and after record_source_prepare() any number of threads may read it.
 */
#pragma once

#include "core/query/predicate.h"
#include "core/query/record_field.h"
#include "core/table/table_scan.h"

struct record_source {
	struct table_scan scan;
	char *path;			/* of its selection */
	struct event_index *part_index; /* covers only the events of a part; borrowed, or NULL */

	/* The rest belongs to this module. */
	GArray *steps; /* the windows and predicates that the filter does not apply, in order */
	struct record_field *lossy;
	bool is_prepared;
};

/* Takes a reference to the table. */
struct record_source *record_source_new(struct table *table);
void record_source_free(struct record_source *source);

typedef struct record_source scoped_record_source;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(scoped_record_source, record_source_free)

/* Each of these narrows the source further. The expression must outlive it. */
void record_source_narrow_time(struct record_source *source, struct time_range window);
void record_source_narrow_where(struct record_source *source, const struct expression *expression);
/* Lets a source of events skip the classes that lack the field. */
void record_source_require_field(struct record_source *source, struct record_field *field);
/* Returns the filter, made if need be, so that the caller can narrow it to a name or a file. */
struct filter *record_source_filter(struct record_source *source);

/* Binds a field, which the caller frees. If no record can have it, the error says so. */
struct record_field *record_source_bind(struct record_source *source, const char *name,
					GError **error);

/* Appends all that the records depend on beside the trace, for the key of a cache entry. */
void record_source_describe(const struct record_source *source, struct buffer *out);

/*
 * Opens the scan, which can take a pass over the whole trace. Call it before any chunk is read,
 * even if the sizes came from the cache, and never from a job of the pool.
 */
bool record_source_prepare(struct record_source *source, GError **error);

/* Hands each record of a chunk to `visit`, in order. */
bool record_source_read(const struct record_source *source, size_t chunk, record_visitor *visit,
			void *context, GError **error);

/* Prepares the source, and does the work for all its chunks. */
bool record_source_run(struct record_source *source, const struct chunk_work *work, void *context,
		       GError **error);

/*
 * Prepares the source, and visits its records on the calling thread. It stops after the chunk in
 * which the visitor sets `*is_done`, unless that is NULL.
 */
bool record_source_visit(struct record_source *source, record_visitor *visit, void *context,
			 const bool *is_done, GError **error);

/* Returns whether a source of events has an event, which may have been decoded by anyone. */
bool record_source_has_event(const struct record_source *source, const struct record *event);

/* Returns whether a loss may have made a record false. Statistics leave such records out. */
static inline bool record_source_is_lossy(const struct record_source *source,
					  const struct record *record)
{
	return source->lossy && source->lossy->number(&source->lossy->bound, record);
}

/* Returns whether a packet lies in the part of the trace that the source is narrowed to, if any. */
static inline bool record_source_covers_packet(const struct record_source *source, uint32_t packet)
{
	const struct filter *filter = source->scan.filter;

	return !filter || (filter->packets.first <= packet && packet < filter->packets.end);
}
