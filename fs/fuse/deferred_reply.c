#include "fs/fuse/deferred_reply.h"

#include <errno.h>
#include <signal.h>

#include "core/util/timer_thread.h"

#define MAX_THREADS 32
#define WATCH_MILLISECONDS 50

/* A task prepares one file. */
struct task {
	struct cached_file *file;
	GArray *waiting; /* The elements are of type struct deferred_reply. */
	struct cancellation cancellation;
};

struct deferred_replies {
	struct session *session;
	pthread_mutex_t lock;
	pthread_cond_t has_work;
	GHashTable *tasks; /* The keys are the files. */
	GQueue unstarted;
	bool is_closing;
	struct timer_thread *watch;
	bool is_watching;
	unsigned thread_count, idle_threads;
	pthread_t threads[MAX_THREADS];
};

static bool prepare(struct task *task, GError **error)
{
	CANCELLATION_SCOPE(&task->cancellation);
	bool is_ready = !operation_is_cancelled() && cached_file_prepare(task->file, error);

	if (!is_ready && operation_is_cancelled()) {
		g_clear_error(error);
		error_cancelled(error);
	}
	return is_ready;
}

/*
 * Takes the task out of the table and returns true, unless it must be tried again. That happens if
 * it was cancelled for a refresh, or if a request came after its last one had left.
 */
static bool finish(struct deferred_replies *replies, struct task *task, const GError *error)
{
	LOCK_SCOPE(&replies->lock);

	if (g_error_matches(error, CTFFS_ERROR, ERROR_CANCELLED) && task->waiting->len &&
	    !replies->session->closing.is_requested) {
		task->cancellation.is_requested = false;
		return false;
	}
	g_hash_table_remove(replies->tasks, task->file);
	return true;
}

/*
 * Work that can resume makes way for a refresh of the session. Other work makes the refresh wait.
 */
static bool try_task(struct deferred_replies *replies, struct task *task)
{
	struct session *session = replies->session;
	enum hold hold = cached_file_can_resume(task->file) ? HOLD_BRIEF : HOLD_SLOW;
	g_autoptr(GError) error = NULL;

	task->cancellation.parent = hold == HOLD_BRIEF ? &session->lock.yield : &session->closing;
	session_lock_enter(&session->lock, hold);
	prepare(task, &error);

	bool is_finished = finish(replies, task, error);

	for (size_t i = 0; is_finished && i < task->waiting->len; i++) {
		const struct deferred_reply *reply =
			&g_array_index(task->waiting, struct deferred_reply, i);

		reply->answer(reply, task->file, error);
	}
	session_lock_leave(&session->lock, hold);
	return is_finished;
}

/* Returns NULL once the mount is closing and no task is left. */
static struct task *wait_for_task(struct deferred_replies *replies)
{
	LOCK_SCOPE(&replies->lock);

	replies->idle_threads++;
	while (!replies->unstarted.length && !replies->is_closing)
		pthread_cond_wait(&replies->has_work, &replies->lock);
	replies->idle_threads--;
	return g_queue_pop_head(&replies->unstarted);
}

static void *run_tasks(void *replies)
{
	for (struct task *task; (task = wait_for_task(replies));) {
		while (!try_task(replies, task))
			;
		cached_file_unref(task->file);
		g_array_unref(task->waiting);
		g_free(task);
	}
	return NULL;
}

static uint64_t parse_signal_set(const char *status, const char *heading)
{
	const char *line = strstr(status, heading);

	return line ? g_ascii_strtoull(line + strlen(heading), NULL, 16) : 0;
}

/* Any signal interrupts a request, but a harmless one must not make stat() fail. */
static bool process_is_being_ended(fuse_req_t request)
{
	if (!fuse_req_interrupted(request))
		return false;

	g_autofree char *path = g_strdup_printf("/proc/%d/status", fuse_req_ctx(request)->pid);
	g_autofree char *status = NULL;

	return !g_file_get_contents(path, &status, NULL, NULL) ||
	       (parse_signal_set(status, "\nSigPnd:") | parse_signal_set(status, "\nShdPnd:")) &
		       (BIT(SIGINT - 1) | BIT(SIGQUIT - 1) | BIT(SIGTERM - 1) | BIT(SIGKILL - 1));
}

