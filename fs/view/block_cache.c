#include "fs/view/block_cache.h"

#define MOST_BYTES (32 * MIB)
#define MOST_RENDERINGS 256
/* Pieces that nobody has asked for yet, of all readers together. */
#define MOST_BYTES_AHEAD (MOST_BYTES / 2)
/* A renderer asks for more room than it fills, and the buffer should not have to move for that. */
#define SPARE_BYTES (16 * KIB)

/* Large buffers are used again: fresh ones cost a fault for each page. */
#define LARGE_BYTES (128 * KIB)
#define MOST_UNUSED 3

struct piece_cache {
	struct pool *pool;
	pthread_mutex_t lock;
	GHashTable *renderings;
	GQueue by_age;
	uint64_t bytes, bytes_ahead;
	struct buffer unused[MOST_UNUSED];
	size_t unused_count;
};

static guint hash_rendering(const void *key)
{
	const struct rendering *rendering = key;

	return g_direct_hash(rendering->view) + rendering->piece;
}

static gboolean same_rendering(const void *first, const void *second)
{
	const struct rendering *a = first, *b = second;

	return a->view == b->view && a->piece == b->piece;
}

struct piece_cache *piece_cache_new(struct pool *pool)
{
	struct piece_cache *cache = g_new0(struct piece_cache, 1);

	cache->pool = pool;
	cache->renderings = g_hash_table_new(hash_rendering, same_rendering);
	pthread_mutex_init(&cache->lock, NULL);
	return cache;
}

void piece_cache_free(struct piece_cache *cache)
{
	while (cache->unused_count)
		buffer_clear(&cache->unused[--cache->unused_count]);
	g_hash_table_unref(cache->renderings);
	pthread_mutex_destroy(&cache->lock);
	g_free(cache);
}

static void stop_being_ahead(struct piece_cache *cache, struct rendering *rendering)
{
	cache->bytes_ahead -= rendering->is_ahead ? rendering->size : 0;
	rendering->is_ahead = false;
}

static void drop(struct piece_cache *cache, struct rendering *rendering)
{
	pool_cancel(cache->pool, &rendering->job);
	stop_being_ahead(cache, rendering);
	cache->bytes -= rendering->size;
	g_hash_table_remove(cache->renderings, rendering);
	g_queue_unlink(&cache->by_age, &rendering->link);
	if (rendering->bytes.capacity >= LARGE_BYTES && rendering->size <= MOST_BYTES_AHEAD &&
	    cache->unused_count < MOST_UNUSED)
		cache->unused[cache->unused_count++] = rendering->bytes;
	else
		buffer_clear(&rendering->bytes);
	g_clear_error(&rendering->error);
	g_free(rendering);
}

void piece_cache_forget(struct piece_cache *cache, const struct view *view)
{
	LOCK_SCOPE(&cache->lock);

	for (GList *link = cache->by_age.head, *next; link; link = next) {
		next = link->next;
		if (((struct rendering *)link->data)->view == view)
			drop(cache, link->data);
	}
}

static void make_room(struct piece_cache *cache, uint64_t size)
{
	for (GList *link = cache->by_age.head, *next;
	     link && (cache->bytes + size > MOST_BYTES || cache->by_age.length >= MOST_RENDERINGS);
	     link = next) {
		next = link->next;
		if (!((struct rendering *)link->data)->users)
			drop(cache, link->data);
	}
}

static void render(struct job *job)
{
	struct rendering *rendering = (struct rendering *)job;

	buffer_reserve(&rendering->bytes, rendering->size + SPARE_BYTES);
	view_render(rendering->view, rendering->piece, &rendering->bytes, &rendering->error);
}

static struct rendering *find(struct piece_cache *cache, const struct view *view, size_t piece)
{
	return g_hash_table_lookup(cache->renderings,
				   &(struct rendering){.view = view, .piece = piece});
}

static struct buffer take_unused(struct piece_cache *cache, size_t size)
{
	if (size < LARGE_BYTES || !cache->unused_count)
		return (struct buffer){0};

