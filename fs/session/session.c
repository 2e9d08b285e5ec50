#include "fs/session/session.h"

#include <sys/stat.h>

#include <stdlib.h>

#include "core/analyses/event_table.h"
#include "core/index/stream_intersection.h"
#include "fs/session/live_inputs.h"
#include "tsdl/metadata.h"

/* The index may take all of what the cache allows a trace, since the other entries need it. */
#define INDEX_SHARE 100

static struct trace_set *new_trace_set(struct session *session)
{
	const struct options *options = session->options;
	struct trace_set_options inputs = options->inputs;

	inputs.path = session->path;
	inputs.metadata_path = options->metadata_path;
	session->is_live = live_inputs_exist(&inputs);
	session->time_limit = NANOS_MIN;
	inputs.follow = options->follows || session->is_live;
	inputs.metadata_parse = metadata_parse;
	inputs.pool = session->pool;
	inputs.source.never_gives_up = options->command == COMMAND_MOUNT;
	inputs.source.on_progress = progress_show_unpacking;
	inputs.source.on_progress_data = &session->unpacking;
	return trace_set_new(&inputs);
}

struct session *session_new(const struct options *options)
{
	struct session *session = g_new0(struct session, 1);

	session->options = options;
	session->path = options_locate_input(options->trace);
	/* A thread that waits for the pool runs jobs too, so the pool needs one thread less. */
	session->pool = thread_pool_new(options->threads - 1);
	session->trace_set = new_trace_set(session);
	session->symbols = symbols_new(session->trace_set, &options->symbols);
	session->sizer = text_sizer_new(options->style, session->symbols);
	session->index =
		index_new(session->trace_set, session->pool,
			  options->command == COMMAND_MOUNT ? &session->sizer.sizer : NULL);
	session->names = file_names_new();
	session->analyses = analyses_new(session->index, session->symbols);
	session->analyses->events = event_table_new(session->analyses);
	session->analyses->expects_more_questions = options->command == COMMAND_MOUNT;
	session->all_events = selection_of_all_events(
		session->analyses->events,
		(struct time_notation){clock_style_is_utc(options->style.clock),
				       options->style.clock == CLOCK_CYCLES});
	session->read_errors = read_errors_new();
	session_lock_init(&session->lock, &session->closing);
	return session;
}

void session_free(struct session *session)
{
	read_errors_free(session->read_errors);
	shared_unref(session->all_events);
	analyses_free(session->analyses);
	file_names_free(session->names);
	index_free(session->index);
	thread_pool_free(session->pool);
	text_sizer_clear(&session->sizer);
	symbols_free(session->symbols);
	disk_cache_free(session->cache);
	trace_set_free(session->trace_set);
	shared_unref(session->synced);
	g_clear_pointer(&session->shifts, g_array_unref);
	session_lock_clear(&session->lock);
	g_free(session->path);
	g_free(session);
}

/* Names every setting that changes the length of a line, or the meaning of a time in a path. */
static char *cache_settings(const struct session *session)
{
	const struct options *options = session->options;
	g_autofree char *zone = realpath("/etc/localtime", NULL);
	const char *variable = g_getenv("TZ");
	g_auto(scoped_buffer) settings = {0};

	text_style_describe(&options->style, &settings);
	buffer_printf(&settings, " TZ%s%s zone=%s %ld", variable ? "=" : "",
		      variable ? variable : "", zone ? zone : "", timezone);
	if (options->style.shows_debug_info)
		buffer_printf(&settings, " symbols=%s", symbols_fingerprint(session->symbols));
	return g_strdup(buffer_string(&settings));
}

static void store_index(struct event_index *index, void *cache)
{
	g_auto(scoped_buffer) saved = {0};

	/* A read that failed once may work the next time. */
	if (problems_have(index->problems, PROBLEM_IO))
		return;
	index_save(index, &saved);
	disk_cache_store(cache, DISK_CACHE_INDEX_SLOT, &saved, INDEX_SHARE);
}

