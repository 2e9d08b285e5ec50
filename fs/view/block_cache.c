#include "fs/view/block_cache.h"

#include "core/util/lru_cache.h"

#define MAX_BYTES (24 * MIB)
/* For the blocks that no reader has asked for yet, of all readers together. */
#define MAX_BYTES_AHEAD (MAX_BYTES / 2)
/* A sequential reader has up to this many blocks ahead of it, so that no thread runs dry. */
#define MAX_BLOCKS_AHEAD 16
/* For what the measuring of one file leaves in the cache. */
#define MAX_BYTES_KEPT (MAX_BYTES / 2)
/* A format reserves more room than it fills, and the buffer should not have to move for that. */
#define SPARE_BYTES (16 * KIB)

/* A block of one class is cheap to render if it is at most this size. */
#define CHEAP_BYTES (4 * KIB)

/* Large buffers are used again, because a fresh one costs a fault for each page. */
#define LARGE_BYTES (128 * KIB)
#define MAX_UNUSED 3
/* The kernel sends several requests of one reader at once, which arrive up to this far apart. */
#define REORDER_BYTES MIB

struct block_key {
	const struct event_file *file;
	size_t block;
};

/* A rendering is one block of one file, which is in memory or on its way there. */
struct rendering {
	struct job job;
	struct block_key key;
	size_t size;
	/* The job sets these two, and they may be read once it has ended. */
	struct buffer bytes;
	GError *error;

	bool is_ahead; /* No reader has asked for it yet. */
	struct lru_entry entry;
	GList file_link;
};

struct block_cache {
	struct thread_pool *pool;
	pthread_mutex_t lock;
	struct lru_cache renderings;
	GHashTable *by_file; /* from a file to a GQueue of its renderings */
	uint64_t bytes_ahead;
	struct buffer unused[MAX_UNUSED];
	size_t unused_count;
};

static guint hash_key(const void *data)
{
	const struct block_key *key = data;

	return g_direct_hash(key->file) + key->block;
}

static gboolean keys_are_equal(const void *first, const void *second)
{
	const struct block_key *a = first, *b = second;

	return a->file == b->file && a->block == b->block;
}

static void stop_being_ahead(struct block_cache *cache, struct rendering *rendering)
{
	cache->bytes_ahead -= rendering->is_ahead ? rendering->size : 0;
	rendering->is_ahead = false;
}

static void free_rendering(struct rendering *rendering)
{
	buffer_clear(&rendering->bytes);
	g_clear_error(&rendering->error);
	g_free(rendering);
}

/* Only a rendering whose job has ended is ever evicted. */
static void evict(struct lru_entry *entry, void *owner)
{
	struct block_cache *cache = owner;
	struct rendering *rendering = CONTAINER_OF(entry, struct rendering, entry);

	stop_being_ahead(cache, rendering);
	g_queue_unlink(g_hash_table_lookup(cache->by_file, rendering->key.file),
		       &rendering->file_link);
	if (rendering->bytes.capacity >= LARGE_BYTES && rendering->size < MAX_BYTES_AHEAD / 2 &&
	    cache->unused_count < MAX_UNUSED) {
		cache->unused[cache->unused_count++] = rendering->bytes;
		rendering->bytes = (struct buffer){0};
	}
	free_rendering(rendering);
}

struct block_cache *block_cache_new(struct thread_pool *pool)
{
	struct block_cache *cache = g_new0(struct block_cache, 1);

	cache->pool = pool;
	lru_init(&cache->renderings, hash_key, keys_are_equal, evict, cache);
	cache->by_file = g_hash_table_new(NULL, NULL);
	pthread_mutex_init(&cache->lock, NULL);
	return cache;
}

void block_cache_free(struct block_cache *cache)
{
	lru_clear(&cache->renderings);
	while (cache->unused_count)
		buffer_clear(&cache->unused[--cache->unused_count]);
	g_hash_table_unref(cache->by_file);
	pthread_mutex_destroy(&cache->lock);
	g_free(cache);
}

/* Takes the renderings of a file out of the cache, and returns them or NULL. */
static GQueue *remove_file(struct block_cache *cache, const struct event_file *file)
{
	LOCK_SCOPE(&cache->lock);
	GQueue *renderings = g_hash_table_lookup(cache->by_file, file);

	g_hash_table_remove(cache->by_file, file);
	for (GList *link = renderings ? renderings->head : NULL; link; link = link->next) {
		struct rendering *rendering = link->data;

		stop_being_ahead(cache, rendering);
		lru_remove(&cache->renderings, &rendering->entry);
	}
	return renderings;
}

void block_cache_forget(struct block_cache *cache, const struct event_file *file)
{
	g_autofree GQueue *renderings = remove_file(cache, file);

	for (GList *link; renderings && (link = g_queue_pop_tail_link(renderings));) {
		struct rendering *rendering = link->data;

		thread_pool_cancel(cache->pool, &rendering->job);
		free_rendering(rendering);
	}
}

