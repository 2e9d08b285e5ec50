/*
 * Finds who made each event of one chunk. An event's thread is the first there is of:
 *
 *   - the thread with the kernel's tid that the event holds;
 *   - the CPU's thread, if the event holds no other id or that id is this thread's;
 *   - the kernel's thread that the ids of the event's namespace were found to mean;
 *   - the CPU's thread, if the trace does not tell its id in its namespace;
 *   - a thread that is known only by those ids.
 *
 * A finder serves one thread, and is quickest if it is given the events of each CPU in order.
 */
#pragma once

#include "core/facts/system.h"

#define FINDER_PACKETS 128

/* A cursor on a CPU's runs, and what follows from its run for most events. */
struct current_run {
	struct run_cursor cursor;
	int64_t after, before; /* an event strictly between these times is in the run */
	uint32_t version;      /* of the run's thread, or 0 if that changes during the run */
};

/* What the last event of a packet said of its place. */
struct packet_memo {
	const struct packet *packet;
	struct actor actor;
	struct current_run *run; /* NULL if the CPU has no runs */
	/* Below this many cycles, which is 0 unless they are nanoseconds, a time is just a sum. */
	uint64_t plain_cycles;
	int64_t time_of_zero;
};

struct actor_finder {
	struct system *system;
	uint32_t round;
	GError *error;
	struct current_run **runs; /* by CPU */
	struct packet_memo packets[FINDER_PACKETS];
	struct string_memo names;
	struct buffer scratch;
};

struct actor_finder *actor_finder_new(struct system *system, size_t chunk);
/* Frees the finder. Returns false if stored runs could not be read, and `*error` is not set yet. */
bool actor_finder_finish(struct actor_finder *finder, GError **error);

/* The parts of actor_finder_find() for what is not usual. */
void actor_finder_enter_packet(struct actor_finder *finder, struct packet_memo *memo,
			       const struct packet *packet, int64_t cpu);
void actor_finder_search(struct actor_finder *finder, const struct class_context *context,
			 const struct stream_cursor *cursor, int64_t time, struct actor *actor);

int64_t actor_finder_convert_time(const struct actor_finder *finder,
				  const struct class_context *context,
				  const struct stream_cursor *cursor);

/*
 * Returns the cycles before which the later events of a packet have the actor that was just found
 * for one of them, unless they name their own. Their times then differ as their cycles do.
 */
uint64_t actor_finder_same_until(const struct actor_finder *finder,
				 const struct stream_cursor *cursor);

/* Returns the run of a CPU that holds a moment. */
const struct current_run *actor_finder_run(struct actor_finder *finder, uint32_t cpu,
					   const struct moment *moment);

/* Reads what an event says of its own thread. Returns the number of that thread's name. */
uint32_t actor_finder_read_ids(struct actor_finder *finder, const struct class_context *context,
			       const struct stream_cursor *cursor, struct thread_fact *ids);
/* Returns the key of the thread that is known by the ids of its namespace. */
struct thread_key thread_key_of_context(uint32_t host, const struct thread_fact *ids,
					uint32_t comm);

/*
 * Finds who made an event, and returns its time from the origin or NO_VALUE. While the system is
 * still being found, it gives only the host and the number of the CPU.
 */
static ALWAYS_INLINE int64_t actor_finder_find(struct actor_finder *finder,
					       const struct class_context *context,
					       const struct stream_cursor *cursor,
					       struct actor *actor)
{
	struct packet_memo *memo = &finder->packets[cursor->packet->number % FINDER_PACKETS];

	if (UNLIKELY(memo->packet != cursor->packet || !context->has_cpu_of_packet))
		actor_finder_enter_packet(finder, memo, cursor->packet,
					  context_number(context, CONTEXT_CPU, cursor));

	const struct current_run *run = memo->run;
	uint64_t cycles = cursor->decoder.cycles;
	int64_t time = LIKELY(cycles < memo->plain_cycles)
			       ? memo->time_of_zero + (int64_t)cycles
			       : actor_finder_convert_time(finder, context, cursor);

	*actor = memo->actor;
	if (LIKELY(run && run->after < time && time < run->before && run->version &&
		   !context->names_thread)) {
		actor->thread = run->version;
		actor->run = run->cursor.run;
	} else if (finder->runs) {
		actor_finder_search(finder, context, cursor, time, actor);
	}
	return time;
}
