/*
 * What the selections of one session share: the index, and the analysis that finds threads, spans
 * and symbols. core/analysis lies above core/query, so it is reached through this interface.
 *
 * The set of selections owns the context. It does not change once the analysis has been attached.
 */
#pragma once

#include "core/index/event_index.h"
#include "core/query/record_details.h"

struct analysis;
struct record_source;
struct span_kind;

/* These are the things that are known of the place in a program that made an event. */
enum symbol_part {
	SYMBOL_FUNCTION,
	SYMBOL_BINARY,
	SYMBOL_SOURCE,
};

/* Every one of these functions is thread-safe. */
struct analysis_interface {
	/* Returns the kind that a name under `spans/` means, or NULL with the reason. */
	const struct span_kind *(*find_span_kind)(const char *name, GError **error);
	/* Fails, with the reason, if the trace lacks the classes or fields that such spans need. */
	bool (*check_spans)(struct analysis *analysis, const char *name, GError **error);

	/* These three serve a source of spans, or of events that need their threads. */
	bool (*prepare)(struct analysis *analysis, struct record_source *source, GError **error);
	void (*release)(struct record_source *source);
	bool (*read)(const struct record_source *source, const struct chunk *chunk,
		     record_visitor *visit, void *context, GError **error);
	/* Returns false if a prepared source of spans has none in the chunk. */
	bool (*may_have_spans)(const struct record_source *source, const struct chunk *chunk);

	/* Appends a line for each reason why the traces cannot tell a field such as `@tid`. */
	void (*explain_unknown_threads)(struct analysis *analysis, const char *field,
					struct buffer *out);
	/* Returns the names of the spans under `spans/NAME`, or NULL. It can take a pass. */
	GPtrArray *(*list_span_names)(struct analysis *analysis, const char *name);

	bool (*class_has_symbols)(struct event_class *class);
	/* Returns NULL if the part is unknown. The string lives as long as the session. */
	const char *(*find_symbol)(struct analysis *analysis, const struct stream_cursor *cursor,
				   enum symbol_part part);
	/* Appends whatever the source's records depend on beside the trace and the selection. */
	void (*describe)(struct analysis *analysis, const struct record_source *source,
			 struct buffer *out);
};

struct query_context {
	struct event_index *index;
	/* Both are NULL until an analysis is attached. Only plain events can be selected then. */
	const struct analysis_interface *interface;
	struct analysis *analysis;
};
