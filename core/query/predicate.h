/*
 * An expression, applied to a catalog. It is bound to each class on first use, and then tests
 * decoded events before anything of them is rendered.
 */
#pragma once

#include "core/index/stream_cursor.h"
#include "core/query/expression.h"

struct predicate;

/* Good until the catalog is refreshed. The expression must outlive it. */
struct predicate *predicate_new(const struct expression *expression, const struct catalog *catalog);
void predicate_free(struct predicate *predicate);

/* These are thread-safe. */
bool predicate_holds(struct predicate *predicate, const struct cursor *cursor);
bool predicate_may_hold(struct predicate *predicate, struct event_class *class);

/* Fails if no class has one of the fields, or has it in a form that the value could match. */
bool expression_check(const struct expression *expression, const struct catalog *catalog,
		      GError **error);

static inline bool term_tests_name(const struct term *term)
{
	return !strcmp(term->field, "name");
}

static inline bool term_tests_stream(const struct term *term)
{
	return !strcmp(term->field, "stream");
}