void block_cache_leave(struct block_cache *cache, const struct event_file *file)
{
	LOCK_SCOPE(&cache->lock);
	const GQueue *renderings = g_hash_table_lookup(cache->by_file, file);

	for (GList *link = renderings ? renderings->head : NULL; link; link = link->next)
		stop_being_ahead(cache, link->data);
}

static struct rendering *find(const struct block_cache *cache, const struct event_file *file,
			      size_t block)
{
	struct lru_entry *entry = lru_find(&cache->renderings, &(struct block_key){file, block});

	return entry ? CONTAINER_OF(entry, struct rendering, entry) : NULL;
}

static void evict_if_unused(struct block_cache *cache, struct rendering *rendering)
{
	if (!rendering->entry.pins && thread_pool_is_idle(cache->pool, &rendering->job))
		lru_evict(&cache->renderings, &rendering->entry);
}

static void make_room(struct block_cache *cache, uint64_t cost)
{
	for (GList *link = cache->renderings.idle.head, *next;
	     link && cache->renderings.cost + cost > MAX_BYTES; link = next) {
		next = link->next;
		evict_if_unused(cache, CONTAINER_OF(link, struct rendering, entry.idle_link));
	}
}

static struct buffer take_unused(struct block_cache *cache, size_t size)
{
	if (size < LARGE_BYTES || !cache->unused_count)
		return (struct buffer){0};

	struct buffer buffer = cache->unused[--cache->unused_count];

	if (buffer.capacity > 2 * size)
		buffer_clear(&buffer);
	buffer.length = 0;
	return buffer;
}

static void render(struct job *job)
{
	struct rendering *rendering = CONTAINER_OF(job, struct rendering, job);
	struct buffer *bytes = &rendering->bytes;

	buffer_reserve(bytes, rendering->size + SPARE_BYTES);
	event_file_render_block(rendering->key.file, rendering->key.block, bytes,
				&rendering->error);
	/* The spare room of many small blocks would outweigh the blocks. */
	if (bytes->capacity < LARGE_BYTES) {
		bytes->capacity = bytes->length;
		bytes->data = g_realloc(bytes->data, bytes->capacity + SLACK_BYTES);
	}
}

/* Adds a rendering that has one pin and no bytes yet. */
static struct rendering *add(struct block_cache *cache, const struct event_file *file, size_t block)
{
	struct rendering *rendering = g_new(struct rendering, 1);
	GQueue *of_file = g_hash_table_lookup(cache->by_file, file);
	size_t size = event_file_block_size(file, block), cost = size + 2 * sizeof(*rendering);

	make_room(cache, cost);
	*rendering = (struct rendering){
		.job.run = render, .key = {file, block}, .size = size, .file_link.data = rendering};
	lru_insert(&cache->renderings, &rendering->entry, &rendering->key, cost);
	if (!of_file) {
		of_file = g_new0(GQueue, 1);
		g_hash_table_insert(cache->by_file, (void *)file, of_file);
	}
	g_queue_push_tail_link(of_file, &rendering->file_link);
	return rendering;
}

static struct rendering *start(struct block_cache *cache, const struct event_file *file,
			       size_t block)
{
	struct rendering *rendering = add(cache, file, block);

	rendering->bytes = take_unused(cache, rendering->size);
	thread_pool_submit(cache->pool, &rendering->job);
	return rendering;
}

static void keep(void *context, const struct event_file *file, size_t block, struct buffer bytes)
{
	struct block_cache *cache = context;
	LOCK_SCOPE(&cache->lock);
	struct rendering *rendering = add(cache, file, block);

	rendering->bytes = bytes;
	lru_unpin(&cache->renderings, &rendering->entry);
}

bool block_cache_measure(struct block_cache *cache, struct event_file *file, GError **error)
{
	/* A file that has no size yet may be measured from its start again. */
	if (!file->is_complete && !event_file_can_grow(file))
		block_cache_forget(cache, file);

	struct block_keeper keeper = {keep, cache, MAX_BYTES_KEPT};

	return event_file_measure(file, &keeper, error);
}

static void note_read(struct read_ahead *reader, const struct event_file *file, uint64_t start,
		      uint64_t end)
{
	bool goes_back = start < reader->start;
	uint64_t distance = goes_back ? reader->start - MIN(end, reader->start)
				      : start - MIN(start, reader->end);
	int direction = goes_back ? -1 : 1;
	size_t block = event_file_block_at(file, goes_back ? start : end - 1);

	if (distance > REORDER_BYTES)
		reader->streak = 0;
	else if (direction * reader->streak < 0)
		return;
	else if (block != reader->block && ABS(reader->streak) < INT16_MAX)
		reader->streak += direction;
	*reader = (struct read_ahead){start, end, block, reader->streak};
}

/* The kernel caches what a reader has passed. Those buffers are best used again while warm. */
static void evict_passed(struct block_cache *cache, const struct event_file *file,
			 const struct read_ahead *reader)
{
	if (ABS(reader->streak) < 2)
		return;

	bool goes_back = reader->streak < 0;
	size_t block = event_file_block_at(
		file, goes_back ? reader->end + REORDER_BYTES
				: reader->start - MIN(reader->start, REORDER_BYTES));

	for (struct rendering *passed;
	     (passed = find(cache, file, goes_back ? ++block : --block)) && !passed->is_ahead;)
		evict_if_unused(cache, passed);
}

