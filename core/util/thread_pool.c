#include "core/util/thread_pool.h"

#include <signal.h>

#include "core/util/cancellation.h"

/* Each job in flight holds the output of a chunk, so this limit bounds memory. */
#define MAX_JOBS_IN_FLIGHT 16

struct thread_pool {
	pthread_mutex_t lock;
	pthread_cond_t has_work, job_done;
	GQueue queue;
	unsigned running;
	bool is_closing;
	/* `unstarted` of the `max_threads` have not been tried yet. */
	unsigned max_threads, unstarted, thread_count;
	pthread_t threads[];
};

struct task {
	struct job job;
	const struct pipeline *pipeline;
	void *context, *data;
};

/*
 * Runs a job that is in the queue. The caller holds the lock, which is released while the job runs.
 */
static void run_queued(struct thread_pool *pool, struct job *job)
{
	/* The job may belong to another operation than the one that this thread is running. */
	CANCELLATION_SCOPE(NULL);

	g_queue_unlink(&pool->queue, &job->link);
	job->state = JOB_RUNNING;
	pool->running++;
	pthread_mutex_unlock(&pool->lock);
	job->run(job);
	pthread_mutex_lock(&pool->lock);
	job->state = JOB_IDLE;
	pool->running--;
	pthread_cond_broadcast(&pool->job_done);
}

static void run_or_wait(struct thread_pool *pool, pthread_cond_t *condition)
{
	if (pool->queue.head)
		run_queued(pool, pool->queue.head->data);
	else
		pthread_cond_wait(condition, &pool->lock);
}

static void *work(void *data)
{
	struct thread_pool *pool = data;
	LOCK_SCOPE(&pool->lock);

	while (!pool->is_closing)
		run_or_wait(pool, &pool->has_work);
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

	pthread_mutex_init(&pool->lock, NULL);
	pthread_cond_init(&pool->has_work, NULL);
	pthread_cond_init(&pool->job_done, NULL);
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

void thread_pool_submit(struct thread_pool *pool, struct job *job)
{
	pthread_mutex_lock(&pool->lock);
	job->state = JOB_QUEUED;
	job->link = (GList){.data = job};
	g_queue_push_tail_link(&pool->queue, &job->link);
	if (pool->unstarted) {
		pool->unstarted--;
		pool->thread_count += thread_start(&pool->threads[pool->thread_count], work, pool);
	}
	pthread_mutex_unlock(&pool->lock);
	pthread_cond_signal(&pool->has_work);
}

void thread_pool_wait(struct thread_pool *pool, struct job *job)
{
	LOCK_SCOPE(&pool->lock);

	if (job->state == JOB_QUEUED)
		run_queued(pool, job);
	while (job->state != JOB_IDLE)
		run_or_wait(pool, &pool->job_done);
}

void thread_pool_cancel(struct thread_pool *pool, struct job *job)
{
	LOCK_SCOPE(&pool->lock);

	if (job->state == JOB_QUEUED) {
		g_queue_unlink(&pool->queue, &job->link);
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

	while (pool->queue.head || pool->running)
		run_or_wait(pool, &pool->job_done);
}

/* Returns how many jobs are needed to keep every thread busy. */
static unsigned max_jobs(const struct thread_pool *pool)
{
	return CLAMP(2 * pool->max_threads + 2, 2, MAX_JOBS_IN_FLIGHT);
}

static void run_task(struct job *job)
{
	struct task *task = CONTAINER_OF(job, struct task, job);

	task->pipeline->work(task->context, task->data);
}

bool thread_pool_run_pipeline(struct thread_pool *pool, const struct pipeline *pipeline,
			      void *context)
{
	size_t max_tasks = max_jobs(pool), started = 0, finished = 0;
	struct task tasks[MAX_JOBS_IN_FLIGHT];
	bool has_more = true, is_running = true;

	if (pipeline->max_tasks)
		max_tasks = MIN(max_tasks, pipeline->max_tasks);
	for (size_t i = 0; i < max_tasks; i++)
		tasks[i] = (struct task){
			{.run = run_task}, pipeline, context, g_malloc0(pipeline->task_size)};
	while (is_running && (has_more || finished < started)) {
		if (has_more && started - finished < max_tasks) {
			has_more = pipeline->start(context, tasks[started % max_tasks].data);
			if (has_more)
				thread_pool_submit(pool, &tasks[started++ % max_tasks].job);
		} else {
			thread_pool_wait(pool, &tasks[finished % max_tasks].job);
			is_running = pipeline->finish(context, tasks[finished++ % max_tasks].data);
		}
	}
	for (size_t i = 0; i < max_tasks; i++) {
		thread_pool_cancel(pool, &tasks[i].job);
		pipeline->clear(tasks[i].data);
		g_free(tasks[i].data);
	}
	return is_running;
}
