#include "fs/session/follower.h"

#include <errno.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "core/io/descriptor_cache.h"
#include "core/util/timer_thread.h"
#include "fs/session/live_inputs.h"

#define CHANGES (IN_CREATE | IN_MODIFY | IN_MOVED_TO | IN_MOVED_FROM | IN_DELETE | IN_ATTRIB)
/* A tracer flushes its streams one after another, and they should be merged together. */
#define GATHER_MICROSECONDS 100000
/*
 * inotify misses writes through mmap, over NFS, and by splice on older kernels, so the files are
 * also polled. The more files there are, the less often that happens.
 */
#define SHORTEST_POLL_MILLISECONDS 700
#define LONGEST_POLL_MILLISECONDS 10000
#define POLL_MILLISECONDS_PER_FILE 5

struct follower {
	struct session *session;
	int watches;
	int64_t next_poll; /* as g_get_monotonic_time() counts */
	struct timer_thread *timer;
};

static void watch(const char *directory, void *data)
{
	const struct follower *follower = data;

	inotify_add_watch(follower->watches, directory, CHANGES);
}

struct follower *follower_new(struct session *session)
{
	struct follower *follower = g_new0(struct follower, 1);

	follower->session = session;
	follower->watches = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
	session->trace_set->options.source.on_directory = watch;
	session->trace_set->options.source.on_directory_data = follower;
	return follower;
}

static bool take_notices(const struct follower *follower)
{
	char notices[16 * KIB];
	bool has_any = false;

	while (read(follower->watches, notices, sizeof(notices)) > 0)
		has_any = true;
	return has_any;
}

static int poll_milliseconds(const struct trace_set *trace_set)
{
	return (int)CLAMP((uint64_t)trace_set->candidates->len * POLL_MILLISECONDS_PER_FILE,
			  SHORTEST_POLL_MILLISECONDS, LONGEST_POLL_MILLISECONDS);
}

static int refresh_if_due(void *data)
{
	struct follower *follower = data;
	const struct trace_set *trace_set = follower->session->trace_set;
	bool has_notices = take_notices(follower);

	if (has_notices) {
		g_usleep(GATHER_MICROSECONDS);
		take_notices(follower);
	}

	bool has_news = has_notices || live_inputs_have_news(trace_set);

	if (has_news || g_get_monotonic_time() >= follower->next_poll) {
		/* A refresh makes readers start again, which a mere poll is not worth. */
		if (has_news || !session_lock_has_readers(&follower->session->lock) ||
		    trace_set_may_have_news(trace_set))
			session_refresh(follower->session);
		descriptor_cache_close_deleted();
		follower->next_poll = g_get_monotonic_time() +
				      poll_milliseconds(trace_set) * G_TIME_SPAN_MILLISECOND;
	}
	return live_inputs_have_ended(trace_set) ? poll_milliseconds(trace_set)
						 : LIVE_POLL_MILLISECONDS;
}

bool follower_start(struct follower *follower, GError **error)
{
	follower->next_poll =
		g_get_monotonic_time() + SHORTEST_POLL_MILLISECONDS * G_TIME_SPAN_MILLISECOND;
	follower->timer = timer_thread_start(refresh_if_due, follower, 0, follower->watches);
	return follower->timer ||
	       error_invalid(error, "cannot follow the trace: %s", g_strerror(errno));
}

void follower_free(struct follower *follower)
{
	timer_thread_stop(follower->timer);
	close(follower->watches);
	g_free(follower);
}
