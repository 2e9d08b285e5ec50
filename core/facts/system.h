/*
 * What the traces say of the traced system as a whole: its hosts, CPUs, threads and losses. A light
 * pass over the switches and the like finds it; see thread_pass.h. With it, the thread of any event
 * can be looked up, in any order and on any thread.
 *
 * The system only changes in that pass, which runs once for each generation of the trace set. A
 * reader that has seen the pass end needs no lock. But a file that was opened before a refresh is
 * still read afterwards, so whatever serves a file holds `lock` for reading. The pass holds it for
 * writing, and meanwhile waits for nothing.
 */
#pragma once

#include "core/facts/cpu_runs.h"
#include "core/facts/hosts.h"
#include "core/facts/thread_list.h"

#define MAX_CPUS 65536

struct system {
	struct event_index *index;
	struct symbols *symbols; /* may be NULL */
	struct memory_budget budget;
	struct string_table *strings;
	struct tracers *tracers;

	pthread_rwlock_t lock;
	nanos origin; /* times of 64 bits count from here */
	struct loss_map losses;
	struct hosts hosts;
	struct thread_list threads;
	GPtrArray *cpus; /* count from 1 */
	struct key_set cpu_keys;
	GArray *round_ends; /* a size_t for each round: the chunks in it and before it */

	/* These belong to thread_pass.c. */
	pthread_mutex_t update_lock;
	atomic_uint_fast64_t updated_at; /* one more than the generation of the trace set */
	size_t next_chunk;
	size_t budget_for_threads;
	GError *failure;
};

/* A stream whose events have no CPU counts as a CPU of its own. */
struct cpu_key {
	uint32_t host;
	int32_t number;
	uint32_t stream;
};

struct system *system_new(struct event_index *index, struct symbols *symbols);
void system_free(struct system *system);

uint32_t system_round_of(const struct system *system, size_t chunk);

static inline struct cpu_key cpu_key_of(const struct actor *actor, const struct packet *packet)
{
	return (struct cpu_key){actor->host, actor->cpu_number,
				actor->cpu_number < 0 ? packet->file->stream->number : 0};
}

/* Returns 0 if the trace has no switch on that CPU. */
static inline uint32_t system_find_cpu(const struct system *system, struct cpu_key key)
{
	return key_set_find(&system->cpu_keys, BYTES_OF(key)) + 1;
}

static inline struct bytes system_string(const struct system *system, uint32_t number)
{
	return string_table_text(system->strings, number);
}

static inline void system_unlock(struct system **system)
{
	pthread_rwlock_unlock(&(*system)->lock);
}

/* Holds the system's lock to the end of the block. `how` is `rdlock` or `wrlock`. */
#define SYSTEM_SCOPE(locked, how) \
	__attribute__((cleanup(system_unlock), unused)) struct system *scope_system = \
		(pthread_rwlock_##how(&(locked)->lock), (locked))
