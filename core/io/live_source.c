#include "core/io/live_source.h"

#include <errno.h>

#include "core/io/file_tree.h"
#include "core/io/live_url.h"
#include "core/util/timer_thread.h"

/* The relay never tells of news, so a round starts this long after one that found nothing. */
#define POLL_MILLISECONDS 50
/* Opening a session receives what the relay has stored, for at most this long. */
#define MAX_CATCH_UP_SECONDS 5

/* An extent is a run of a file's bytes in the spool. It starts where the one before it ends. */
struct spool_extent {
	uint64_t file_end, spool_end;
};

struct live_file {
	GArray *extents;
	struct timespec modified;
};

struct live_source {
	struct source source;
	struct live_url url;
	struct spool *spool;
	struct relay_client *client;
	struct live_receiver *receiver;
	struct timer_thread *thread;
	struct live_round receiving; /* Only the thread uses this. */

	pthread_mutex_t lock;
	struct live_round received;
	GError *failure;
	bool has_news;

	struct file_tree tree;
	GPtrArray *files;
	GArray *watermarks;
	bool has_new_losses, may_lack_events, has_ended;
	dev_t device;
};

static struct live_source *live_of(const struct source *source)
{
	return CONTAINER_OF(source, struct live_source, source);
}

static void copy_array(GArray *to, const GArray *from)
{
	g_array_append_vals(g_array_set_size(to, 0), from->data, from->len);
}

static bool arrays_equal(GArray *a, const GArray *b)
{
	return a->len == b->len &&
	       (!a->len || !memcmp(a->data, b->data, (size_t)a->len * g_array_get_element_size(a)));
}

/* Returns the milliseconds until the next round. */
static int receive(void *data)
{
	struct live_source *live = data;
	struct live_round *round = &live->receiving, *received = &live->received;
	GError *failure = NULL;

	live_receiver_run_round(live->receiver, round, &failure);

	LOCK_SCOPE(&live->lock);

	live->failure = failure;
	received->has_ended = round->has_ended || failure;
	live->has_news |= round->pieces->len || received->has_ended ||
			  !arrays_equal(round->watermarks, received->watermarks);
	g_array_append_vals(received->pieces, round->pieces->data, round->pieces->len);
	g_array_set_size(round->pieces, 0);
	copy_array(received->watermarks, round->watermarks);
	if (received->has_ended)
		return SLEEP_FOREVER;
	return round->has_more ? 0 : POLL_MILLISECONDS;
}

static void free_file(void *data)
{
	struct live_file *file = data;

	g_array_unref(file->extents);
	g_free(file);
}

static void free_live(struct source *source)
{
	struct live_source *live = live_of(source);

	if (live->client)
		relay_client_cancel(live->client);
	timer_thread_stop(live->thread);
	g_clear_pointer(&live->receiver, live_receiver_free);
	g_clear_pointer(&live->client, relay_client_free);
	g_clear_pointer(&live->spool, spool_free);
	live_url_clear(&live->url);
	live_round_clear(&live->receiving);
	live_round_clear(&live->received);
	g_clear_error(&live->failure);
	pthread_mutex_destroy(&live->lock);
	file_tree_clear(&live->tree);
	g_ptr_array_unref(live->files);
	g_array_unref(live->watermarks);
	g_free(live);
}

static bool connect_to_session(struct live_source *live, const char *location,
			       const struct source_options *options, GError **error)
{
	if (!live_url_parse(&live->url, location, error))
		return false;
	if (!live->url.session)
		return error_invalid(error, "the URL names no session; `ctffs ls %s` lists them",
				     live->url.relay);
	live->spool = spool_new_plain(options->spool_directory, error);
	if (live->spool)
		live->client =
			relay_client_connect(live->url.address, RELAY_TIMEOUT_SECONDS, error);
	if (!live->client)
		return false;
	live->receiver =
		live_receiver_new(live->client, live->spool, live->url.host, live->url.session);
	return true;
}

/* The first round attaches to the session, so its failure is a failure to open. */
static bool start_receiving(struct live_source *live, GError **error)
{
	int64_t deadline = g_get_monotonic_time() + MAX_CATCH_UP_SECONDS * G_TIME_SPAN_SECOND;
	int sleep = receive(live);

	if (g_error_matches(live->failure, CTFFS_ERROR, ERROR_NOT_FOUND))
		return error_invalid(error, "%s; `ctffs ls %s` lists those that it has",
				     live->failure->message, live->url.relay);
	if (live->failure) {
		g_propagate_error(error, g_steal_pointer(&live->failure));
		return false;
	}
	while (!sleep && g_get_monotonic_time() < deadline)
		sleep = receive(live);
	if (sleep == SLEEP_FOREVER)
		return true;
	live->thread = timer_thread_start(receive, live, sleep, -1);
	return live->thread ||
	       error_set(error, ERROR_IO, "cannot start a thread: %s", g_strerror(errno));
}

static struct source *open_live(const char *location, const struct source_options *options,
				GError **error)
{
	struct live_source *live = g_new0(struct live_source, 1);

	live_round_init(&live->receiving);
	live_round_init(&live->received);
	pthread_mutex_init(&live->lock, NULL);
	file_tree_init(&live->tree);
	live->files = g_ptr_array_new_with_free_func(free_file);
	live->watermarks = g_array_new(false, false, sizeof(struct live_watermark));
	live->device = source_new_device();
	if (connect_to_session(live, location, options, error) && start_receiving(live, error))
		return &live->source;
	free_live(&live->source);
	return NULL;
}

static uint64_t size_of(const struct live_file *file)
{
	const GArray *extents = file->extents;

	return extents->len ? g_array_index(extents, struct spool_extent, extents->len - 1).file_end
			    : 0;
}

