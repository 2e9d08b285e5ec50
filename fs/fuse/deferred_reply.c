#include "fs/fuse/deferred_reply.h"

#include <errno.h>
#include <signal.h>

#include "core/util/timer_thread.h"
#include "fs/fuse/admission.h"

#define MAX_THREADS 32
#define WATCH_MILLISECONDS 50
/* `cat` asks for a size, opens, and asks again. A slow snapshot should serve all three. */
#define SLOW_SNAPSHOT_LIFE G_TIME_SPAN_SECOND

/* A task prepares one file. */
struct task {
	struct cached_file *file;
	GArray *waiting; /* The elements are of type struct deferred_reply. */
	struct cancellation cancellation;
	struct ticket ticket;
};

struct deferred_replies {
	struct session *session;
	pthread_mutex_t lock;
	pthread_cond_t has_work;
	GHashTable *tasks; /* The keys are the files. */
	struct admission admission;
	/* These tasks have lost their work to a refresh. The first cannot lose it again. */
	GQueue overtaken;
	bool is_closing;
	struct timer_thread *watch;
	bool is_watching;
	unsigned thread_count;
	atomic_uint idle_threads;
	pthread_t threads[MAX_THREADS];
};

static bool is_in_root(const struct cached_file *file)
{
	return file->node->parent && !file->node->parent->parent;
}

static bool prepare(struct task *task, bool is_urgent, GError **error)
{
	CANCELLATION_SCOPE(&task->cancellation);
	struct thread_pool *pool = task->file->node->session->pool;

	if (is_urgent)
		thread_pool_begin_urgent(pool);

	bool is_ready = !operation_is_cancelled() && cached_file_prepare(task->file, error);

	if (is_urgent)
		thread_pool_end_urgent(pool);
	if (!is_ready && operation_is_cancelled()) {
		g_clear_error(error);
		error_cancelled(error);
	}
	return is_ready;
}

static enum hold choose_hold(struct deferred_replies *replies, struct task *task)
{
	LOCK_SCOPE(&replies->lock);

	if (g_queue_peek_head(&replies->overtaken) != task)
		return HOLD_BRIEF;
	admission_hurry(&replies->admission, &task->ticket);
	return HOLD_SLOW;
}

/*
 * Takes the task out of the table and returns true, unless it must be tried again. That happens if
 * it was cancelled for a refresh or after its trial, or if a request came after its last had left.
 */
static bool finish(struct deferred_replies *replies, struct task *task, const GError *error)
{
	LOCK_SCOPE(&replies->lock);

	if (!g_error_matches(error, CTFFS_ERROR, ERROR_CANCELLED) || !task->waiting->len ||
	    replies->session->closing.is_requested) {
		g_hash_table_remove(replies->tasks, task->file);
		return true;
	}
	if (!task->cancellation.is_requested && !cached_file_can_resume(task->file) &&
	    !g_queue_find(&replies->overtaken, task))
		g_queue_push_tail(&replies->overtaken, task);
	task->cancellation.is_requested = false;
	return false;
}

static bool try_task(struct deferred_replies *replies, struct task *task)
{
	struct session *session = replies->session;
	enum hold hold = choose_hold(replies, task);
	g_autoptr(GError) error = NULL;

	task->cancellation.parent = hold == HOLD_BRIEF ? &session->lock.yield : &session->closing;
	session_lock_enter(&session->lock, hold);
	if (prepare(task, hold == HOLD_SLOW || is_in_root(task->file), &error) && hold == HOLD_SLOW)
		task->file->kept_until = g_get_monotonic_time() + SLOW_SNAPSHOT_LIFE;

	bool is_finished = finish(replies, task, error);

	for (size_t i = 0; is_finished && i < task->waiting->len; i++) {
		const struct deferred_reply *reply =
			&g_array_index(task->waiting, struct deferred_reply, i);

		reply->answer(reply, task->file, error);
	}
	session_lock_leave(&session->lock, hold);
	return is_finished;
}

