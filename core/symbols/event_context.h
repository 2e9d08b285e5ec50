/*
 * Finds the process and the instruction pointer of an event. The fields are looked up once for each
 * class. The functions that take a cursor are thread-safe, and take no lock.
 */
#pragma once

#include "core/index/stream_cursor.h"

/* This is the process of an event in a trace that has many processes and no `vpid` context. */
#define UNKNOWN_PROCESS UINT64_MAX

struct process_id {
	uint64_t trace; /* `trace` is the group of the trace, which rotated chunks share. */
	uint64_t pid;	/* The PID namespace, if it is known, is in the high half. */
};

struct event_contexts;

struct event_contexts *event_contexts_new(const struct trace_set *trace_set);
void event_contexts_free(struct event_contexts *contexts);
/* Takes in the classes that the trace set has gained. It needs the contexts alone. */
void event_contexts_refresh(struct event_contexts *contexts);

struct process_id event_context_process(struct event_contexts *contexts,
					const struct stream_cursor *cursor);
/* Returns false if the event has no `ip` context. */
bool event_context_ip(struct event_contexts *contexts, const struct stream_cursor *cursor,
		      uint64_t *ip);
/* Returns whether LTTng-UST recorded the event. Its `ip` is then a return address. */
bool event_context_is_lttng_ust(struct event_contexts *contexts,
				const struct stream_cursor *cursor);

/* Returns the member of a scope that has this name, or NULL. */
const struct node *event_context_member(const struct program *program, enum scope scope,
					const char *name);
/* Returns the integer of at most 64 bits that has this name in either context, or NULL. */
const struct node *event_context_integer(const struct program *program, const char *name);
