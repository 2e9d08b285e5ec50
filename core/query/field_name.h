/*
 * Makes sense of the name of a field as a user types it: `fd`, `context.tid`, `@comm`, `end.ret` or
 * `@elapsed:100ms`. It is a column of the table, or else a column or a field of an event that the
 * record is or refers to. A parsed name points into the text that it was parsed from.
 */
#pragma once

#include "core/decode/field_path.h"
#include "core/table/table.h"

enum field_source {
	FROM_RECORD,
	FROM_EITHER_EVENT, /* the begin event, or else the end event */
	FROM_BEGIN_EVENT,
	FROM_END_EVENT,
	FROM_DIFFERENCE, /* the end event's number, less the begin event's */
};

struct field_name {
	const char *path; /* without `begin.`, `end.` or `delta.` */
	enum field_source source;
	const struct column *column; /* NULL for a field of the trace */
	nanos step; /* if it is not 0, values are rounded down to a multiple of it */
};

/* It looks at no class. */
struct field_name field_name_parse(const struct table *table, const char *text);

/* Returns the field of the trace that the name means in a class, or NULL. The caller frees it. */
struct field_path *field_name_bind(const struct field_name *name, struct event_class *class);

/* Fails if no record can have the field. The error suggests a name, if one is near. */
bool field_name_check(const struct table *table, const char *text, GError **error);
