/*
 * Spans, as the rest of ctffs sees them. A span is the time from one event to another, and
 * core/query/record_details.h has its fields. selection_narrow() with NARROW_TO_SPANS and the name
 * of a kind gives the selection of all spans of that kind, whose source is read like any other.
 *
 * The kinds are constant. The other functions only read, so any thread may call them.
 */
#pragma once

#include "core/query/record_source.h"

/* This says on which track a timeline viewer shows the spans of a kind. */
enum span_track {
	TRACK_THREAD, /* The spans of one thread nest. */
	TRACK_CPU,    /* The spans of one CPU nest. */
	TRACK_ASYNC,  /* The spans may overlap in any way. */
};

struct span_kind {
	const char *name;
	const char *description;      /* This sentence says what a span of the kind is. */
	const char *events_to_record; /* This sentence is for a trace that lacks the kind. */
	enum span_track track;
	/* The user names the classes, so the selection's name is `NAME/BEGIN..END,KEYS`. */
	bool takes_argument;
	const struct pairing_rules *rules;
};

#define SPAN_KIND_COUNT 10
extern const struct span_kind span_kinds[SPAN_KIND_COUNT];

/* Returns the kind with this name, or NULL. */
const struct span_kind *span_kind_find(const char *name);
/* Returns whether the trace declares classes that begin and end such spans. It reads no event. */
bool span_kind_is_declared(const struct span_kind *kind, const struct trace_set *trace_set);

/* Appends sentences that say why the trace has no such spans, and what to record. */
void span_kind_explain_absence(const struct span_kind *kind, const struct trace_set *trace_set,
			       struct buffer *out);

/* The name is good until the visitor returns. One name may be visited more than once. */
typedef void unfinished_count_visitor(void *context, struct bytes name, uint64_t count);

/*
 * Counts the unfinished spans of a prepared source by name, on the calling thread. For a whole kind
 * this reads no event.
 */
bool span_count_unfinished(struct record_source *source, unfinished_count_visitor *visit,
			   void *context, GError **error);

/*
 * Appends one line for each reason for which events of a prepared source's kind were passed over,
 * such as "12 end events had no begin event, and were passed over."
 */
void span_describe_passed_over(const struct record_source *source, struct buffer *out);
