#include "core/util/thread_pool.h"

#include <signal.h>
#include <stdatomic.h>

#include "core/util/cancellation.h"

/* The tasks of all pipelines share this much memory, but each pipeline may have MIN_TASKS. */
#define TASK_BYTES_IN_ALL (48 * MIB)
#define MIN_TASKS 2
#define DEFAULT_TASK_BYTES (3 * MIB)

struct thread_pool {
	pthread_mutex_t lock;
	pthread_cond_t has_work, job_done;
	GQueue queues[2]; /* The index is whether the jobs are urgent. */
	unsigned running[2], urgent_threads;
	int64_t last_change; /* The monotonic time at which a job last started or ended. */
	bool is_closing;
	atomic_size_t task_bytes[2]; /* Urgent pipelines have a budget of their own. */
	/* `unstarted` of the `max_threads` have not been tried yet. */
	unsigned max_threads, unstarted, thread_count;
	pthread_t threads[];
};

struct task {
	struct job job;
	const struct pipeline *pipeline;
	void *context, *data;
	size_t bytes; /* the most that it has held, since it keeps its buffers */
};

static _Thread_local bool is_urgent_thread;

/* The caller holds the lock, which is released while the job runs. */
static void run_queued(struct thread_pool *pool, struct job *job)
{
	/* The job may belong to another operation than the one that this thread is running. */
	CANCELLATION_SCOPE(NULL);

	g_queue_unlink(&pool->queues[job->is_urgent], &job->link);
	job->state = JOB_RUNNING;
	pool->running[job->is_urgent]++;
	pool->last_change = g_get_monotonic_time();
	pthread_mutex_unlock(&pool->lock);
	job->run(job);
	pthread_mutex_lock(&pool->lock);
	pool->last_change = g_get_monotonic_time();
	job->state = JOB_IDLE;
	pool->running[job->is_urgent]--;
	pthread_cond_broadcast(&pool->job_done);
}

/* Returns whether a job that is not urgent may start. An urgent thread has a core at all times. */
static bool has_room(const struct thread_pool *pool)
{
	unsigned urgent = MAX(pool->running[true], MIN(pool->urgent_threads, 1));

	return !pool->running[false] || pool->running[false] + urgent <= pool->max_threads;
}

/* Runs the job that is next, or returns false if none may start. */
static bool run_next(struct thread_pool *pool)
{
	const GQueue *queue = &pool->queues[pool->queues[true].head != NULL];

	if (!queue->head || (queue == &pool->queues[false] && !has_room(pool)))
		return false;
	run_queued(pool, queue->head->data);
	return true;
}

static void *work(void *data)
{
	struct thread_pool *pool = data;
	LOCK_SCOPE(&pool->lock);

	while (!pool->is_closing)
		if (!run_next(pool))
			pthread_cond_wait(&pool->has_work, &pool->lock);
	return NULL;
}

bool thread_start(pthread_t *thread, void *(*run)(void *data), void *data)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);

	bool started = !pthread_create(thread, NULL, run, data);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return started;
}

struct thread_pool *thread_pool_new(unsigned threads)
{
	struct thread_pool *pool = g_malloc0(sizeof(*pool) + threads * sizeof(pthread_t));
	pthread_condattr_t attributes;

	pthread_mutex_init(&pool->lock, NULL);
	pthread_cond_init(&pool->has_work, NULL);
	pthread_condattr_init(&attributes);
	pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
	pthread_cond_init(&pool->job_done, &attributes);
	pthread_condattr_destroy(&attributes);
	pool->max_threads = pool->unstarted = threads;
	return pool;
}

void thread_pool_free(struct thread_pool *pool)
{
	pthread_mutex_lock(&pool->lock);
	pool->is_closing = true;
	pthread_cond_broadcast(&pool->has_work);
	pthread_mutex_unlock(&pool->lock);
	for (unsigned i = 0; i < pool->thread_count; i++)
		pthread_join(pool->threads[i], NULL);
	pthread_cond_destroy(&pool->has_work);
	pthread_cond_destroy(&pool->job_done);
	pthread_mutex_destroy(&pool->lock);
	g_free(pool);
}

void thread_pool_begin_urgent(struct thread_pool *pool)
{
	LOCK_SCOPE(&pool->lock);

	is_urgent_thread = true;
	pool->urgent_threads++;
}

void thread_pool_end_urgent(struct thread_pool *pool)
{
	LOCK_SCOPE(&pool->lock);

	is_urgent_thread = false;
	pool->urgent_threads--;
	pthread_cond_broadcast(&pool->has_work);
	pthread_cond_broadcast(&pool->job_done);
}

void thread_pool_submit(struct thread_pool *pool, struct job *job)
{
	pthread_mutex_lock(&pool->lock);
	job->state = JOB_QUEUED;
	job->link = (GList){.data = job};
	job->is_urgent = is_urgent_thread;
	g_queue_push_tail_link(&pool->queues[job->is_urgent], &job->link);
	if (pool->unstarted) {
		pool->unstarted--;
		pool->thread_count += thread_start(&pool->threads[pool->thread_count], work, pool);
	}
	pthread_mutex_unlock(&pool->lock);
	pthread_cond_signal(&pool->has_work);
}

