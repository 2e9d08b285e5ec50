/*
 * The name under `spans/between/`: `BEGIN..END`, and then any keys after commas. A class may be a
 * glob, and may have a condition in brackets. A key has one name, or one for each side, as in
 * `app:send(kind=data)..app:rec*,id=reply_to`.
 */
#pragma once

#include "core/query/expression.h"
#include "core/table/table.h"

#define MAX_SPAN_KEYS 16

struct between_side {
	char *class_name;
	struct expression *condition; /* may be NULL */
	GPtrArray *keys;	      /* their names */
};

struct between_argument {
	struct between_side sides[2]; /* by enum event_side */
};

/* Fails, with a near name if there is one, if the trace lacks a class or a field. */
bool between_argument_parse(struct between_argument *argument, const char *text,
			    const struct table *events, GError **error);
void between_argument_clear(struct between_argument *argument);

bool between_side_has_class(const struct between_side *side, const struct event_class *class);
