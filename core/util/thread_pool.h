/*
 * The worker threads. A job never waits for another job. A thread that waits for a job runs that
 * job, or some other, in the meantime. A pool with no threads therefore works too, and no load can
 * deadlock a pool.
 *
 * However many threads wait, only about as many jobs run as there are cores, which bounds their
 * memory. The jobs of an urgent thread go first. One of the others can always run beside them.
 *
 * Since a waiting thread may run any job, it must hold no lock that a job could take. The caller
 * owns each job, and keeps it alive until it is idle. The pool's one lock guards its queue and the
 * state of every job. No other lock is taken under it, and no job runs under it.
 */
#pragma once

#include "core/util/base.h"

/* If no job starts or ends for this long, those that run may be blocked, so one more may start. */
#define THREAD_POOL_STALL_TIME (250 * G_TIME_SPAN_MILLISECOND)

struct thread_pool;

/* A job is embedded in the object that it works on. A zeroed job with `run` set is idle. */
struct job {
	void (*run)(struct job *job);
	enum {
		JOB_IDLE,
		JOB_QUEUED,
		JOB_RUNNING
	} state;
	bool is_urgent;
	GList link;
};

/*
 * A pipeline starts and finishes tasks in order on the caller's thread. It works on enough of them
 * at once to keep every thread busy, within one budget of memory for the whole pool.
 */
struct pipeline {
	/* A task starts zeroed. It is reused as it was left, so that its buffers are kept. */
	size_t task_size;
	bool (*start)(void *context, void *task); /* start() returns false when no task is left. */
	void (*work)(void *context, void *task);
	/* finish() returns false to stop the pipeline. */
	bool (*finish)(void *context, void *task);
	void (*clear)(void *task);
	/* About how much memory a started task will hold. NULL stands for a few MiB. */
	size_t (*task_bytes)(const void *task);
};

/* Starts a thread that blocks all signals, so that they reach the thread that serves the mount. */
bool thread_start(pthread_t *thread, void *(*run)(void *data), void *data);

/* Each of the first jobs starts one of the threads, so a pool that has had no job has none. */
struct thread_pool *thread_pool_new(unsigned threads);
void thread_pool_free(struct thread_pool *pool);
/* Counts the threads that can run jobs at once, with one that waits for them. */
unsigned thread_pool_width(const struct thread_pool *pool);

/* The calling thread is urgent between these two calls, which must not nest. */
void thread_pool_begin_urgent(struct thread_pool *pool);
void thread_pool_end_urgent(struct thread_pool *pool);

void thread_pool_submit(struct thread_pool *pool, struct job *job);
/* Returns when the job has run, or at once if it is idle. */
void thread_pool_wait(struct thread_pool *pool, struct job *job);
/* Returns when the job is idle. If the job has not started yet, it never will. */
void thread_pool_cancel(struct thread_pool *pool, struct job *job);
bool thread_pool_is_idle(struct thread_pool *pool, const struct job *job);
/* Returns when all jobs are idle. */
void thread_pool_drain(struct thread_pool *pool);

/* Returns false if `finish` stopped the pipeline. */
bool thread_pool_run_pipeline(struct thread_pool *pool, const struct pipeline *pipeline,
			      void *context);