	struct buffer buffer = cache->unused[--cache->unused_count];

	if (buffer.capacity > 4 * size)
		buffer_clear(&buffer);
	buffer.length = 0;
	return buffer;
}

static struct rendering *start(struct piece_cache *cache, const struct view *view, size_t piece)
{
	struct rendering *rendering = g_new(struct rendering, 1);

	*rendering = (struct rendering){.job.run = render,
					.view = view,
					.piece = piece,
					.size = view_piece_size(view, piece),
					.link.data = rendering};
	make_room(cache, rendering->size);
	rendering->bytes = take_unused(cache, rendering->size);
	cache->bytes += rendering->size;
	g_hash_table_add(cache->renderings, rendering);
	g_queue_push_tail_link(&cache->by_age, &rendering->link);
	pool_submit(cache->pool, &rendering->job);
	return rendering;
}

/* The kernel sends a reader's requests several at a time, so one step back is no change of mind. */
static bool follow_course(struct course *course, size_t piece)
{
	if (piece == course->piece || (course->streak > 0 && piece + 1 == course->piece) ||
	    (course->streak < 0 && piece == course->piece + 1))
		return false;
	if (piece == course->piece + 1)
		course->streak = MIN(course->streak + 1, INT16_MAX);
	else if (piece + 1 == course->piece)
		course->streak = MAX(course->streak - 1, INT16_MIN);
	else
		course->streak = 0;
	course->piece = piece;
	return true;
}

/* What a reader leaves behind is in the kernel's cache; its memory is better used while warm. */
static void drop_passed(struct piece_cache *cache, const struct view *view,
			const struct course *course)
{
	for (size_t step = 2; step <= MIN((size_t)ABS(course->streak), 4); step++) {
		struct rendering *passed =
			find(cache, view,
			     course->streak > 0 ? course->piece - step : course->piece + step);

		if (passed && !passed->users && !passed->is_ahead)
			drop(cache, passed);
	}
}

static void render_ahead(struct piece_cache *cache, const struct view *view,
			 const struct course *course)
{
	size_t count = MIN(2 * (size_t)ABS(course->streak), pool_breadth(cache->pool));

	for (size_t step = 1; step <= count; step++) {
		size_t piece = course->streak > 0 ? course->piece + step : course->piece - step;

		if (piece >= view->pieces->len)
			return;
		if (find(cache, view, piece))
			continue;
		if (cache->bytes_ahead + view_piece_size(view, piece) > MOST_BYTES_AHEAD)
			return;
		start(cache, view, piece)->is_ahead = true;
		cache->bytes_ahead += view_piece_size(view, piece);
	}
}

struct rendering *piece_cache_take(struct piece_cache *cache, const struct view *view, size_t piece,
				   struct course *course)
{
	pthread_mutex_lock(&cache->lock);

	struct rendering *rendering = find(cache, view, piece);

	if (!rendering)
		rendering = start(cache, view, piece);
	rendering->users++;
	stop_being_ahead(cache, rendering);
	g_queue_unlink(&cache->by_age, &rendering->link);
	g_queue_push_tail_link(&cache->by_age, &rendering->link);
	if (follow_course(course, piece)) {
		drop_passed(cache, view, course);
		render_ahead(cache, view, course);
	}
	pthread_mutex_unlock(&cache->lock);
	pool_wait(cache->pool, &rendering->job);
	return rendering;
}

void piece_cache_return(struct piece_cache *cache, struct rendering *rendering)
{
	LOCK_SCOPE(&cache->lock);

	/* A read that failed may work the next time. */
	if (!--rendering->users && rendering->error)
		drop(cache, rendering);
}

void piece_cache_leave(struct piece_cache *cache, const struct view *view)
{
	LOCK_SCOPE(&cache->lock);

	for (GList *link = cache->by_age.head; link; link = link->next)
		if (((struct rendering *)link->data)->view == view)
			stop_being_ahead(cache, link->data);
}
