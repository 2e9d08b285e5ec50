#include "core/util/thread_pool.h"

#include <signal.h>

/* Each job in flight holds a chunk's text, so their number bounds memory. */
#define MOST_JOBS_IN_FLIGHT 16

struct pool {
	pthread_mutex_t lock;
	pthread_cond_t has_work, job_done;
	GQueue queue;
	unsigned running;
	bool closing;
	unsigned thread_count;
	pthread_t threads[];
};

struct task {
	struct job job;
	const struct pipeline *pipeline;
	void *context, *data;
};

/* Called with the lock held, which it lets go of meanwhile. */
static void run_queued(struct pool *pool, struct job *job)
{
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

static void help_or_wait(struct pool *pool, pthread_cond_t *condition)
{
	if (pool->queue.head)
		run_queued(pool, pool->queue.head->data);
	else
		pthread_cond_wait(condition, &pool->lock);
}

static void *work(void *data)
{
	struct pool *pool = data;
	LOCK_SCOPE(&pool->lock);

	while (!pool->closing)
		help_or_wait(pool, &pool->has_work);
	return NULL;
}

bool start_thread(pthread_t *thread, void *(*run)(void *data), void *data)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);

	bool started = !pthread_create(thread, NULL, run, data);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return started;
}

struct pool *pool_new(unsigned threads)
{
	struct pool *pool = g_malloc0(sizeof(*pool) + threads * sizeof(pthread_t));

	pthread_mutex_init(&pool->lock, NULL);
	pthread_cond_init(&pool->has_work, NULL);
	pthread_cond_init(&pool->job_done, NULL);
	while (pool->thread_count < threads &&
	       start_thread(&pool->threads[pool->thread_count], work, pool))
		pool->thread_count++;
	return pool;
}

void pool_free(struct pool *pool)
{
	pthread_mutex_lock(&pool->lock);
	pool->closing = true;
	pthread_cond_broadcast(&pool->has_work);
	pthread_mutex_unlock(&pool->lock);
	for (unsigned i = 0; i < pool->thread_count; i++)
		pthread_join(pool->threads[i], NULL);
	pthread_cond_destroy(&pool->has_work);
	pthread_cond_destroy(&pool->job_done);
	pthread_mutex_destroy(&pool->lock);
	g_free(pool);
}

void pool_submit(struct pool *pool, struct job *job)
{
	pthread_mutex_lock(&pool->lock);
	job->state = JOB_QUEUED;
	job->link = (GList){.data = job};
	g_queue_push_tail_link(&pool->queue, &job->link);
	pthread_mutex_unlock(&pool->lock);
	pthread_cond_signal(&pool->has_work);
}

void pool_wait(struct pool *pool, struct job *job)
{
	LOCK_SCOPE(&pool->lock);

	if (job->state == JOB_QUEUED)
		run_queued(pool, job);
	while (job->state != JOB_IDLE)
		help_or_wait(pool, &pool->job_done);
}

void pool_cancel(struct pool *pool, struct job *job)
{
	LOCK_SCOPE(&pool->lock);

	if (job->state == JOB_QUEUED) {
		g_queue_unlink(&pool->queue, &job->link);
		job->state = JOB_IDLE;
	}
	while (job->state != JOB_IDLE)
		pthread_cond_wait(&pool->job_done, &pool->lock);
}

bool pool_is_idle(struct pool *pool, const struct job *job)
{
	LOCK_SCOPE(&pool->lock);
	return job->state == JOB_IDLE;
}

void pool_drain(struct pool *pool)
{
	LOCK_SCOPE(&pool->lock);

	while (pool->queue.head || pool->running)
		help_or_wait(pool, &pool->job_done);
}

unsigned pool_breadth(const struct pool *pool)
{
	return CLAMP(2 * pool->thread_count + 2, 2, MOST_JOBS_IN_FLIGHT);
}

static void run_task(struct job *job)
{
	struct task *task = (struct task *)job;

	task->pipeline->work(task->context, task->data);
}

bool pool_run(struct pool *pool, const struct pipeline *pipeline, void *context)
{
	size_t breadth = pool_breadth(pool), started = 0, finished = 0;
	struct task tasks[MOST_JOBS_IN_FLIGHT];
	bool has_more = true, going = true;

	if (pipeline->most_tasks)
		breadth = MIN(breadth, pipeline->most_tasks);
	for (size_t i = 0; i < breadth; i++)
		tasks[i] = (struct task){
			{.run = run_task}, pipeline, context, g_malloc0(pipeline->task_size)};
	while (going && (has_more || finished < started)) {
		if (has_more && started - finished < breadth) {
			has_more = pipeline->start(context, tasks[started % breadth].data);
			if (has_more)
				pool_submit(pool, &tasks[started++ % breadth].job);
		} else {
			pool_wait(pool, &tasks[finished % breadth].job);
			going = pipeline->finish(context, tasks[finished++ % breadth].data);
		}
	}
	for (size_t i = 0; i < breadth; i++) {
		pool_cancel(pool, &tasks[i].job);
		pipeline->clear(tasks[i].data);
		g_free(tasks[i].data);
	}
	return going;
}
