#include "fs/session/follower.h"

#include <errno.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "core/util/timer_thread.h"

#define CHANGES (IN_CREATE | IN_MODIFY | IN_MOVED_TO | IN_MOVED_FROM | IN_DELETE | IN_ATTRIB)
/* A tracer flushes its streams one after another, and they should be merged together. */
#define GATHER_MICROSECONDS 100000
/*
 * inotify misses writes through mmap, over NFS, and by splice on older kernels, so the files are
 * also looked at now and then: the more of them, the less often.
 */
#define SHORTEST_POLL_MILLISECONDS 700
#define LONGEST_POLL_MILLISECONDS 10000
#define POLL_MILLISECONDS_PER_FILE 5

struct follower {
	struct session *session;
	int watches;
	struct ticker *ticker;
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
	session->catalog->options.on_directory = watch;
	session->catalog->options.on_directory_data = follower;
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

static int refresh(void *data)
{
	const struct follower *follower = data;
	const struct catalog *catalog = follower->session->catalog;

	if (take_notices(follower)) {
		g_usleep(GATHER_MICROSECONDS);
		take_notices(follower);
	}
	session_refresh(follower->session);
	return (int)CLAMP((uint64_t)catalog->candidates->len * POLL_MILLISECONDS_PER_FILE,
			  SHORTEST_POLL_MILLISECONDS, LONGEST_POLL_MILLISECONDS);
}

bool follower_start(struct follower *follower, GError **error)
{
	follower->ticker =
		ticker_start(refresh, follower, SHORTEST_POLL_MILLISECONDS, follower->watches);
	return follower->ticker || fail(error, "cannot follow the trace: %s", g_strerror(errno));
}

void follower_free(struct follower *follower)
{
	ticker_stop(follower->ticker);
	close(follower->watches);
	g_free(follower);
}
