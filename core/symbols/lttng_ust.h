/*
 * All that the symbols know of LTTng-UST: the contexts that give an event's process and instruction
 * pointer, the events that say which binaries a process has loaded, and the functions that wrap a
 * tracepoint. It is not in core/tracers, because that layer calls this one.
 *
 * The contexts are looked up once for each class. The functions that take a cursor are thread-safe,
 * and take no lock.
 */
#pragma once

#include "core/index/stream_cursor.h"

/* The process of an event in a trace that has many processes and no `vpid` context. */
#define UNKNOWN_PROCESS UINT64_MAX

struct process_id {
	uint64_t trace; /* the group of the trace, which rotated chunks share */
	uint64_t pid;	/* The PID namespace, if it is known, is in the high half. */
};

enum load_event_kind {
	LOAD_EVENT_DUMP_START,
	LOAD_EVENT_LOAD,
	LOAD_EVENT_BUILD_ID,
	LOAD_EVENT_DEBUG_LINK,
	LOAD_EVENT_UNLOAD,
	LOAD_EVENT_KIND_COUNT,
};

struct load_event {
	nanos time;
	struct process_id process;
	uint64_t ip, base;
	/* If `base` is a load bias, the first segment lies this far above it. No event says so. */
	uint64_t first_address;
	uint64_t size;	  /* or the CRC of a debug link */
	const char *text; /* a path, a build ID in hexadecimal, or a debug link */
	uint8_t kind;
	bool is_pic, is_from_state_dump;
	bool has_bias; /* `base` is the load bias, and not the address of the first segment. */
};

struct load_class {
	const char *name;
	enum load_event_kind kind;
};

struct event_contexts *event_contexts_new(const struct trace_set *trace_set);
void event_contexts_free(struct event_contexts *contexts);
/* Takes in the classes that the trace set has gained. No other thread may use the contexts. */
void event_contexts_refresh(struct event_contexts *contexts);

struct process_id event_context_process(struct event_contexts *contexts,
					const struct stream_cursor *cursor);
/* Returns false if the event has no `ip` context. */
bool event_context_ip(struct event_contexts *contexts, const struct stream_cursor *cursor,
		      uint64_t *ip);
/* Returns whether LTTng-UST recorded the event. Its `ip` is then a return address. */
bool event_context_is_lttng_ust(struct event_contexts *contexts,
				const struct stream_cursor *cursor);

bool lttng_ust_class_has_ip(struct event_class *class);
/* Returns whether a helper library's events of this class hold an address of code. */
bool lttng_ust_class_has_address(struct event_class *class);
/* Returns whether babeltrace2 adds its `debug_info` structure to the events of a class. */
bool lttng_ust_gets_debug_info(const struct program *program);
bool lttng_ust_is_tracepoint_wrapper(const char *function_name);

/* Returns NULL unless the events of this name are load events. */
const struct load_class *lttng_ust_load_class(const char *name);
/*
 * Fills in a zeroed event but for its `text`, which replaces the content of the buffer. Returns
 * false if the event lacks a field that its kind needs.
 */
bool lttng_ust_read_load_event(struct event_contexts *contexts, const struct stream_cursor *cursor,
			       const struct load_class *class, struct load_event *event,
			       struct buffer *text);
