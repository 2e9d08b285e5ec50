/*
 * A predicate is an expression that is applied to a table. It tests records before they are
 * rendered, and works out once for each event class what the class alone decides.
 *
 * A predicate is good until the trace set is refreshed, and its expression must outlive it. Testing
 * is thread-safe and takes no lock.
 */
#pragma once

#include "core/query/expression.h"
#include "core/table/table.h"

struct predicate;

/* The expression must have passed expression_check(). */
struct predicate *predicate_new(const struct expression *expression, const struct table *table);
void predicate_free(struct predicate *predicate);

/* Returns the bits of enum record_needs that testing a record needs. */
unsigned predicate_needs(const struct predicate *predicate);
bool predicate_holds(struct predicate *predicate, const struct record *record);

/* Returns whether the predicate needs nothing but a decoded event, which is all a filter has. */
bool predicate_fits_filter(const struct predicate *predicate);

/*
 * Returns a predicate of events as a condition for a filter, and the condition then owns it. If the
 * predicate does not fit a filter, the condition tests only the class.
 */
struct event_condition *predicate_as_condition(struct predicate *predicate);
