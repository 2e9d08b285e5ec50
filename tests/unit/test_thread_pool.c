#include "tests/unit/unit.h"

#include "core/util/thread_pool.h"

struct squares {
	size_t started, finished, count, stop_at, most_in_flight;
};

static bool start(void *context, void *task)
{
	struct squares *squares = context;

	*(size_t *)task = squares->started;
	return squares->started++ < squares->count;
}

static void square(G_GNUC_UNUSED void *context, void *task)
{
	*(size_t *)task *= *(size_t *)task;
}

static bool finish(void *context, void *task)
{
	struct squares *squares = context;

	assert_int_equal(*(size_t *)task, squares->finished * squares->finished);
	squares->most_in_flight =
		MAX(squares->most_in_flight, squares->started - squares->finished);
	return ++squares->finished != squares->stop_at;
}

static void clear(G_GNUC_UNUSED void *task)
{
}

static const struct pipeline pipeline = {sizeof(size_t), start, square, finish, clear};

TEST(tasks_finish_in_order_with_any_number_of_threads)
{
	for (unsigned threads = 0; threads <= 20; threads += 5) {
		struct thread_pool *pool = thread_pool_new(threads);
		struct squares all = {.count = 5000}, some = {.count = 5000, .stop_at = 77};

		assert_true(thread_pool_run_pipeline(pool, &pipeline, &all));
		assert_int_equal(all.finished, 5000);
		assert_false(thread_pool_run_pipeline(pool, &pipeline, &some));
		assert_int_equal(some.finished, 77);
		thread_pool_free(pool);
	}
}

static size_t bytes_of_each;

static size_t task_bytes(G_GNUC_UNUSED const void *task)
{
	return bytes_of_each;
}

TEST(threads_and_memory_limit_the_tasks_in_flight)
{
	static const size_t bytes_and_tasks[][2] = {{KIB, 49}, {8 * MIB, 6}, {GIB, 2}, {KIB, 49}};
	struct thread_pool *pool = thread_pool_new(31);
	struct pipeline weighed = pipeline;

	weighed.task_bytes = task_bytes;
	for (size_t i = 0; i < G_N_ELEMENTS(bytes_and_tasks); i++) {
		struct squares squares = {.count = 200};

		bytes_of_each = bytes_and_tasks[i][0];
		assert_true(thread_pool_run_pipeline(pool, &weighed, &squares));
		assert_int_equal(squares.most_in_flight, bytes_and_tasks[i][1]);
	}
	thread_pool_free(pool);
}

struct counted_job {
	struct job job;
	int runs;
};

static void count_run(struct job *job)
{
	((struct counted_job *)job)->runs++;
}

TEST(a_cancelled_job_never_runs)
{
	struct thread_pool *pool = thread_pool_new(0);
	struct counted_job kept = {{.run = count_run}}, cancelled = kept;

	thread_pool_submit(pool, &cancelled.job);
	thread_pool_submit(pool, &kept.job);
	thread_pool_cancel(pool, &cancelled.job);
	thread_pool_drain(pool);
	assert_int_equal(kept.runs, 1);
	assert_int_equal(cancelled.runs, 0);
	thread_pool_free(pool);
}

static void note_turn(struct job *job)
{
	static int turns;

	((struct counted_job *)job)->runs = ++turns;
}

TEST(urgent_jobs_go_first)
{
	struct thread_pool *pool = thread_pool_new(0);
	struct counted_job usual = {{.run = note_turn}}, urgent = usual;

	thread_pool_submit(pool, &usual.job);
	thread_pool_begin_urgent(pool);
	thread_pool_submit(pool, &urgent.job);
	thread_pool_end_urgent(pool);
	thread_pool_drain(pool);
	assert_int_equal(urgent.runs, 1);
	assert_int_equal(usual.runs, 2);
	thread_pool_free(pool);
}

/* This job takes the only place of its pool, until the other has run. */
struct blocked_job {
	struct job job, other;
	struct thread_pool *pool;
	int64_t other_ran_at;
};

static void note_time(struct job *job)
{
	CONTAINER_OF(job, struct blocked_job, other)->other_ran_at = g_get_monotonic_time();
}

static void *wait_for_other(void *data)
{
	struct blocked_job *blocked = data;

	thread_pool_submit(blocked->pool, &blocked->other);
	thread_pool_wait(blocked->pool, &blocked->other);
	return NULL;
}

static void block(struct job *job)
{
	pthread_t thread;

	pthread_create(&thread, NULL, wait_for_other, job);
	pthread_join(thread, NULL);
}

TEST(a_job_waits_for_a_place_but_not_for_ever)
{
	struct blocked_job blocked = {{.run = block}, {.run = note_time}, thread_pool_new(0)};
	int64_t start = g_get_monotonic_time();

	thread_pool_submit(blocked.pool, &blocked.job);
	thread_pool_wait(blocked.pool, &blocked.job);
	assert_true(blocked.other_ran_at - start >= THREAD_POOL_STALL_TIME);
	thread_pool_free(blocked.pool);
}

RUN_TESTS(cmocka_unit_test(urgent_jobs_go_first),
	  cmocka_unit_test(a_job_waits_for_a_place_but_not_for_ever),
	  cmocka_unit_test(tasks_finish_in_order_with_any_number_of_threads),
	  cmocka_unit_test(threads_and_memory_limit_the_tasks_in_flight),
	  cmocka_unit_test(a_cancelled_job_never_runs))
