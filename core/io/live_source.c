#include "core/io/live_source.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "core/io/file_tree.h"
#include "core/io/live_url.h"
#include "core/util/search.h"
#include "core/util/timer_thread.h"

/* The relay never tells of news, so a round starts this long after one that found nothing. */
#define POLL_MILLISECONDS 50
/* Opening a session receives what the relay has stored, for at most this long. */
#define MAX_CATCH_UP_SECONDS 5
/* The pauses between tries to connect again double, up to this. */
#define MAX_RECONNECT_MILLISECONDS 1000
/* After this long without a relay, the events that were held back for it are shown. */
#define MAX_OUTAGE_SECONDS 30

/* An extent is a run of a file's bytes in the spool. It starts where the one before it ends. */
struct spool_extent {
	uint64_t file_end, spool_end; /* `file_end` comes first, for search.h. */
};

struct live_file {
	GArray *extents;
	struct timespec modified;
};

struct live_source {
	struct source source;
	struct live_url url;
	struct spool *spool;
	char *location;
	bool never_gives_up;
	int cancel_descriptor;
	struct timer_thread *thread;

	/* Only the thread uses these. */
	struct relay_client *client; /* NULL while there is no connection */
	struct live_receiver *receiver;
	struct live_round receiving;
	int64_t lost_at; /* a time of g_get_monotonic_time(), or 0 while all is well */
	unsigned outages;

