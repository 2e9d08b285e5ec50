/*
 * Reads the LTTng-UST events that say which binaries a process has in memory: the state dump, and
 * the events of dlopen() and of the dynamic linker. It reads each stream with a cursor of its own.
 *
 * A reader owns its events and their strings. It has no lock.
 */
#pragma once

#include "core/symbols/lttng_ust.h"

/* Past either limit, a trace gets no symbols from its load events. */
#define LIMIT_LOAD_EVENTS 1000000
#define LIMIT_LOAD_TEXT_BYTES (32 * MIB)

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

bool load_events_are_declared(const struct schema *schema);
