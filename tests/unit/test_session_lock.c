#include "tests/unit/unit.h"

#include "fs/session/session_lock.h"

#define READERS 4
#define WRITES 200

struct shared {
	struct session_lock lock;
	atomic_bool is_done;
	/* The writer keeps these two equal, so a reader that sees them differ ran beside it. */
	unsigned first, second;
	atomic_uint torn_reads;
};

static void *write_once(void *data)
{
	struct shared *shared = data;

	session_lock_begin_write(&shared->lock);
	shared->first++;
	g_thread_yield();
	shared->second++;
	session_lock_end_write(&shared->lock);
	return NULL;
}

static void wait_for_writer(struct session_lock *lock)
{
	for (bool has_writer = false; !has_writer; g_thread_yield()) {
		LOCK_SCOPE(&lock->mutex);

		has_writer = lock->has_writer;
	}
}

TEST(a_writer_behind_a_slow_reader_keeps_no_reader_out)
{
	struct shared shared = {0};
	pthread_t writer;

	session_lock_init(&shared.lock, NULL);
	session_lock_enter(&shared.lock, HOLD_SLOW);
	pthread_create(&writer, NULL, write_once, &shared);
	wait_for_writer(&shared.lock);
	session_lock_enter(&shared.lock, HOLD_BRIEF);
	assert_false(shared.lock.yield.is_requested);
	session_lock_leave(&shared.lock, HOLD_SLOW);
	assert_true(shared.lock.yield.is_requested);
	assert_int_equal(shared.first, 0);
	session_lock_leave(&shared.lock, HOLD_BRIEF);
	pthread_join(writer, NULL);
	assert_int_equal(shared.first, 1);
	assert_false(shared.lock.yield.is_requested);
	session_lock_clear(&shared.lock);
}

/* Each reader stays until it is asked to yield, so the lock is never free by chance. */
static void *read_until_done(void *data)
{
	struct shared *shared = data;

	while (!shared->is_done) {
		SESSION_LOCK_SCOPE(&shared->lock);

		while (!shared->lock.yield.is_requested && !shared->is_done)
			g_usleep(100);
		shared->torn_reads += shared->first != shared->second;
	}
	return NULL;
}

TEST(readers_that_overlap_do_not_starve_the_writer)
{
	struct shared shared = {0};
	pthread_t readers[READERS];

	session_lock_init(&shared.lock, NULL);
	for (size_t i = 0; i < READERS; i++)
		pthread_create(&readers[i], NULL, read_until_done, &shared);
	for (size_t i = 0; i < WRITES; i++) {
		g_usleep(200);
		write_once(&shared);
	}
	shared.is_done = true;
	for (size_t i = 0; i < READERS; i++)
		pthread_join(readers[i], NULL);
	assert_int_equal(shared.second, WRITES);
	assert_int_equal(shared.torn_reads, 0);
	session_lock_clear(&shared.lock);
}

RUN_TESTS(cmocka_unit_test(a_writer_behind_a_slow_reader_keeps_no_reader_out),
	  cmocka_unit_test(readers_that_overlap_do_not_starve_the_writer))