	pthread_mutex_t lock;
	struct live_round received;
	struct problems *outage_problems; /* It is NULL unless there are some to show. */
	bool has_news, may_have_missed_processes;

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

static bool run_round(struct live_source *live, GError **error)
{
	if (!live->client) {
		live->client = relay_client_connect(live->url.address, RELAY_TIMEOUT_SECONDS,
						    live->cancel_descriptor, error);
		if (!live->client)
			return false;
		live_receiver_connect(live->receiver, live->client);
	}
	if (live_receiver_run_round(live->receiver, &live->receiving, error))
		return true;
	g_clear_pointer(&live->client, relay_client_free);
	return false;
}

/* Hands a round over to the next refresh, and returns the milliseconds until the next round. */
static int publish_round(struct live_source *live)
{
	struct live_round *round = &live->receiving, *received = &live->received;
	LOCK_SCOPE(&live->lock);

	received->has_ended = round->has_ended;
	live->has_news |= round->pieces->len || received->has_ended ||
			  !arrays_equal(round->watermarks, received->watermarks);
	g_array_append_vals(received->pieces, round->pieces->data, round->pieces->len);
	g_array_set_size(round->pieces, 0);
	copy_array(received->watermarks, round->watermarks);
	if (received->has_ended)
		return SLEEP_FOREVER;
	if (!live->client)
		return (int)CLAMP((g_get_monotonic_time() - live->lost_at) /
					  G_TIME_SPAN_MILLISECOND,
				  POLL_MILLISECONDS, MAX_RECONNECT_MILLISECONDS);
	return round->has_more ? 0 : POLL_MILLISECONDS;
}

/* The place of the problem is the number of the outage. */
static void report(struct live_source *live, enum problem_kind kind, const char *what,
		   const char *detail)
{
	LOCK_SCOPE(&live->lock);

	if (!live->outage_problems)
		live->outage_problems = problems_new();
	problems_add(live->outage_problems, kind, live->location, live->outages, "%s: %s", what,
		     detail);
	live->has_news = true;
}

static void note_failure(struct live_source *live, const GError *error)
{
	bool is_temporary = error->code == ERROR_IO;
	int64_t now = g_get_monotonic_time();

	if (is_temporary && !live->lost_at) {
		live->lost_at = now;
		live->outages++;
		report(live, PROBLEM_MISSING, "the connection was lost, and is being made again",
		       error->message);
	}

	bool is_overdue = now - live->lost_at >= MAX_OUTAGE_SECONDS * G_TIME_SPAN_SECOND;

	if (!is_temporary || (is_overdue && !live->never_gives_up)) {
		report(live, PROBLEM_MISSING_STREAM, "the rest of the session is missing",
		       error->message);
		live->receiving.has_ended = true;
	} else if (is_overdue) {
		g_array_set_size(live->receiving.watermarks, 0);
	}
}

/* Only progress ends an outage, so that a relay which always fails halfway is given up. */
static void note_success(struct live_source *live)
{
	if (!live->lost_at || (live->receiving.has_more && !live->receiving.pieces->len))
		return;

	bool may_miss = live_receiver_may_miss_processes(live->receiver);
	g_autofree char *what = g_strdup_printf("the connection was made again after %.1f s",
						(double)(g_get_monotonic_time() - live->lost_at) /
							G_TIME_SPAN_SECOND);

	report(live, PROBLEM_DOUBT, what,
	       may_miss ? "a process with buffers of its own is missing if it ended meanwhile"
			: "whatever the relay no longer had is reported for its stream");
	live->lost_at = 0;

	LOCK_SCOPE(&live->lock);

	live->may_have_missed_processes |= may_miss;
}

static int receive(void *data)
{
	struct live_source *live = data;
	g_autoptr(GError) error = NULL;

	if (run_round(live, &error))
		note_success(live);
	else
		note_failure(live, error);
	return publish_round(live);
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

	eventfd_write(live->cancel_descriptor, 1);
	timer_thread_stop(live->thread);
	close(live->cancel_descriptor);
	g_clear_pointer(&live->receiver, live_receiver_free);
	g_clear_pointer(&live->client, relay_client_free);
	spool_free(live->spool);
	live_url_clear(&live->url);
	live_round_clear(&live->receiving);
	live_round_clear(&live->received);
	problems_free(live->outage_problems);
	g_free(live->location);
	pthread_mutex_destroy(&live->lock);
	file_tree_clear(&live->tree);
	g_ptr_array_unref(live->files);
	g_array_unref(live->watermarks);
	g_free(live);
}

static bool prepare_receiver(struct live_source *live, const char *location,
			     const struct source_options *options, GError **error)
{
	if (!live_url_parse(&live->url, location, error))
		return false;
	if (!live->url.session)
		return error_invalid(error, "the URL names no session; `ctffs ls %s` lists them",
				     live->url.relay);
	live->spool = spool_new_plain(options->spool_directory, error);
	if (!live->spool)
		return false;
	live->receiver = live_receiver_new(live->spool, live->url.host, live->url.session);
	return true;
}

/* The first round attaches to the session, so its failure is a failure to open. */
static bool start_receiving(struct live_source *live, GError **error)
{
	int64_t deadline = g_get_monotonic_time() + MAX_CATCH_UP_SECONDS * G_TIME_SPAN_SECOND;
	g_autoptr(GError) failure = NULL;

	if (!run_round(live, &failure)) {
		if (failure->code == ERROR_NOT_FOUND)
			return error_invalid(error, "%s; `ctffs ls %s` lists those that it has",
					     failure->message, live->url.relay);
		g_propagate_error(error, g_steal_pointer(&failure));
		return false;
	}

	int sleep = publish_round(live);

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
	live->location = g_strdup(location);
	live->never_gives_up = options->never_gives_up;
	live->cancel_descriptor = eventfd(0, EFD_CLOEXEC);
	if (prepare_receiver(live, location, options, error) && start_receiving(live, error))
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

	g_autoptr(scoped_problems) outage_problems = g_steal_pointer(&live->outage_problems);

	copy_array(pieces, live->received.pieces);
	g_array_set_size(live->received.pieces, 0);
	copy_array(live->watermarks, live->received.watermarks);
	live->has_ended = live->received.has_ended;
	live->may_lack_events |= live->may_have_missed_processes;
	live->has_news = false;
	pthread_mutex_unlock(&live->lock);

	live->has_new_losses = outage_problems;
	for (size_t i = 0; i < pieces->len; i++) {
		const struct live_piece *piece = &g_array_index(pieces, struct live_piece, i);

		live->has_new_losses |= piece->loss != NULL;
		show_piece(live, piece, problems, prefix);
	}
	if (outage_problems)
		problems_merge(problems, outage_problems);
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

static bool list_live(struct source *source, const char *name, GPtrArray *entries, GError **error)
{
	const struct file_node *directory = file_tree_require(&live_of(source)->tree, name, error);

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
	const struct file_node *node = file_tree_require(&live_of(source)->tree, name, error);

	if (node)
		*state = state_of(live_of(source), node);
	return node;
}

static ssize_t read_live(const struct source_file *opened, uint64_t offset, void *data, size_t size,
			 GError **error)
{
	const struct file_node *node =
		file_tree_require(&live_of(opened->source)->tree, opened->name, error);

	if (!node)
		return -1;
	if (node->type != FILE_NODE_FILE || offset >= size_of(node->member))
		return 0;

	const GArray *extents = ((const struct live_file *)node->member)->extents;
	size_t passed = count_keys_up_to(extents, sizeof(struct spool_extent), offset);
	const struct spool_extent *extent = &g_array_index(extents, struct spool_extent, passed);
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
