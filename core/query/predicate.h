/*
 * A predicate is an expression that is applied to a trace set. It tests records before they are
 * rendered, and works out once for each event class what the class alone decides.
 *
 * A predicate is good until the trace set is refreshed, and its expression must outlive it. Testing
 * is thread-safe and takes no lock.
 */
#pragma once

#include "core/query/expression.h"
#include "core/query/record_source.h"

struct predicate;

/* The expression must have passed expression_check(). */
struct predicate *predicate_new(const struct expression *expression,
				const struct query_context *context, bool is_of_spans);
void predicate_free(struct predicate *predicate);

/* Returns the bits of enum record_needs that testing a record needs. */
unsigned predicate_needs(const struct predicate *predicate);
bool predicate_holds(struct predicate *predicate, const struct record *record);

/*
 * Returns a predicate of events as a condition for a filter, and the condition then owns it. If the
 * predicate needs threads, which a filter does not have, the condition tests only the class.
 */
struct event_condition *predicate_as_condition(struct predicate *predicate);
