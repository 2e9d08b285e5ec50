/*
 * The critical path of a thread from one time to another is its states, cut to that time. Each
 * sleep that a thread ended is replaced by that thread's own path for the time of the sleep. Before
 * a thread's birth, the path follows its parent. So the pieces tile the time exactly, and each says
 * what was really being waited for.
 *
 * The cost follows the number of pieces, and not the size of the trace.
 */
#pragma once

#include "core/analyses/path_subjects.h"
#include "core/analyses/thread_states.h"

/* A sleep that lies deeper in a chain than this is not followed to its waker. */
#define MAX_CHAIN_DEPTH 500
#define MAX_PATH_PIECES 30000000

/* It is good only during the call that receives it. */
struct path_piece {
	const struct path_subject *subject;
	int64_t begin, end;
	enum state state;
	uint32_t thread; /* a version, or 0 */
	uint32_t depth;	 /* 0 for the subject's own thread */
	/* A frame for each thread that waits and for this one, and then one such as `[disk]`. */
	uint32_t chain;
	/* For each depth up to its own: the file of the call in which that thread waits. */
	const uint32_t *files;
	/* The state that it is a part of. The block is NULL if the trace has none for its time. */
	const struct row_block *block;
	uint32_t row;
};

typedef void piece_visitor(void *context, const struct path_piece *piece);

/* Visits the pieces of each subject in time order. Their chains are numbered in `frames`. */
bool critical_path_walk(struct path_subjects *subjects, struct string_table *frames,
			piece_visitor *visit, void *context, GError **error);