/* Returns true if the task is no longer this thread's. */
static bool postpone_if_due(struct deferred_replies *replies, struct task *task)
{
	LOCK_SCOPE(&replies->lock);

	if (replies->is_closing ||
	    !admission_trial_is_over(&replies->admission, &task->ticket, g_get_monotonic_time()))
		return false;
	g_queue_remove(&replies->overtaken, task);
	admission_postpone(&replies->admission, &task->ticket);
	return true;
}

/* Call this after leaving the session's lock, so that a refresh goes before the next slow task. */
static void free_task(struct deferred_replies *replies, struct task *task)
{
	pthread_mutex_lock(&replies->lock);
	g_queue_remove(&replies->overtaken, task);
	admission_remove(&task->ticket);
	pthread_mutex_unlock(&replies->lock);
	cached_file_unref(task->file);
	g_array_unref(task->waiting);
	g_free(task);
}

static void *run_tasks(void *replies);

/* Has some thread look for a task that may start. */
static void call_thread(struct deferred_replies *replies)
{
	if (!replies->idle_threads && replies->thread_count < MAX_THREADS && !replies->is_closing &&
	    thread_start(&replies->threads[replies->thread_count], run_tasks, replies)) {
		replies->thread_count++;
		replies->idle_threads++;
	}
	pthread_cond_signal(&replies->has_work);
}

/* The thread counts as idle on entry. Returns NULL once the mount is closing and no task waits. */
static struct task *wait_for_task(struct deferred_replies *replies)
{
	LOCK_SCOPE(&replies->lock);
	struct ticket *ticket;

	while (!(ticket = admission_next(&replies->admission, g_get_monotonic_time())) &&
	       !replies->is_closing)
		pthread_cond_wait(&replies->has_work, &replies->lock);
	if (!ticket)
		return NULL;
	replies->idle_threads--;
	if (g_hash_table_size(replies->tasks) > 1)
		call_thread(replies);
	return CONTAINER_OF(ticket, struct task, ticket);
}

static void *run_tasks(void *data)
{
	struct deferred_replies *replies = data;

	for (struct task *task; (task = wait_for_task(replies));) {
		bool is_finished;

		while (!(is_finished = try_task(replies, task)) && !postpone_if_due(replies, task))
			;
		if (is_finished)
			free_task(replies, task);
		replies->idle_threads++;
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

/* Polls, because the kernel tells only of the first signal that a request's process gets. */
static int watch_tasks(void *data)
{
	struct deferred_replies *replies = data;
	int64_t now = g_get_monotonic_time();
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
			admission_hurry(&replies->admission, &task->ticket);
		if (!task->waiting->len ||
		    admission_trial_is_over(&replies->admission, &task->ticket, now))
			cancellation_request(&task->cancellation);
	}
	if (g_hash_table_size(replies->tasks) > 1)
		call_thread(replies);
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
	replies->watch = timer_thread_start(watch_tasks, replies, SLEEP_FOREVER, -1);
	return replies;
}

void deferred_replies_free(struct deferred_replies *replies)
{
	timer_thread_stop(replies->watch);
	pthread_mutex_lock(&replies->lock);
	replies->is_closing = true;
	FOR_EACH_VALUE (struct task, task, replies->tasks)
		admission_hurry(&replies->admission, &task->ticket);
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
	call_thread(replies);
	if (!replies->thread_count)
		return NULL;

	struct task *task = g_new0(struct task, 1);

	task->file = g_steal_pointer(file);
	task->waiting = g_array_new(false, false, sizeof(struct deferred_reply));
	g_array_set_clear_func(task->waiting, clear_reply);
	g_hash_table_insert(replies->tasks, task->file, task);
	admission_add(&replies->admission, &task->ticket);
	/* A file that only has to grow is one that somebody follows. */
	if (is_in_root(task->file) || (task->file->version && cached_file_can_resume(task->file)))
		admission_hurry(&replies->admission, &task->ticket);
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
