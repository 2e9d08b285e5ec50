#include "fs/tree/file_cache.h"

#include "core/trace/stream_file.h"

#define MAX_IDLE_FILES 512
#define MAX_IDLE_BYTES (24 * MIB)

struct file_cache {
	struct session *session;
	struct block_cache *blocks;
	pthread_mutex_t lock;
	struct lru_cache files; /* The keys are nodes. */
	/* Freeing a file waits for the thread pool, so evicted files wait here for the unlock. */
	GSList *evicted;
};

static void drop_events(struct cached_file *file)
{
	if (!file->events)
		return;
	block_cache_forget(file->cache->blocks, file->events);
	g_clear_pointer(&file->events, event_file_free);
}

static void free_file(void *data)
{
	struct cached_file *file = data;

	drop_events(file);
	g_bytes_unref(file->bytes);
	tree_node_unref(file->node);
	g_free(file);
}

static void note_eviction(struct lru_entry *entry, void *owner)
{
	struct file_cache *cache = owner;

	cache->evicted =
		g_slist_prepend(cache->evicted, CONTAINER_OF(entry, struct cached_file, entry));
}

static void unlock_and_free_evicted(struct file_cache *cache)
{
	GSList *evicted = g_steal_pointer(&cache->evicted);

	pthread_mutex_unlock(&cache->lock);
	g_slist_free_full(evicted, free_file);
}

struct file_cache *file_cache_new(struct session *session)
{
	struct file_cache *cache = g_new0(struct file_cache, 1);

	cache->session = session;
	cache->blocks = block_cache_new(session->pool);
	pthread_mutex_init(&cache->lock, NULL);
	lru_init(&cache->files, NULL, NULL, note_eviction, cache);
	return cache;
}

void file_cache_free(struct file_cache *cache)
{
	lru_clear(&cache->files);
	g_slist_free_full(cache->evicted, free_file);
	block_cache_free(cache->blocks);
	pthread_mutex_destroy(&cache->lock);
	g_free(cache);
}

static uint64_t present_version(const struct tree_node *node)
{
	const struct session *session = node->session;

	return 1 + session->trace_set->generation +
	       (node->type->shows_read_errors ? read_errors_count(session->read_errors) : 0);
}

static bool is_current(const struct cached_file *file)
{
	return file->version == present_version(file->node) ||
	       (file->is_snapshot && g_get_monotonic_time() < file->kept_until);
}

/* Whoever has a snapshot open goes on reading it as it was. */
bool cached_file_is_ready(const struct cached_file *file)
{
	return file->node->type->extent || is_current(file) || (file->is_snapshot && file->version);
}

static struct cached_file *find_file(const struct file_cache *cache, const struct tree_node *node)
{
	struct lru_entry *entry = lru_find(&cache->files, node);

	return entry ? CONTAINER_OF(entry, struct cached_file, entry) : NULL;
}

/* The caller holds the cache's lock. */
static uint64_t prepared_size(const struct cached_file *file)
{
	if (file->node->type->extent)
		return file->node->type->extent(file->node).size;
	return file->events ? event_file_size(file->events) : g_bytes_get_size(file->bytes);
}

uint64_t cached_file_size(struct cached_file *file)
{
	LOCK_SCOPE(&file->cache->lock);

	return prepared_size(file);
}

GBytes *cached_file_bytes(struct cached_file *file)
{
	LOCK_SCOPE(&file->cache->lock);

	return g_bytes_ref(file->bytes);
}

bool file_cache_known_size(struct file_cache *cache, const struct tree_node *node, uint64_t *size)
{
	if (node->type->extent) {
		*size = node->type->extent(node).size;
		return true;
	}
	if (node->type->known_size && node->type->known_size(node, size))
		return true;

	LOCK_SCOPE(&cache->lock);
	const struct cached_file *file = find_file(cache, node);

	if (!file || !is_current(file))
		return false;
	*size = prepared_size(file);
	return true;
}

static void remove_outdated(struct file_cache *cache, struct cached_file *file)
{
	file->is_outdated = true;
	if (file->entry.pins)
		lru_remove(&cache->files, &file->entry);
	else
		lru_evict(&cache->files, &file->entry);
}

struct cached_file *file_cache_get(struct file_cache *cache, struct tree_node *node)
{
	tree_node_ref(node);
	pthread_mutex_lock(&cache->lock);

	struct cached_file *file = find_file(cache, node);

	if (file && file->is_snapshot && file->version && !is_current(file))
		remove_outdated(cache, g_steal_pointer(&file));

