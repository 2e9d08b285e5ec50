/*
 * Makes sense of the name of a field as a user types it: `fd`, `context.tid`, `@comm`, `end.ret` or
 * `@elapsed:100ms`. A parsed name points into the text that it was parsed from. There is no state.
 */
#pragma once

#include "core/query/derived_field.h"

/* This says in which event of a span a field is sought. */
enum span_side {
	SIDE_EITHER, /* The field is sought in the begin event, and then in the end event. */
	SIDE_BEGIN,
	SIDE_END,
};

struct field_name {
	const char *path; /* This is the name without `begin.` or `end.`. */
	enum span_side side;
	const struct derived_field *derived; /* `derived` is NULL for a field of the trace. */
	nanos step; /* If this is not 0, values are rounded down to a multiple of it. */
};

/* Parses a name that is to be read from spans or from events. It looks at no class. */
struct field_name field_name_parse(const char *text, bool is_of_spans);

/* Returns the field of a class that the name means, or NULL. The caller frees it. */
struct field_path *field_name_bind(const struct field_name *name, struct event_class *class);

/* Fails if no record can have the field. The error suggests a name, if one is near. */
bool field_name_check(const char *text, bool is_of_spans, const struct query_context *context,
		      GError **error);
