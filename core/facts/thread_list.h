/*
 * The threads of the traced hosts. A thread is one life: a tid that is used again is another
 * thread. Its tid, its name and what is known of its process can change during that life, so a
 * thread is a row of versions. Facts and stored rows hold the number of a version, which says all
 * four at once.
 *
 * Threads and versions count from 1, and 0 stands for one that is not known. A zeroed list needs
 * thread_list_init(). It has no lock; see system.h.
 */
#pragma once

#include "core/facts/moment.h"
#include "core/table/row_store.h"
#include "core/tracers/fact.h"
#include "core/util/key_set.h"

#define MAX_TRACED_THREADS 1500000
#define MAX_THREAD_VERSIONS 4000000

struct thread_version {
	struct moment since;
	int64_t tid, pid;
	uint32_t thread, comm;
	uint32_t kernel_thread; /* the same thread in the kernel, if only user space names this one
				 */
};

/* Numbers of versions, in order. Most lists have only one, and then allocate nothing. */
struct version_list {
	uint32_t count, last;
	uint32_t *all;
};

/* What a thread is looked up by. */
struct thread_key {
	int64_t id;
	uint32_t host;
	/* Tells apart the idle threads of the CPUs, or the names of events that have no id. */
	uint32_t detail;
	int64_t pid_namespace, process; /* NO_VALUE in the key of a kernel's tid */
};

struct thread {
	struct version_list versions;
	int64_t born; /* NO_VALUE if it may be older than the trace */
	int64_t ppid, vtid, pid_namespace;
	uint32_t host, trace; /* the group of the trace in which it was first seen */
	uint32_t parent;
	uint32_t cpu; /* that was last switched to it, unless it has since been switched from */
	bool is_idle, has_exited, is_dead;
	bool is_only_described; /* nothing has shown it doing anything */
	bool is_of_user_space;	/* known only by the ids in its namespace, so it has no states */
};

struct thread_list {
	GArray *threads, *versions;
	struct key_set keys;
	GArray *by_key; /* a struct version_list for each key */
};

void thread_list_init(struct thread_list *list);
void thread_list_clear(struct thread_list *list);

/* Thread 0 is the idle thread, which is another one on each CPU. */
static inline struct thread_key thread_key_of_tid(uint32_t host, int64_t tid, int32_t cpu_number)
{
	return (struct thread_key){tid, host, tid ? 0 : (uint32_t)cpu_number, NO_VALUE, NO_VALUE};
}

/* The pointers are good until the next thread or version is added. */
static inline struct thread *thread_at(const struct thread_list *list, uint32_t thread)
{
	return &g_array_index(list->threads, struct thread, thread);
}

static inline struct thread_version *version_at(const struct thread_list *list, uint32_t version)
{
	return &g_array_index(list->versions, struct thread_version, version);
}

static inline struct thread *thread_of_version(const struct thread_list *list, uint32_t version)
{
	return thread_at(list, version_at(list, version)->thread);
}

static inline struct thread_version *last_version_of(const struct thread_list *list,
						     uint32_t thread)
{
	return version_at(list, thread_at(list, thread)->versions.last);
}

/* Returns the versions that have had a key, or NULL. */
const struct version_list *thread_list_find(const struct thread_list *list,
					    const struct thread_key *key);
/* Returns the version that held at a moment. Before the first, that holds too within its round. */
uint32_t thread_list_version(const struct thread_list *list, const struct version_list *versions,
			     const struct moment *moment);
/* Returns the first thread of a thread's process, or 0 if that is not known. */
uint32_t thread_list_leader(const struct thread_list *list, uint32_t thread);

/*
 * Returns whether the ids of a namespace are those of a kernel's thread, as far as they are known.
 */
bool thread_matches_context(const struct thread_list *list, const struct thread_version *version,
			    const struct thread_fact *ids);

/* Lets a version be found by one more key. */
void thread_list_add_key(struct thread_list *list, const struct thread_key *key, uint32_t version);
/* Begins a life with the key's id as its tid. */
uint32_t thread_list_begin(struct thread_list *list, const struct thread_key *key,
			   const struct moment *moment);
/* Returns a copy of the thread's last version, which holds from `moment` on and has this key. */
struct thread_version *thread_list_revise(struct thread_list *list, uint32_t thread,
					  const struct thread_key *key,
					  const struct moment *moment);
