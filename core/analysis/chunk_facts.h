/*
 * Reads one chunk for a pass, and gives the facts of the events that matter to it. A pass and a
 * later reader of the same chunk get the same facts in the same order. It is thread-safe.
 */
#pragma once

#include "core/analysis/analysis_pass.h"

/* The visitor may change the facts. The cursor has just decoded their event. */
typedef void facts_visitor(void *context, struct event_facts *facts, struct stream_cursor *cursor);

/* Reads a chunk whose checkpoint exists, for a pass that has a kind of span. */
bool chunk_facts_visit(const struct analysis_pass *pass, const struct chunk *chunk,
		       facts_visitor *visit, void *context, GError **error);

/*
 * Puts an array of struct event_facts into the buffer of a task, or sets its error. Only the thread
 * that updates the pass may have strings added.
 */
void chunk_facts_gather(const struct analysis_pass *pass, bool adds_strings,
			struct chunk_task *task);

/* Sets `pass->trace_ends` from a complete index. */
void chunk_facts_find_trace_ends(struct analysis_pass *pass);
