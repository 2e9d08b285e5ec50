/*
 * The worker threads. A job never waits for another, and whoever waits for a job runs it, or some
 * other, meanwhile. So a pool of no threads works too, and no load can deadlock one.
 */
#pragma once

#include "core/util/base.h"

struct pool;

/* To be embedded in what the job works on. A zeroed one with `run` set is idle. */
struct job {
	void (*run)(struct job *job);
	enum {
		JOB_IDLE,
		JOB_QUEUED,
		JOB_RUNNING
	} state;
	GList link;
};

/* Tasks that are started and finished in order, on the caller's thread, and worked on at once. */
struct pipeline {
	/* A task starts zeroed, and is used again as it was left, so that its buffers last. */
	size_t task_size;
	unsigned most_tasks; /* at a time; 0 for as many as keep the threads busy */
	bool (*start)(void *context, void *task); /* false when there are no more */
	void (*work)(void *context, void *task);
	bool (*finish)(void *context, void *task); /* false to stop */
	void (*clear)(void *task);
};

/* Starts a thread that takes no signals, which so reach the one that serves the mount. */
bool start_thread(pthread_t *thread, void *(*run)(void *data), void *data);

struct pool *pool_new(unsigned threads);
void pool_free(struct pool *pool);

void pool_submit(struct pool *pool, struct job *job);
/* Returns once the job is idle. */
void pool_wait(struct pool *pool, struct job *job);
/* Likewise, but a job that has not started never will. */
void pool_cancel(struct pool *pool, struct job *job);
bool pool_is_idle(struct pool *pool, const struct job *job);
/* Returns once all jobs are idle. */
void pool_drain(struct pool *pool);
/* How many jobs keep all threads busy. */
unsigned pool_breadth(const struct pool *pool);

/* False if `finish` stopped it. */
bool pool_run(struct pool *pool, const struct pipeline *pipeline, void *context);
