/*
 * The own slots and columns of a thread's state, which the pieces of a critical path share.
 */
#pragma once

#include "core/analyses/span_record.h"
#include "core/analyses/thread_states.h"

enum {
	STATE_WAKER = SPAN_OWN_SLOTS, /* a version; a `wakeup` span has this and the cause too */
	STATE_CAUSE,
	STATE_SYSCALL,
	STATE_FILE,
	STATE_CPU, /* that a runnable thread got, and the round in which it began to wait */
	STATE_ROUND,
	STATE_WAIT_BEGIN, /* less the row's begin, since a piece may be only a part of the wait */
	STATE_WAIT_END,
	STATE_PREVIOUS, /* how many rows back the thread's state before is, or 0 */
	STATE_SLOTS_END,
};

#define WAKER_COLUMN_COUNT 2
#define STATE_COLUMN_COUNT 6

/* The columns of the waker come first. */
extern const struct column state_columns[STATE_COLUMN_COUNT];
extern const char *const state_names[STATE_COUNT], *const cause_names[CAUSE_COUNT];

/*
 * Returns the name of the thread that ran longest on a CPU during a wait, or NO_STRING if that is
 * its idle thread or is not known. The cursor is zeroed, or was last used for the same CPU.
 */
uint32_t state_find_behind(const struct system *system, struct run_cursor *cursor, uint32_t cpu,
			   uint32_t round, struct interval wait, GError **error);
