/*
 * An open trace, and all that the files of its tree share.
 *
 * Whoever reads any of it from a mount's threads holds SESSION_SCOPE. Only session_refresh() ever
 * changes the catalog, so within one such scope all stands still.
 */
#pragma once

#include "core/index/disk_cache.h"
#include "fs/session/file_names.h"
#include "fs/cli/options.h"
#include "render/events/text.h"

struct session {
	const struct options *options;
	char *path; /* of the trace; absolute */
	struct catalog *catalog;
	struct pool *pool;
	struct text_ruler ruler;
	struct index *index;
	struct cache *cache; /* or NULL */
	struct names *names;
	struct selections *selections;
	struct timespec modified;
	pthread_rwlock_t lock;
};

/* A mount first sets what it needs of the catalog's options. */
struct session *session_new(const struct options *options);
void session_free(struct session *session);

typedef struct session scoped_session;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(scoped_session, session_free)

/* Reads the metadata, the packet headers and the cache. If it fails, the tree still answers. */
bool session_load(struct session *session, GError **error);
/* Takes in, and scans, what the tracer has written since. Returns whether there was anything. */
bool session_refresh(struct session *session);

static inline void leave_session(pthread_rwlock_t **lock)
{
	pthread_rwlock_unlock(*lock);
}

#define SESSION_SCOPE(session) \
	__attribute__((cleanup(leave_session), unused)) pthread_rwlock_t *session_lock = \
		(pthread_rwlock_rdlock(&(session)->lock), &(session)->lock)
