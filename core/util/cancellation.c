#include "core/util/cancellation.h"

static _Thread_local const struct cancellation *current;

bool operation_is_cancelled(void)
{
	for (const struct cancellation *at = current; at; at = at->parent)
		if (at->is_requested)
			return true;
	return false;
}

const struct cancellation *cancellation_enter(const struct cancellation *cancellation)
{
	const struct cancellation *previous = current;

	current = cancellation;
	return previous;
}

void cancellation_leave(const struct cancellation **previous)
{
	current = *previous;
}

bool lock_unless_cancelled(pthread_mutex_t *lock)
{
	while (!operation_is_cancelled()) {
		int64_t until = g_get_real_time() + 20 * G_TIME_SPAN_MILLISECOND;
		struct timespec deadline = {until / G_USEC_PER_SEC, until % G_USEC_PER_SEC * 1000};

		if (!pthread_mutex_timedlock(lock, &deadline))
			return true;
	}
	return false;
}