/* This polls, because the kernel tells only of the first signal that a request's process gets. */
static int answer_interrupted(void *data)
{
	struct deferred_replies *replies = data;
	LOCK_SCOPE(&replies->lock);

	FOR_EACH_VALUE (struct task, task, replies->tasks) {
		for (size_t i = task->waiting->len; i--;) {
			fuse_req_t request =
				g_array_index(task->waiting, struct deferred_reply, i).request;

			if (process_is_being_ended(request)) {
				fuse_reply_err(request, EINTR);
				g_array_remove_index_fast(task->waiting, i);
			}
		}
		if (!task->waiting->len)
			cancellation_request(&task->cancellation);
	}
	replies->is_watching = g_hash_table_size(replies->tasks);
	return replies->is_watching ? WATCH_MILLISECONDS : SLEEP_FOREVER;
}

struct deferred_replies *deferred_replies_new(struct session *session)
{
	struct deferred_replies *replies = g_new0(struct deferred_replies, 1);

	replies->session = session;
	replies->tasks = g_hash_table_new(NULL, NULL);
	pthread_mutex_init(&replies->lock, NULL);
	pthread_cond_init(&replies->has_work, NULL);
	replies->watch = timer_thread_start(answer_interrupted, replies, SLEEP_FOREVER, -1);
	return replies;
}

void deferred_replies_free(struct deferred_replies *replies)
{
	timer_thread_stop(replies->watch);
	pthread_mutex_lock(&replies->lock);
	replies->is_closing = true;
	pthread_cond_broadcast(&replies->has_work);
	pthread_mutex_unlock(&replies->lock);
	for (unsigned i = 0; i < replies->thread_count; i++)
		pthread_join(replies->threads[i], NULL);
	g_hash_table_unref(replies->tasks);
	pthread_cond_destroy(&replies->has_work);
	pthread_mutex_destroy(&replies->lock);
	g_free(replies);
}

static void clear_reply(void *reply)
{
	g_free((char *)((struct deferred_reply *)reply)->name);
}

/* Takes the reference in `*file`. Returns NULL if there is no thread to run the task. */
static struct task *add_task(struct deferred_replies *replies, struct cached_file **file)
{
	if (replies->unstarted.length >= replies->idle_threads &&
	    replies->thread_count < MAX_THREADS)
		replies->thread_count +=
			thread_start(&replies->threads[replies->thread_count], run_tasks, replies);
	if (!replies->thread_count)
		return NULL;

	struct task *task = g_new0(struct task, 1);

	task->file = g_steal_pointer(file);
	task->waiting = g_array_new(false, false, sizeof(struct deferred_reply));
	g_array_set_clear_func(task->waiting, clear_reply);
	g_hash_table_insert(replies->tasks, task->file, task);
	g_queue_push_tail(&replies->unstarted, task);
	pthread_cond_signal(&replies->has_work);
	if (!replies->is_watching && replies->watch)
		timer_thread_wake(replies->watch);
	replies->is_watching = true;
	return task;
}

void deferred_replies_answer(struct deferred_replies *replies, struct cached_file *file,
			     const struct deferred_reply *reply)
{
	/* Once a read is answered, its file may be closed, so this holds a reference meanwhile. */
	g_autoptr(scoped_cached_file) reference = cached_file_ref(file);

	if (cached_file_is_ready(file)) {
		reply->answer(reply, file, NULL);
		return;
	}

	LOCK_SCOPE(&replies->lock);
	struct task *task = g_hash_table_lookup(replies->tasks, file);

	if (!task)
		task = add_task(replies, &reference);
	if (!task) {
		fuse_reply_err(reply->request, ENOMEM);
		return;
	}

	struct deferred_reply copy = *reply;

	copy.name = g_strdup(reply->name);
	g_array_append_val(task->waiting, copy);
}
