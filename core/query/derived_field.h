/*
 * The derived fields, such as `@tid` and `@duration`, are values that a record has without holding
 * them in a field. `name` and `stream` are derived fields too. Each one is a row of a constant
 * table in derived_field.c, and record_field.h reads it.
 */
#pragma once

#include "core/decode/field_path.h"
#include "core/query/record_source.h"
#include "core/query/value.h"

/* This is what a derived field may need beside the record. */
struct derived_context {
	const struct query_context *query;
	nanos first_time; /* `first_time` is only set for a field whose unit is UNIT_ELAPSED. */
};

/*
 * An event's value comes from the one of `of_class`, `of_event` and `paths` that is set. A span's
 * comes from `of_span`, or else from its begin event or its end event.
 */
struct derived_field {
	const char *name;
	struct value_type type;
	unsigned needs; /* These are the bits of enum record_needs that an event needs. */

	struct value (*of_class)(const struct event_class *class);
	struct value (*of_event)(const struct derived_context *context, const struct record *event);
	/* The value is the first of these fields that the class has. NULL ends the list. */
	const char *const *paths;
	struct value (*of_span)(const struct derived_context *context, const struct span *span);

	/* If this is set, it turns a word in an expression into the number that it stands for. */
	bool (*parse_word)(const char *word, int128 *number);
};

extern const struct derived_field derived_fields[];
extern const size_t derived_field_count;

/* Returns the derived field whose name is the first `length` bytes of `name`, or NULL. */
const struct derived_field *derived_field_find(const char *name, size_t length);

/* Returns the first of the row's `paths` that a class has, or NULL. The caller frees it. */
struct field_path *derived_field_path(const struct derived_field *field,
				      const struct program *program);

static inline bool derived_field_is_only_for_spans(const struct derived_field *field)
{
	return !field->of_class && !field->of_event && !field->paths;
}

/* Returns the value of `@trace`, which is "." for a trace whose directory is TRACE itself. */
static inline const char *derived_trace_name(const struct trace *trace)
{
	return *trace->name ? trace->name : ".";
}
