/*
 * A pass goes once through the events for all the kinds of span that are wanted of it. The pool
 * decodes chunks and gathers their facts, and the calling thread feeds them to the analyses in
 * order. When a followed trace grows, the pass goes on from where it stopped. Otherwise it keeps
 * only its rows once it has ended.
 *
 * Its references are counted. One thread at a time updates a pass, under its lock, and the others
 * wait. No job of the thread pool may use it.
 */
#pragma once

#include "core/analyses/span_kind.h"
#include "core/analyses/span_rows.h"
#include "core/facts/system.h"

struct pass;

/* `kinds` is copied. `argument` is for a kind that takes one, which must then be the only kind. */
struct pass *pass_new(struct system *system, const struct table *events, const GPtrArray *kinds,
		      const char *argument);

/*
 * Brings the pass up to date, and returns a reference to the rows of one of its kinds, or to those
 * that never ended. It can be cancelled, and called again.
 */
struct span_rows *pass_rows(struct pass *pass, const struct span_kind *kind, bool are_unfinished,
			    GError **error);

/* Estimates what the pass holds beside its stored rows. */
size_t pass_memory(const struct pass *pass);
