/*
 * Turns what the pairing reports into the records of a source of spans. It applies the source's
 * selection, and decodes the begin event and the end event again where the source needs them.
 *
 * One struct span_records serves one thread.
 */
#pragma once

#include "core/analysis/analysis_pass.h"
#include "core/analysis/event_rereader.h"

struct span_records {
	const struct record_source *source;
	record_visitor *visit;
	void *context;
	const struct chunk *chunk; /* The spans end in this chunk. */
	/* The first event that cannot be decoded again sets this, and no record follows. */
	GError *error;
	struct event_rereader begins, ends;
};

/* Moves the error, if there is one, to `error` and returns false. It frees the cursors. */
bool span_records_finish(struct span_records *records, GError **error);

/* `end_cursor` has just decoded the end event, or is NULL. */
void span_records_add(struct span_records *records, const struct ended_span *ended,
		      struct stream_cursor *end_cursor);
/* `begin_cursor` has just decoded the begin event. */
void span_records_add_unfinished(struct span_records *records, const struct open_span *begin,
				 struct thread_ids thread, struct stream_cursor *begin_cursor);

/* Returns false if the source has no record in the chunk. It is thread-safe. */
bool span_records_may_be_in(const struct record_source *source, const struct chunk *chunk);
/* Does what record_source_read() does, for a prepared source of spans. It is thread-safe. */
bool span_records_read(const struct record_source *source, const struct chunk *chunk,
		       record_visitor *visit, void *context, GError **error);
