#include "fs/session/session_lock.h"

void session_lock_init(struct session_lock *lock, const struct cancellation *parent)
{
	*lock = (struct session_lock){.yield.parent = parent};
	pthread_mutex_init(&lock->mutex, NULL);
	pthread_cond_init(&lock->has_changed, NULL);
}

void session_lock_clear(struct session_lock *lock)
{
	pthread_cond_destroy(&lock->has_changed);
	pthread_mutex_destroy(&lock->mutex);
}

struct session_lock *session_lock_enter(struct session_lock *lock, enum hold hold)
{
	LOCK_SCOPE(&lock->mutex);

	while (lock->yield.is_requested)
		pthread_cond_wait(&lock->has_changed, &lock->mutex);
	lock->readers[hold]++;
	return lock;
}

/* Once no slow reader is left, new readers are kept out at once, before the writer even wakes. */
static void make_way_for_writer(struct session_lock *lock)
{
	if (!lock->has_writer || lock->readers[HOLD_SLOW])
		return;
	cancellation_request(&lock->yield);
	if (!lock->readers[HOLD_BRIEF])
		pthread_cond_broadcast(&lock->has_changed);
}

void session_lock_leave(struct session_lock *lock, enum hold hold)
{
	LOCK_SCOPE(&lock->mutex);

	lock->readers[hold]--;
	make_way_for_writer(lock);
}

bool session_lock_has_readers(struct session_lock *lock)
{
	LOCK_SCOPE(&lock->mutex);

	return lock->readers[HOLD_BRIEF] || lock->readers[HOLD_SLOW];
}

void session_lock_begin_write(struct session_lock *lock)
{
	LOCK_SCOPE(&lock->mutex);

	lock->has_writer = true;
	make_way_for_writer(lock);
	while (lock->readers[HOLD_BRIEF] || lock->readers[HOLD_SLOW])
		pthread_cond_wait(&lock->has_changed, &lock->mutex);
}

void session_lock_end_write(struct session_lock *lock)
{
	LOCK_SCOPE(&lock->mutex);

	lock->has_writer = false;
	lock->yield.is_requested = false;
	pthread_cond_broadcast(&lock->has_changed);
}