	bool is_new = !file;

	if (is_new) {
		file = g_new0(struct cached_file, 1);
		file->node = node;
		file->cache = cache;
		file->is_snapshot = node->type->is_snapshot ||
				    (node->type->fill && !node->type->shows_read_errors);
		lru_insert(&cache->files, &file->entry, node, 0);
	} else {
		lru_pin(&cache->files, &file->entry);
	}
	unlock_and_free_evicted(cache);
	if (!is_new)
		tree_node_unref(node);
	return file;
}

struct cached_file *cached_file_ref(struct cached_file *file)
{
	LOCK_SCOPE(&file->cache->lock);

	lru_pin(&file->cache->files, &file->entry);
	return file;
}

static uint64_t memory_of(const struct cached_file *file)
{
	if (file->events)
		return event_file_memory(file->events);
	return file->bytes ? g_bytes_get_size(file->bytes) : 0;
}

void cached_file_unref(struct cached_file *file)
{
	struct file_cache *cache = file->cache;

	pthread_mutex_lock(&cache->lock);
	if (file->is_outdated) {
		if (!--file->entry.pins)
			note_eviction(&file->entry, cache);
	} else if (file->entry.pins > 1) {
		lru_unpin(&cache->files, &file->entry);
	} else {
		/* The newest file stays, however large it is, because an open follows a stat. */
		lru_set_cost(&cache->files, &file->entry, MIN(memory_of(file), MAX_IDLE_BYTES));
		lru_unpin(&cache->files, &file->entry);
		lru_trim(&cache->files, MAX_IDLE_FILES, MAX_IDLE_BYTES);
	}
	unlock_and_free_evicted(cache);
}

void cached_file_close(struct cached_file *file)
{
	if (file->events)
		block_cache_leave(file->cache->blocks, file->events);
	cached_file_unref(file);
}

bool cached_file_can_resume(const struct cached_file *file)
{
	return file->node->type->open_events && !file->is_snapshot && !file->has_stalled &&
	       file->node->session->trace_set->options.follow;
}

static bool measure_events(struct cached_file *file, GError **error)
{
	if (!file->events)
		file->events = file->node->type->open_events(file->node, error);
	if (!file->events) {
		file->has_stalled = true;
		return false;
	}
	if (!event_file_can_grow(file->events))
		file->is_snapshot = true;

	uint64_t size_before = event_file_size(file->events);
	bool is_measured = block_cache_measure(file->cache->blocks, file->events, error);

	file->has_stalled = !is_measured && event_file_size(file->events) == size_before;
	if (!is_measured && !file->version &&
	    !(cached_file_can_resume(file) && operation_is_cancelled()))
		drop_events(file);
	return is_measured;
}

static bool fill_bytes(struct cached_file *file, GError **error)
{
	GBytes *bytes = tree_node_fill(file->node, error);
	LOCK_SCOPE(&file->cache->lock);

	if (!bytes)
		return false;
	g_bytes_unref(file->bytes);
	file->bytes = bytes;
	return true;
}

bool cached_file_prepare(struct cached_file *file, GError **error)
{
	uint64_t version = present_version(file->node);

	if (cached_file_is_ready(file))
		return true;
	if (!(file->node->type->open_events ? measure_events(file, error)
					    : fill_bytes(file, error)))
		return false;
	file->version = version;
	return true;
}

static bool read_bytes(struct cached_file *file, struct read_request request)
{
	g_autoptr(GBytes) bytes = cached_file_bytes(file);
	char *data = (char *)g_bytes_get_data(bytes, NULL);

	request.size = read_request_size(request, g_bytes_get_size(bytes));
	request.receive(request.context,
			&(struct iovec){request.size ? data + request.offset : NULL, request.size},
			1);
	return true;
}

static bool read_extent(const struct tree_node *node, struct read_request request, GError **error)
{
	struct extent extent = node->type->extent(node);

	request.size = read_request_size(request, extent.size);

	g_autofree char *bytes = g_malloc(request.size);

	if (request.size && !stream_file_read(extent.file, extent.offset + request.offset, bytes,
					      request.size, error))
		return false;
	request.receive(request.context, &(struct iovec){bytes, request.size}, 1);
	return true;
}

bool cached_file_read(struct cached_file *file, struct read_ahead *read_ahead,
		      struct read_request request, GError **error)
{
	if (file->node->type->extent)
		return read_extent(file->node, request, error);
	if (!file->events)
		return read_bytes(file, request);
	return block_cache_read(file->cache->blocks, file->events, read_ahead, request, error);
}