/* Returns false if the pool has stalled. */
static bool wait_unless_stalled(struct thread_pool *pool)
{
	int64_t until = pool->last_change + THREAD_POOL_STALL_TIME;

	if (g_get_monotonic_time() >= until)
		return false;
	pthread_cond_timedwait(
		&pool->job_done, &pool->lock,
		&(struct timespec){until / G_USEC_PER_SEC, until % G_USEC_PER_SEC * 1000});
	return true;
}

void thread_pool_wait(struct thread_pool *pool, struct job *job)
{
	LOCK_SCOPE(&pool->lock);

	if (job->state == JOB_QUEUED && (is_urgent_thread || has_room(pool)))
		run_queued(pool, job);
	while (job->state != JOB_IDLE) {
		/* An urgent thread must not be caught in a job of another when its own ends. */
		if ((!is_urgent_thread || pool->queues[true].head) && run_next(pool))
			continue;
		if (job->state == JOB_RUNNING)
			pthread_cond_wait(&pool->job_done, &pool->lock);
		else if (!wait_unless_stalled(pool))
			run_queued(pool, job);
	}
	/* This thread may have kept a worker from a job. */
	if (pool->queues[false].head)
		pthread_cond_signal(&pool->has_work);
}

void thread_pool_cancel(struct thread_pool *pool, struct job *job)
{
	LOCK_SCOPE(&pool->lock);

	if (job->state == JOB_QUEUED) {
		g_queue_unlink(&pool->queues[job->is_urgent], &job->link);
		job->state = JOB_IDLE;
	}
	while (job->state != JOB_IDLE)
		pthread_cond_wait(&pool->job_done, &pool->lock);
}

bool thread_pool_is_idle(struct thread_pool *pool, const struct job *job)
{
	LOCK_SCOPE(&pool->lock);
	return job->state == JOB_IDLE;
}

void thread_pool_drain(struct thread_pool *pool)
{
	LOCK_SCOPE(&pool->lock);

	while (pool->queues[false].head || pool->queues[true].head || pool->running[false] ||
	       pool->running[true])
		if (!run_next(pool))
			pthread_cond_wait(&pool->job_done, &pool->lock);
}

unsigned thread_pool_width(const struct thread_pool *pool)
{
	return pool->max_threads + 1;
}

static void run_task(struct job *job)
{
	struct task *task = CONTAINER_OF(job, struct task, job);

	task->pipeline->work(task->context, task->data);
}

static struct task *task_new(const struct pipeline *pipeline, void *context)
{
	struct task *task = g_new(struct task, 1);

	*task = (struct task){{.run = run_task}, pipeline, context, g_malloc0(pipeline->task_size)};
	return task;
}

static void task_free(struct thread_pool *pool, struct task *task)
{
	if (!task)
		return;
	thread_pool_cancel(pool, &task->job);
	pool->task_bytes[is_urgent_thread] -= task->bytes;
	task->pipeline->clear(task->data);
	g_free(task->data);
	g_free(task);
}

static void submit_task(struct thread_pool *pool, struct task *task)
{
	size_t bytes = task->pipeline->task_bytes ? task->pipeline->task_bytes(task->data)
						  : DEFAULT_TASK_BYTES;

	if (bytes > task->bytes) {
		pool->task_bytes[is_urgent_thread] += bytes - task->bytes;
		task->bytes = bytes;
	}
	thread_pool_submit(pool, &task->job);
}

/* `spare` is the task that would be used again, or NULL. */
static bool may_start(struct thread_pool *pool, size_t in_flight, const struct task *spare)
{
	return in_flight < MIN_TASKS || (in_flight <= thread_pool_width(pool) * 3 / 2 &&
					 pool->task_bytes[is_urgent_thread] <
						 TASK_BYTES_IN_ALL + (spare ? spare->bytes : 0));
}

bool thread_pool_run_pipeline(struct thread_pool *pool, const struct pipeline *pipeline,
			      void *context)
{
	GQueue in_flight = G_QUEUE_INIT;
	struct task *spare = NULL;
	bool has_more = true, is_running = true;

	while (is_running && (has_more || in_flight.length)) {
		if (has_more && may_start(pool, in_flight.length, spare)) {
			spare = spare ? spare : task_new(pipeline, context);
			has_more = pipeline->start(context, spare->data);
			if (has_more) {
				g_queue_push_tail(&in_flight, spare);
				submit_task(pool, g_steal_pointer(&spare));
			}
		} else {
			task_free(pool, spare);
			spare = g_queue_pop_head(&in_flight);
			thread_pool_wait(pool, &spare->job);
			is_running = pipeline->finish(context, spare->data);
		}
	}
	task_free(pool, spare);
	while (in_flight.length)
		task_free(pool, g_queue_pop_tail(&in_flight));
	return is_running;
}
