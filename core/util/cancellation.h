/*
 * Cancels one long operation, such as a scan or the sizing of a file, and leaves the others alone.
 *
 * The thread that starts an operation opens a CANCELLATION_SCOPE. Long loops on that thread ask
 * operation_is_cancelled() between two units of work, and fail with error_cancelled(). The jobs of
 * the thread pool are short and may serve several operations, so they are never cancelled.
 *
 * Whoever starts the operation owns the cancellation. Any thread may request it, with no lock.
 */
#pragma once

#include <stdatomic.h>

#include "core/util/base.h"

/* A zeroed cancellation has not been requested. */
struct cancellation {
	atomic_bool is_requested;
	/* A request to the parent cancels this operation too. It may be NULL. */
	const struct cancellation *parent;
};

static inline void cancellation_request(struct cancellation *cancellation)
{
	cancellation->is_requested = true;
}

/* Returns whether the operation that the calling thread is running has been cancelled. */
bool operation_is_cancelled(void);

/*
 * Waits for a mutex that another operation may hold for long. Returns false, without the mutex, if
 * the caller's operation is cancelled first.
 */
bool lock_unless_cancelled(pthread_mutex_t *lock);

/* For CANCELLATION_SCOPE. The first returns the cancellation that it replaces. */
const struct cancellation *cancellation_enter(const struct cancellation *cancellation);
void cancellation_leave(const struct cancellation **previous);

/* To the end of the block, `governing` can cancel this thread's operation. It may be NULL. */
#define CANCELLATION_SCOPE(governing) \
	__attribute__((cleanup(cancellation_leave), unused)) \
	const struct cancellation *outer_cancellation = cancellation_enter(governing)
