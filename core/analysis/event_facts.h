/*
 * Copies out of an event the few facts that the thread state and the pairing need. The facts are of
 * a fixed size and do not point into the event, so many threads can decode chunks and gather facts
 * while one thread applies them in order.
 *
 * A fact reader serves one chunk on one thread.
 */
#pragma once

#include "core/analysis/class_roles.h"
#include "core/analysis/loss_map.h"

/* This stands for a process or a CPU that is not known. */
#define NO_SMALL_ID INT32_MIN

/* This is a struct event_thread in the compact form that open spans and checkpoints keep. */
struct thread_ids {
	int64_t tid;
	int32_t pid, cpu;
	uint32_t comm; /* This is a number in the string table. */
};

/* This is all that decoding an event again needs. */
struct event_place {
	struct packet_place packet;
	uint64_t position, cycles;
};

struct event_facts {
	const struct class_role *role;
	struct event_place place;
	uint32_t trace; /* This is the group of the event's trace. */
	uint32_t vpid;	/* `vpid` is 0 if the event has no such context. */
	/* This starts as what the event itself says, and thread_state_apply() completes it. */
	struct thread_ids thread;

	/* These describe the thread that the event switches to, wakes or describes. */
	struct thread_ids subject;
	int64_t previous_tid;
	uint32_t previous_comm;

	/* The rest is for the pairing. */
	uint32_t name;
	uint64_t keys[2], match;
	uint8_t edge; /* This is an enum span_edge. */
	bool has_match, lacks_key;
	bool is_last_of_trace;
};

struct fact_reader {
	const struct class_roles *roles;
	uint32_t chunk;

	struct string_memo memo;
	struct buffer scratch;
	char name[NUMBER_NAME_ROOM];
};

/* Returns NO_ID if the node is NULL. */
static ALWAYS_INLINE int64_t cursor_id(const struct stream_cursor *cursor, const struct node *node)
{
	int128 id = node ? field_integer(cursor_member(cursor, node)) : NO_ID;

	return id <= INT64_MAX ? (int64_t)id : NO_ID;
}

static ALWAYS_INLINE int32_t id_narrow(int64_t id)
{
	return id == (int32_t)id ? (int32_t)id : NO_SMALL_ID;
}

static ALWAYS_INLINE int64_t id_widen(int32_t id)
{
	return id == NO_SMALL_ID ? NO_ID : id;
}

/* Reads only the place, the trace and the ids that the event has of its own thread. */
static ALWAYS_INLINE void event_facts_read_ids(const struct class_role *role,
					       const struct stream_cursor *cursor,
					       struct event_facts *facts)
{
	const struct thread_fields *fields = &role->thread;
	const struct stream_file *file = cursor->packet->file;

	facts->role = role;
	facts->place = (struct event_place){{file->stream->number, cursor->packet_index},
					    cursor->event_position,
					    cursor->decoder.cycles};
	facts->trace = file->trace->group;
	facts->thread =
		(struct thread_ids){.tid = cursor_id(cursor, fields->tid),
				    .pid = id_narrow(fields->pid ? cursor_id(cursor, fields->pid)
								 : fields->environment_pid),
				    .cpu = id_narrow(cursor_id(cursor, fields->cpu))};
}

void event_facts_read(struct fact_reader *reader, const struct record *event,
		      struct event_facts *facts);

/*
 * Mixes into the keys of `between` those that need the thread. It returns false if one is absent.
 */
bool event_facts_add_thread_keys(const struct class_roles *roles, struct event_facts *facts);

/* Returns the thread with its name as text. */
static inline struct event_thread thread_ids_expand(const struct thread_ids *ids,
						    const struct string_table *strings)
{
	return (struct event_thread){ids->tid, id_widen(ids->pid), id_widen(ids->cpu),
				     ids->comm ? string_table_text(strings, ids->comm)
					       : (struct bytes){NULL, 0}};
}

/* Returns the packet of an event, or NULL if the trace has no such packet. */
const struct packet *event_place_packet(const struct event_place *place,
					const struct trace_set *trace_set);
/* Returns NANOS_MAX for an event that has no time. */
nanos event_place_time(const struct event_place *place, const struct trace_set *trace_set);
