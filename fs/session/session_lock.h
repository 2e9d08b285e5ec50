/*
 * The lock between the readers of a session and the one thread that refreshes it.
 *
 * A plain read-write lock does not serve. If it prefers readers, a few busy ones starve the writer.
 * If it prefers the writer, one slow reader stalls all others while the writer waits. So each
 * reader says how it holds the lock. A waiting writer keeps new readers out as soon as no slow
 * reader is left, and asks the remaining ones to finish.
 *
 * This is the outermost lock, and a thread must not take it twice. Its inner mutex guards only the
 * counts, and is never held while a reader or the writer works.
 */
#pragma once

#include "core/util/cancellation.h"

enum hold {
	/* The reader is done within moments, or stops as soon as `yield` is requested. */
	HOLD_BRIEF,
	/* The reader may take long and must not stop. The writer waits, and other readers go on. */
	HOLD_SLOW,
};

struct session_lock {
	pthread_mutex_t mutex;
	pthread_cond_t has_changed;
	unsigned readers[2];	   /* The index is an enum hold. */
	bool has_writer;	   /* A writer is waiting or writing. */
	struct cancellation yield; /* requested while new readers are kept out */
};

/* `parent` becomes the parent of `yield`. */
void session_lock_init(struct session_lock *lock, const struct cancellation *parent);
void session_lock_clear(struct session_lock *lock);

/* Returns `lock`. */
struct session_lock *session_lock_enter(struct session_lock *lock, enum hold hold);
void session_lock_leave(struct session_lock *lock, enum hold hold);

bool session_lock_has_readers(struct session_lock *lock);

void session_lock_begin_write(struct session_lock *lock);
void session_lock_end_write(struct session_lock *lock);

static inline void session_lock_leave_scope(struct session_lock **lock)
{
	session_lock_leave(*lock, HOLD_BRIEF);
}

#define SESSION_LOCK_SCOPE(lock) \
	__attribute__((cleanup(session_lock_leave_scope), \
		       unused)) struct session_lock *held_session_lock = \
		session_lock_enter(lock, HOLD_BRIEF)
