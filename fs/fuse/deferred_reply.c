#include "fs/fuse/deferred_reply.h"

#include <errno.h>
#include <signal.h>

#include "core/util/timer_thread.h"

#define MOST_THREADS 32
#define WATCH_MILLISECONDS 50

struct waiter {
	fuse_req_t request;
	errand_answer *answer;
};

struct errand {
	struct content *content;
	GArray *waiters;
};

struct errands {
	struct session *session;
	pthread_mutex_t lock;
	pthread_cond_t has_work;
	GHashTable *by_content;
	GQueue unstarted;
	bool is_closing;
	struct ticker *watch;
	bool is_watching;
	unsigned thread_count, idle_threads;
	pthread_t threads[MOST_THREADS];
};

/* Called with the lock held, which it lets go of meanwhile. */
static void run(struct errands *errands, struct errand *errand)
{
	bool is_wanted = errand->waiters->len;

	if (!is_wanted)
		g_hash_table_remove(errands->by_content, errand->content);
	pthread_mutex_unlock(&errands->lock);
	if (is_wanted) {
		SESSION_SCOPE(errands->session);
		bool is_sized = content_make_sized(errand->content, NULL);

		pthread_mutex_lock(&errands->lock);
		g_hash_table_remove(errands->by_content, errand->content);
		pthread_mutex_unlock(&errands->lock);
		for (size_t i = 0; i < errand->waiters->len; i++) {
			const struct waiter *waiter =
				&g_array_index(errand->waiters, struct waiter, i);

			if (is_sized)
				waiter->answer(waiter->request, errand->content);
			else
				fuse_reply_err(waiter->request, EIO);
		}
	}
	content_unref(errand->content);
	g_array_unref(errand->waiters);
	g_free(errand);
	pthread_mutex_lock(&errands->lock);
}

static void *work(void *data)
{
	struct errands *errands = data;
	LOCK_SCOPE(&errands->lock);

	while (errands->unstarted.length || !errands->is_closing) {
		if (errands->unstarted.length) {
			run(errands, g_queue_pop_head(&errands->unstarted));
			continue;
		}
		errands->idle_threads++;
		pthread_cond_wait(&errands->has_work, &errands->lock);
		errands->idle_threads--;
	}
	return NULL;
}

static uint64_t signal_set(const char *status, const char *heading)
{
	const char *line = strstr(status, heading);

	return line ? g_ascii_strtoull(line + strlen(heading), NULL, 16) : 0;
}

/* Any signal interrupts a request, and a harmless one must not make `stat` fail. */
static bool wants_to_stop(fuse_req_t request)
{
	if (!fuse_req_interrupted(request))
		return false;

	g_autofree char *path = g_strdup_printf("/proc/%d/status", fuse_req_ctx(request)->pid);
	g_autofree char *status = NULL;

	return !g_file_get_contents(path, &status, NULL, NULL) ||
	       (signal_set(status, "\nSigPnd:") | signal_set(status, "\nShdPnd:")) &
		       (BIT(SIGINT - 1) | BIT(SIGQUIT - 1) | BIT(SIGTERM - 1) | BIT(SIGKILL - 1));
}

/* It polls, since the kernel tells of a request's first signal only. */
static int free_interrupted(void *data)
{
	struct errands *errands = data;
	LOCK_SCOPE(&errands->lock);

	FOR_EACH_VALUE (struct errand, errand, errands->by_content) {
		for (size_t i = errand->waiters->len; i--;) {
			fuse_req_t request =
				g_array_index(errand->waiters, struct waiter, i).request;

			if (wants_to_stop(request)) {
				fuse_reply_err(request, EINTR);
				g_array_remove_index_fast(errand->waiters, i);
			}
		}
	}
	errands->is_watching = g_hash_table_size(errands->by_content);
	return errands->is_watching ? WATCH_MILLISECONDS : SLEEP_FOREVER;
}

struct errands *errands_new(struct session *session)
{
	struct errands *errands = g_new0(struct errands, 1);

	errands->session = session;
	errands->by_content = g_hash_table_new(NULL, NULL);
	pthread_mutex_init(&errands->lock, NULL);
	pthread_cond_init(&errands->has_work, NULL);
	errands->watch = ticker_start(free_interrupted, errands, SLEEP_FOREVER, -1);
	return errands;
}

void errands_free(struct errands *errands)
{
	ticker_stop(errands->watch);
	pthread_mutex_lock(&errands->lock);
	errands->is_closing = true;
	pthread_cond_broadcast(&errands->has_work);
	pthread_mutex_unlock(&errands->lock);
	for (unsigned i = 0; i < errands->thread_count; i++)
		pthread_join(errands->threads[i], NULL);
	g_hash_table_unref(errands->by_content);
	pthread_cond_destroy(&errands->has_work);
	pthread_mutex_destroy(&errands->lock);
	g_free(errands);
}

static struct errand *add_errand(struct errands *errands, struct content *content)
{
	struct errand *errand = g_new(struct errand, 1);

	content_ref(content);
	*errand = (struct errand){content, g_array_new(false, false, sizeof(struct waiter))};
	g_hash_table_insert(errands->by_content, content, errand);
	g_queue_push_tail(&errands->unstarted, errand);
	if (errands->unstarted.length > errands->idle_threads &&
	    errands->thread_count < MOST_THREADS)
		errands->thread_count +=
			start_thread(&errands->threads[errands->thread_count], work, errands);
	pthread_cond_signal(&errands->has_work);
	if (!errands->is_watching && errands->watch)
		ticker_wake(errands->watch);
	errands->is_watching = true;
	return errand;
}

static void park(struct errands *errands, struct content *content, struct waiter waiter)
{
	LOCK_SCOPE(&errands->lock);
	struct errand *errand = g_hash_table_lookup(errands->by_content, content);

	if (!errand)
		errand = add_errand(errands, content);
	g_array_append_val(errand->waiters, waiter);
	/* With no thread to be had, a slow answer is better than none. */
	if (!errands->thread_count && errands->unstarted.length)
		run(errands, g_queue_pop_head(&errands->unstarted));
}

void errands_answer(struct errands *errands, struct content *content, fuse_req_t request,
		    errand_answer *answer)
{
	if (content_is_sized(content))
		answer(request, content);
	else
		park(errands, content, (struct waiter){request, answer});
	content_unref(content);
}
