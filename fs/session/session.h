/*
 * A session is an open trace set, with everything that the files of its tree share. It owns all of
 * its members except the options and the tree.
 *
 * Only session_refresh() changes the trace set and the file names. A thread of a mount holds the
 * session's lock while it reads any member, so they stand still for it. A command runs any
 * refresh on its own thread, and so needs no lock.
 */
#pragma once

#include "core/analyses/clock_offsets.h"
#include "core/index/disk_cache.h"
#include "core/query/selection.h"
#include "fs/session/file_names.h"
#include "fs/session/options.h"
#include "fs/session/progress.h"
#include "fs/session/read_errors.h"
#include "fs/session/session_lock.h"
#include "render/events/text.h"

struct session {
	const struct options *options;
	char *path; /* the absolute path or the URL of the first input */
	struct trace_set *trace_set;
	struct thread_pool *pool;
	struct text_sizer sizer;
	struct event_index *index;
	struct disk_cache *cache; /* NULL if the trace is not cached */
	struct file_names *names;
	struct symbols *symbols;
	struct analyses *analyses;
	/* With `-o sync`: what was measured before the clocks were shifted, and all the shifts. */
	struct clock_offsets *synced;
	GArray *shifts;
	struct selection *all_events;
	struct read_errors *read_errors;
	struct tree *tree;	  /* set by tree_new() */
	struct timespec modified; /* when a file of the trace last changed */
	struct unpacking_progress unpacking;
	bool is_live;	  /* An input is a live session of LTTng. */
	nanos time_limit; /* If so, the events from this time on are held back. */

	struct session_lock lock;
	struct cancellation closing; /* the parent of every operation's cancellation */
};

/* The options must outlive the session. Nothing is read until session_load(). */
struct session *session_new(const struct options *options);
void session_free(struct session *session);

typedef struct session scoped_session;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(scoped_session, session_free)

/* Reads the metadata, the packet headers and the cache. If that fails, the tree still answers. */
bool session_load(struct session *session, GError **error);

/* These take the problems known so far. With `strict`, breaking the specification is an error. */
uint64_t session_count_errors(const struct session *session, bool strict);
void session_put_problems(const struct session *session, bool strict, struct buffer *out);

/* These three take the session's lock, so the caller must not hold it. */

/* Scans the events that the index lacks. It returns false if the session is closing. */
bool session_scan(struct session *session);
/* Takes in and scans what the tracer has written since. Returns whether there was anything. */
bool session_refresh(struct session *session);
/* Waits for news from a relay, and refreshes. Returns false if no live input is left. */
bool session_wait_for_relay(struct session *session);

/* Cancels every operation, now and later. Any thread may call it. */
void session_cancel_all(struct session *session);

/* Holds the session's lock, for brief work, to the end of the block. */
#define SESSION_SCOPE(session) SESSION_LOCK_SCOPE(&(session)->lock)