/* Handing a few events of one class to another thread costs more than rendering them. */
static bool is_cheap(const struct event_file *file, size_t block)
{
	return event_file_block_size(file, block) <= CHEAP_BYTES && file->spec.name != NO_INDEX &&
	       file->spec.format->is_sized_by_scan && !file->spec.selection->parent;
}

/* Starts on up to `count` blocks after `block`, or before it if the count is negative. */
static void render_ahead(struct block_cache *cache, const struct event_file *file, size_t block,
			 ptrdiff_t count)
{
	for (size_t left = MIN(ABS(count), MAX_BLOCKS_AHEAD); left; left--) {
		block = count < 0 ? block - 1 : block + 1;
		if (block >= event_file_block_count(file))
			return;
		if (is_cheap(file, block) || find(cache, file, block))
			continue;
		if (cache->bytes_ahead + event_file_block_size(file, block) > MAX_BYTES_AHEAD)
			return;

		struct rendering *rendering = start(cache, file, block);

		rendering->is_ahead = true;
		cache->bytes_ahead += rendering->size;
		lru_unpin(&cache->renderings, &rendering->entry);
	}
}

/* Notes a read, and returns the reader's streak. */
static int begin_read(struct block_cache *cache, const struct event_file *file,
		      struct read_ahead *reader, uint64_t start, uint64_t end)
{
	LOCK_SCOPE(&cache->lock);

	note_read(reader, file, start, end);
	evict_passed(cache, file, reader);
	return reader->streak;
}

/* Renders a block on this thread, and keeps it out of the cache. */
static struct rendering *render_uncached(const struct event_file *file, size_t block)
{
	struct rendering *rendering = g_new(struct rendering, 1);

	*rendering = (struct rendering){.key = {file, block},
					.size = event_file_block_size(file, block)};
	render(&rendering->job);
	return rendering;
}

/* Waits for a block and pins it. Meanwhile it starts on `ahead` more, as render_ahead() does. */
static struct rendering *take_block(struct block_cache *cache, const struct event_file *file,
				    size_t block, ptrdiff_t ahead)
{
	if (is_cheap(file, block))
		return render_uncached(file, block);
	pthread_mutex_lock(&cache->lock);

	struct rendering *rendering = find(cache, file, block);

	if (rendering)
		lru_pin(&cache->renderings, &rendering->entry);
	else
		rendering = start(cache, file, block);
	stop_being_ahead(cache, rendering);
	render_ahead(cache, file, block, ahead);
	pthread_mutex_unlock(&cache->lock);
	thread_pool_wait(cache->pool, &rendering->job);
	return rendering;
}

static void release_block(struct block_cache *cache, struct rendering *rendering)
{
	if (!rendering->job.run) {
		free_rendering(rendering);
		return;
	}

	LOCK_SCOPE(&cache->lock);

	lru_unpin(&cache->renderings, &rendering->entry);
	/* A read that failed may work the next time. */
	if (rendering->error)
		evict_if_unused(cache, rendering);
}

/* The first and the last block are sent from where they lie. Those between them are copied. */
bool block_cache_read(struct block_cache *cache, const struct event_file *file,
		      struct read_ahead *read_ahead, struct read_request request, GError **error)
{
	uint64_t offset = request.offset;
	size_t size = read_request_size(request, event_file_size(file));

	if (!size) {
		request.receive(request.context, &(struct iovec){0}, 1);
		return true;
	}

	size_t first = event_file_block_at(file, offset);
	size_t last = event_file_block_at(file, offset + size - 1);
	g_auto(scoped_buffer) between = {0};
	ptrdiff_t beyond =
		2 * (ptrdiff_t)begin_read(cache, file, read_ahead, offset, offset + size);
	/* The blocks up to this one are rendered in parallel with those that are waited for. */
	size_t horizon = last + MAX(beyond, 0);
	struct rendering *head =
		take_block(cache, file, first, beyond < 0 ? beyond : (ptrdiff_t)(horizon - first));
	struct rendering *tail = head;

	for (size_t block = first + 1; block <= last && !tail->error; block++) {
		if (tail != head) {
			buffer_append(&between, tail->bytes.data, tail->size);
			release_block(cache, tail);
		}
		tail = take_block(cache, file, block, (ptrdiff_t)(horizon - block));
	}

	bool is_read = !tail->error;

	if (is_read) {
		size_t from = offset - event_file_block_start(file, first);
		size_t head_size = MIN(head->size - from, size);
		struct iovec parts[] = {{head->bytes.data + from, head_size},
					{between.data, between.length},
					{tail->bytes.data, size - head_size - between.length}};

		request.receive(request.context, parts, G_N_ELEMENTS(parts));
	} else {
		g_propagate_error(error, g_error_copy(tail->error));
	}
	if (tail != head)
		release_block(cache, tail);
	release_block(cache, head);
	return is_read;
}
