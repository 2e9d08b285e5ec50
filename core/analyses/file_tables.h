/*
 * Knows which descriptors and which current directory each thread has, and with whom it shares
 * them. files.c makes the changes of the calls that the trace shows. This forgets what the others
 * may have changed: those that were lost or not recorded, and those of a thread that may share a
 * table without the trace saying so.
 *
 * It forgets lazily, when a table is next used, so a loss costs the same however many there are.
 */
#pragma once

#include "core/analyses/descriptor_table.h"
#include "core/facts/system.h"

/* A table that has gone unused for more doubts than this is forgotten, if any may concern it. */
#define RECENT_DOUBTS 1024

/* Threads can share either without the other. The current directory is a table of one entry. */
enum file_part {
	PART_DESCRIPTORS,
	PART_DIRECTORY,
	FILE_PART_COUNT
};

/* When something was last known to hold, and in which run of its thread, if that was whole. */
struct sighting {
	int64_t time;
	uint32_t cpu, run;
};

struct shared_table {
	struct descriptor_table table;
	struct sighting checked;
	uint64_t doubts_seen;
	int64_t key; /* in `dumped`, or 0 */
	uint32_t users;
	bool may_have_other_users; /* neither its birth nor a state dump vouches for `users` */
	bool is_orphan;		   /* it was made for a thread whose process is not known */
};

/* A call between its entry and its exit. The last three are set only for one that changes files. */
struct file_call {
	int64_t match;
	uint32_t effect, traits;
	struct sighting entered;
	uint32_t file;
	int32_t fd;
	uint32_t label;
	int64_t other;
};

struct thread_files {
	struct shared_table *parts[FILE_PART_COUNT];
	/* The rest belongs to files.c. */
	bool is_in_call;
	uint32_t spans[2]; /* positions among the open spans of `io`, or 0 */
	struct file_call call;
};

/* A change that was seen, but that may be one of other tables than its thread is known to use. */
struct doubt {
	uint32_t host, first, last;
	uint8_t part;
	bool knows_thread, is_of_orphan;
};

/* It starts zeroed. */
struct file_tables {
	const struct system *system;
	uint32_t round;
	struct thread_files **threads; /* by number; NULL unless it lives and has been seen */
	size_t thread_count;
	GHashTable *dumped;	/* the tables that the state dump has given an address */
	GHashTable *leaderless; /* a struct thread_files for each process with no first thread */
	size_t nodes;

	bool may_miss; /* a table must be checked before each use */
	bool has_orphans, may_lack_closes, has_reopened;
	bool lacks_closes, lacks_duplicates; /* those calls were left out of the recording */
	uint64_t doubt_count, doubts_until_unknown_thread;
	struct doubt doubts[RECENT_DOUBTS];
};

void file_tables_begin_round(struct file_tables *tables, const struct system *system,
			     uint32_t round);
void file_tables_clear(struct file_tables *tables);

static inline struct sighting sighting_of(const struct fact *fact)
{
	return (struct sighting){fact->time, fact->actor.cpu, fact->actor.run};
}

/*
 * Returns whether a call may have been lost from then until a fact. If only the fact's thread could
 * have made it, and that never left its CPU, then the losses of other CPUs do not matter.
 */
bool file_tables_may_have_lost(const struct file_tables *tables, struct sighting then,
			       const struct fact *fact, bool is_alone);

/* Returns the files of a thread, which gets them if it has none yet. */
struct thread_files *file_tables_thread(struct file_tables *tables, uint32_t thread,
					const struct fact *fact);
void file_tables_remove_thread(struct file_tables *tables, uint32_t thread);

/* Returns a table of the fact's thread, less what may have changed unseen. */
struct descriptor_table *file_tables_use(struct file_tables *tables, struct thread_files *own,
					 enum file_part part, const struct fact *fact);
void file_tables_unshare(struct file_tables *tables, struct thread_files *own, enum file_part part,
			 const struct fact *fact);
void file_tables_execute(struct file_tables *tables, struct thread_files *own,
			 const struct fact *fact);
/* Takes the entry of a call before its change is made. `own` is NULL if its thread is unknown. */
void file_tables_spread_doubt(struct file_tables *tables, struct thread_files *own,
			      const struct fact *fact);
/* Takes a descriptor that a call has returned. If it was open, closes are not being recorded. */
void file_tables_check_is_free(struct file_tables *tables, const struct descriptor_table *table,
			       int32_t fd);

void file_tables_take_fork(struct file_tables *tables, const struct fact *fact);
void file_tables_take_dump(struct file_tables *tables, const struct fact *fact);