static void use_cache(struct session *session)
{
	g_autofree char *settings = cache_settings(session);

	session->cache =
		disk_cache_open(session->options->cache_directory, session->trace_set, settings);
	if (!session->cache)
		return;
	symbols_set_cache(session->symbols, session->cache);
	session->analyses->cache = session->cache;

	g_autoptr(GBytes) saved = disk_cache_load(session->cache, DISK_CACHE_INDEX_SLOT);

	if (saved) {
		struct varint_reader in =
			varint_reader(g_bytes_get_data(saved, NULL), g_bytes_get_size(saved));

		index_load(session->index, &in);
	}
	if (session->index->sizer) {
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

static void take_in_trace_set(struct session *session)
{
	file_names_update(session->names, session->trace_set);
	tracers_refresh(session->analyses->system->tracers);
	FOR_EACH (const struct trace, trace, session->trace_set->traces)
		note_time(session, &trace->metadata_state);
	FOR_EACH (const struct stream_file, file, session->trace_set->files)
		note_time(session, &file->stored.state);
}

/* Returns whether the scan may now go further than before. */
static bool raise_time_limit(struct session *session)
{
	if (!session->is_live)
		return false;

	nanos before = session->time_limit;

	session->time_limit = MAX(before, live_inputs_time_limit(session->trace_set));
	index_set_time_limit(session->index, session->time_limit);
	return session->time_limit > before;
}

static bool load(struct session *session, GError **error)
{
	const struct options *options = session->options;

	if (session->is_live && options->inputs.intersect)
		return error_invalid(error, "the intersection of the streams needs the whole "
					    "trace, so it does not go with a live session");
	if (options->key_path &&
	    !scheme_key_load(&session->trace_set->options.key, options->key_path, error))
		return false;

	bool is_loaded = trace_set_load(session->trace_set, error);

	take_in_trace_set(session);
	if (!is_loaded) {
		/* Among several inputs, the error itself names the one that is at fault. */
		if (!options->inputs.more_paths)
			g_prefix_error(error, "%s: ", options->trace);
		return false;
	}
	raise_time_limit(session);
	stream_intersection_apply(session->trace_set);
	if (!symbols_load(session->symbols, error))
		return false;
	if (options->cache_directory && options->command != COMMAND_CHECK)
		use_cache(session);
	return true;
}

static bool is_pipe(const char *path)
{
	struct stat status;

	return g_str_equal(path, "-") || (!stat(path, &status) && S_ISFIFO(status.st_mode));
}

static bool reads_a_pipe(const struct trace_set_options *inputs)
{
	for (size_t i = 0; inputs->more_paths && inputs->more_paths[i]; i++)
		if (is_pipe(inputs->more_paths[i]))
			return true;
	return is_pipe(inputs->path);
}

/* A clock must be shifted before its packets are indexed, so a session of its own measures it. */
static bool sync_clocks(struct session *session, GError **error)
{
	struct trace_set_options *inputs = &session->trace_set->options;

	if (inputs->follow || reads_a_pipe(inputs))
		return error_invalid(error,
				     "-o sync reads the whole trace twice, so it does not go "
				     "with -o follow, a live session or a pipe");

	g_autoptr(scoped_session) probe = session_new(session->options);

	probe->trace_set->options.source.excluded_path = inputs->source.excluded_path;
	if (!load(probe, error) || !(session->synced = clock_offsets_find(probe->analyses, error)))
		return false;
	session->synced->table->table.index = session->index;
	session->shifts = g_array_copy(session->synced->shifts);
	g_array_prepend_vals(session->shifts, inputs->shifts, inputs->shift_count);
	inputs->shifts = (const void *)session->shifts->data;
	inputs->shift_count = session->shifts->len;

	g_auto(GStrv) doubts = g_strsplit(buffer_string(&session->synced->doubts), "\n", 0);

	for (char **line = doubts; *line && **line; line++)
		message_fail("warning: sync: %s", *line);
	return true;
}

bool session_load(struct session *session, GError **error)
{
	return (!session->options->syncs || sync_clocks(session, error)) && load(session, error);
}

uint64_t session_count_errors(const struct session *session, bool strict)
{
	return problems_count_errors(session->trace_set->problems, NULL, strict) +
	       problems_count_errors(session->index->problems, NULL, strict);
}

void session_put_problems(const struct session *session, bool strict, struct buffer *out)
{
	g_autoptr(scoped_problems) all = problems_new();

	problems_merge(all, session->trace_set->problems);
	problems_merge(all, session->index->problems);
	problems_print(all, strict, out);
}

bool session_scan(struct session *session)
{
	CANCELLATION_SCOPE(&session->closing);

	session_lock_enter(&session->lock, HOLD_SLOW);

	bool is_complete = index_complete(session->index);

	session_lock_leave(&session->lock, HOLD_SLOW);
	return is_complete;
}

bool session_refresh(struct session *session)
{
	CANCELLATION_SCOPE(&session->closing);

	if (!session_scan(session))
		return false;
	session_lock_begin_write(&session->lock);
	/* A job that renders ahead outlives the read that started it. */
	thread_pool_drain(session->pool);

	bool has_changed = trace_set_refresh(session->trace_set);

	take_in_trace_set(session);

	bool has_new_losses = live_inputs_have_new_losses(session->trace_set);

	/* Events that were held back, and lines of problems.txt, are as new as a new packet. */
	if ((raise_time_limit(session) || has_new_losses) && !has_changed) {
		session->trace_set->generation++;
		has_changed = true;
	}
	if (has_changed) {
		symbols_refresh(session->symbols);
		index_reopen(session->index);
	}
	session_lock_end_write(&session->lock);
	return has_changed && session_scan(session);
}

bool session_wait_for_relay(struct session *session)
{
	if (live_inputs_have_ended(session->trace_set))
		return false;
	while (!live_inputs_have_news(session->trace_set))
		g_usleep(LIVE_POLL_MILLISECONDS * G_TIME_SPAN_MILLISECOND);
	session_refresh(session);
	return true;
}

void session_cancel_all(struct session *session)
{
	cancellation_request(&session->closing);
}
