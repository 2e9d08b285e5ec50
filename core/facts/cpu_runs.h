/*
 * Which thread a CPU ran when. That is known forwards from a switch, and backwards from the next
 * switch, as far as the start of the stream or a loss. If the two disagree, the stretch between
 * them is a loss too. A run is whole if it reaches from switch to switch with no loss; only such a
 * run is charged to its thread.
 *
 * The runs are stored rows, so that the thread of any event can be looked up. See system.h for who
 * may read and write them.
 */
#pragma once

#include "core/facts/loss_map.h"
#include "core/facts/moment.h"
#include "core/table/row_store.h"

struct cpu {
	uint32_t host;
	int32_t number;
	int64_t start;	       /* when its first run begins */
	uint32_t first_thread; /* of that run, if it is whole; otherwise 0 */
	uint32_t first_round;  /* in which it was first seen */
	struct row_store *runs;
	GArray *block_starts; /* the first moment of each block */

	/* The stretch since the last switch, as far as it has not been stored. */
	struct moment since;
	int64_t switch_time;
	const struct stream *stream; /* that has the switches */
	size_t next_gap;
	uint32_t thread; /* known forwards, or 0 */
	bool has_switched, has_gap;
	int64_t seen_elsewhere; /* when `thread` turned up on another CPU, or NO_VALUE */
	uint32_t stored_thread;
	bool stored_is_whole;
};

/* What the runs of one host's CPUs are worked out from. */
struct run_input {
	const struct loss_map *losses;
	struct interval_list
		*disagreements; /* gets each stretch in which switches must be missing */
};

struct cpu *cpu_new(struct memory_budget *budget);
void cpu_free(void *cpu);

/* Takes in a switch. Either thread is 0 if the switch does not name it. */
void cpu_switch(struct cpu *cpu, struct run_input input, const struct moment *moment,
		uint32_t previous, uint32_t next);
/* Stores what is known at the end of a round, whose last event has the time `end`. */
bool cpu_end_round(struct cpu *cpu, struct run_input input, uint32_t round, int64_t end,
		   GError **error);

/* A place in the runs of one CPU. A zeroed cursor is ready, and serves one thread. */
struct run_cursor {
	struct moment from, until;
	uint32_t thread; /* 0 if it is not known */
	uint32_t run;	 /* a number for the run if it is whole, and otherwise 0 */

	struct row_block block;
	size_t block_number;
	uint32_t row;
};

/* Moves to the run that holds a moment. It is quickest if that is the same run or the next. */
bool run_cursor_seek(struct run_cursor *cursor, const struct cpu *cpu,
		     const struct trace_set *trace_set, const struct moment *moment,
		     GError **error);
