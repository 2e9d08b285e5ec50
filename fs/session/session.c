#include "fs/session/session.h"

#include <stdlib.h>

#include "core/query/selection.h"
#include "tsdl/metadata.h"

#define INDEX_SLOT "index"
/* In hundredths of the cache's allowance; the rest is for views. */
#define INDEX_SHARE 68

struct session *session_new(const struct options *options)
{
	struct session *session = g_new0(struct session, 1);
	g_autofree char *real = realpath(options->trace, NULL);

	session->options = options;
	session->path = real		  ? g_strdup(real)
			: *options->trace ? g_canonicalize_filename(options->trace, NULL)
					  : g_strdup("");
	session->catalog =
		catalog_new(&(struct catalog_options){.path = session->path,
						      .metadata_path = options->metadata_path,
						      .follow = options->follows,
						      .read_metadata = read_metadata});
	/* Whoever waits for the pool works too. */
	session->pool = pool_new(options->threads - 1);
	session->ruler = text_ruler(options->style);
	session->index =
		index_new(session->catalog, session->pool,
			  options->command == COMMAND_MOUNT ? &session->ruler.ruler : NULL, NULL);
	session->names = names_new();
	session->selections = selections_new(session->index, options->style);
	pthread_rwlock_init(&session->lock, NULL);
	return session;
}

void session_free(struct session *session)
{
	selections_free(session->selections);
	names_free(session->names);
	index_free(session->index);
	pool_free(session->pool);
	cache_free(session->cache);
	catalog_free(session->catalog);
	pthread_rwlock_destroy(&session->lock);
	g_free(session->path);
	g_free(session);
}

/* All that changes the length of a line, or what a time in a path means. */
static char *cache_settings(const struct options *options)
{
	g_autofree char *zone = realpath("/etc/localtime", NULL);
	const char *variable = g_getenv("TZ");

	return g_strdup_printf(
		"clock=%d no_delta=%d metadata=%s TZ%s%s zone=%s %ld", options->style.clock,
		options->style.no_delta, options->metadata_path ? options->metadata_path : "",
		variable ? "=" : "", variable ? variable : "", zone ? zone : "", timezone);
}

static void store_index(struct index *index, void *cache)
{
	g_auto(scoped_buffer) saved = {0};

	/* A read that failed once may work the next time. */
	if (problems_have(index->problems, PROBLEM_IO))
		return;
	index_save(index, &saved);
	cache_store(cache, INDEX_SLOT, &saved, INDEX_SHARE);
}

static void use_cache(struct session *session)
{
	g_autofree char *settings = cache_settings(session->options);

	session->cache = cache_open(session->options->cache_directory, session->catalog, settings);
	if (!session->cache)
		return;

	g_autoptr(GBytes) saved = cache_load(session->cache, INDEX_SLOT);

	if (saved) {
		struct varint_reader in =
			varint_reader(g_bytes_get_data(saved, NULL), g_bytes_get_size(saved));

		index_load(session->index, &in);
	}
	if (session->index->ruler) {
		session->index->on_complete = store_index;
		session->index->on_complete_data = session->cache;
	}
}

static void note_time(struct session *session, const struct stat *state)
{
	if (state->st_mtim.tv_sec != session->modified.tv_sec
		    ? state->st_mtim.tv_sec > session->modified.tv_sec
		    : state->st_mtim.tv_nsec > session->modified.tv_nsec)
		session->modified = state->st_mtim;
}

static void take_in_catalog(struct session *session)
{
	names_update(session->names, session->catalog);
	FOR_EACH (const struct trace, trace, session->catalog->traces)
		note_time(session, &trace->metadata_state);
	FOR_EACH (const struct stream_file, file, session->catalog->files)
		note_time(session, &file->state);
}

bool session_load(struct session *session, GError **error)
{
	const struct options *options = session->options;

	if (options->key_path &&
	    !key_load(&session->catalog->options.key, options->key_path, error))
		return false;

	bool is_loaded = catalog_load(session->catalog, error);

	take_in_catalog(session);
	if (!is_loaded)
		g_prefix_error(error, "%s: ", options->trace);
	else if (options->cache_directory && options->command != COMMAND_CHECK)
		use_cache(session);
	return is_loaded;
}

bool session_refresh(struct session *session)
{
	pthread_rwlock_wrlock(&session->lock);
	/* What renders ahead outlives the scope of the read that asked for it. */
	pool_drain(session->pool);

	bool changed = index_complete(session->index) && catalog_refresh(session->catalog);

	take_in_catalog(session);
	if (changed) {
		index_reopen(session->index);
		index_complete(session->index);
	}
	pthread_rwlock_unlock(&session->lock);
	return changed;
}
