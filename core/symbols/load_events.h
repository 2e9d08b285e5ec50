/*
 * Reads the LTTng-UST events that say which binaries a process has in memory: the state dump, and
 * the events of dlopen() and of the dynamic linker. It reads each stream with a cursor of its own.
 *
 * A reader owns its events and their strings. It has no lock.
 */
#pragma once

#include "core/symbols/event_context.h"

/* Past either limit, a trace gets no symbols from its load events. */
#define LIMIT_LOAD_EVENTS 1000000
#define LIMIT_LOAD_TEXT_BYTES (32 * MIB)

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
	uint64_t size;	  /* For a debug link, this is the CRC. */
	const char *text; /* This is a path, a build ID in hexadecimal, or a debug link. */
	uint8_t kind;
	bool is_pic, is_from_state_dump;
	bool has_bias; /* `base` is the load bias, and not the address of the first segment. */
};

struct load_event_reader;

struct load_event_reader *load_event_reader_new(const struct trace_set *trace_set,
						struct event_contexts *contexts);
void load_event_reader_free(struct load_event_reader *reader);

/*
 * Appends to `events`, in the order of time, the load events that no earlier call has read. It
 * fails only if a limit is passed. `*is_complete` is cleared if a file could not be read.
 */
bool load_events_read(struct load_event_reader *reader, GArray *events, bool *is_complete,
		      GError **error);
void load_events_save(const GArray *events, struct buffer *out);
/* Takes the place of the first load_events_read(). If it fails, `events` is left empty. */
bool load_events_restore(struct load_event_reader *reader, struct varint_reader *in,
			 GArray *events);

/* Returns whether a schema has a class of load events. */
bool load_events_are_declared(const struct schema *schema);