/* Returns NULL if the path is that of a directory, which only a faulty relay brings about. */
static struct live_file *find_or_add_file(struct live_source *live, const char *path)
{
	const struct file_node *node = file_tree_find(&live->tree, path);

	if (node)
		return node->type == FILE_NODE_FILE ? node->member : NULL;

	struct live_file *file = g_new0(struct live_file, 1);

	file->extents = g_array_new(false, false, sizeof(struct spool_extent));
	g_ptr_array_add(live->files, file);
	return file_tree_add_file(&live->tree, path, file) ? file : NULL;
}

static void report_loss(const struct live_piece *piece, uint64_t offset, struct problems *problems,
			const char *prefix)
{
	g_autofree char *name = g_build_filename(prefix, piece->path, NULL);

	problems_add(problems, piece->is_only_possible ? PROBLEM_MISSING : PROBLEM_MISSING_STREAM,
		     name, offset, "%s",
		     piece->loss ? piece->loss : "the relay gives a directory the same name");
}

static void show_piece(struct live_source *live, const struct live_piece *piece,
		       struct problems *problems, const char *prefix)
{
	if (piece->is_only_possible) {
		live->may_lack_events = true;
		report_loss(piece, 0, problems, prefix);
		return;
	}

	struct live_file *file = find_or_add_file(live, piece->path);

	if (!file || piece->loss) {
		report_loss(piece, file ? size_of(file) : 0, problems, prefix);
		return;
	}

	struct spool_extent extent = {size_of(file) + piece->size,
				      piece->spool_offset + piece->size};

	g_array_append_val(file->extents, extent);
	clock_gettime(CLOCK_REALTIME, &file->modified);
}

static void refresh_live(struct source *source, struct problems *problems, const char *prefix)
{
	struct live_source *live = live_of(source);
	g_autoptr(GArray) pieces = g_array_new(false, false, sizeof(struct live_piece));

	pthread_mutex_lock(&live->lock);

	g_autoptr(GError) failure = g_steal_pointer(&live->failure);

	copy_array(pieces, live->received.pieces);
	g_array_set_size(live->received.pieces, 0);
	copy_array(live->watermarks, live->received.watermarks);
	live->has_ended = live->received.has_ended;
	live->has_news = false;
	pthread_mutex_unlock(&live->lock);

	live->has_new_losses = failure;
	for (size_t i = 0; i < pieces->len; i++) {
		const struct live_piece *piece = &g_array_index(pieces, struct live_piece, i);

		live->has_new_losses |= piece->loss != NULL;
		show_piece(live, piece, problems, prefix);
	}
	if (failure)
		problems_add(problems, PROBLEM_MISSING_STREAM, source->location, 0,
			     "the rest of the session is missing: %s", failure->message);
}

static struct stat state_of(const struct live_source *live, const struct file_node *node)
{
	struct stat state = {
		.st_mode = S_IFDIR, .st_dev = live->device, .st_ino = node->number + 1};

	if (node->type == FILE_NODE_FILE) {
		const struct live_file *file = node->member;

		state.st_mode = S_IFREG;
		state.st_size = (off_t)size_of(file);
		state.st_mtim = state.st_ctim = file->modified;
	}
	return state;
}

static const struct file_node *find_node(const struct source *source, const char *name,
					 GError **error)
{
	const struct file_node *node = file_tree_find(&live_of(source)->tree, name);

	if (!node)
		error_set(error, ERROR_IO, "%s", g_strerror(ENOENT));
	return node;
}

static bool list_live(struct source *source, const char *name, GPtrArray *entries, GError **error)
{
	const struct file_node *directory = find_node(source, name, error);

	for (const struct file_node *node = directory ? directory->first_child : NULL; node;
	     node = node->next_sibling) {
		struct source_entry *entry = source_entry_new(node->name);

		entry->state = state_of(live_of(source), node);
		g_ptr_array_add(entries, entry);
	}
	return directory;
}

static bool stat_live(struct source *source, const char *name, struct stat *state, GError **error)
{
	const struct file_node *node = find_node(source, name, error);

	if (node)
		*state = state_of(live_of(source), node);
	return node;
}

/* Returns the extent that holds a byte of the file. */
static const struct spool_extent *extent_at(const struct live_file *file, uint64_t offset)
{
	const struct spool_extent *extents = (const void *)file->extents->data;
	size_t low = 0, high = file->extents->len - 1;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (extents[middle].file_end <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return &extents[low];
}

static ssize_t read_live(const struct source_file *opened, uint64_t offset, void *data, size_t size,
			 GError **error)
{
	const struct file_node *node = find_node(opened->source, opened->name, error);

	if (!node)
		return -1;
	if (node->type != FILE_NODE_FILE || offset >= size_of(node->member))
		return 0;

	const struct spool_extent *extent = extent_at(node->member, offset);
	uint64_t left = extent->file_end - offset;

	return source_read_descriptor(live_of(opened->source)->spool->descriptor,
				      extent->spool_end - left, data, MIN(size, left), error);
}

const struct source_type live_source_type = {
	.accepts = live_url_has_scheme,
	.open = open_live,
	.free = free_live,
	.refresh = refresh_live,
	.list = list_live,
	.stat = stat_live,
	.read = read_live,
};

bool live_source_has_news(struct source *source)
{
	struct live_source *live = live_of(source);
	LOCK_SCOPE(&live->lock);

	return live->has_news;
}

const GArray *live_source_watermarks(const struct source *source)
{
	return live_of(source)->watermarks;
}

bool live_source_has_new_losses(const struct source *source)
{
	return live_of(source)->has_new_losses;
}

bool live_source_may_lack_events(const struct source *source)
{
	return live_of(source)->may_lack_events;
}

bool live_source_has_ended(const struct source *source)
{
	return live_of(source)->has_ended;
}
