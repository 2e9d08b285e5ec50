#include "core/trace/packet_content_cache.h"

#include "core/trace/stream_file.h"
#include "core/util/lru_cache.h"

/*
 * The merge is in the middle of one packet of each stream, so the latest packet of each stream is
 * pinned, up to MAX_PINNED_BYTES. Other packets are kept while the total is below USUAL_BYTES.
 */
#define MAX_PINNED_BYTES GIB
#define USUAL_BYTES (16 * MIB)
#define BYTES_PER_ENTRY 256

/* An entry has either content or an error. Its key is the packet. */
struct entry {
	struct lru_entry lru;
	GBytes *content;
	GError *error;
};

struct packet_content_cache {
	pthread_mutex_t lock;
	struct lru_cache entries;
	GHashTable *pinned_by_stream;
};

static void entry_free(struct entry *entry)
{
	g_bytes_unref(entry->content);
	g_clear_error(&entry->error);
	g_free(entry);
}

static void evict_entry(struct lru_entry *lru, G_GNUC_UNUSED void *owner)
{
	entry_free(CONTAINER_OF(lru, struct entry, lru));
}

struct packet_content_cache *packet_content_cache_new(void)
{
	struct packet_content_cache *cache = g_new0(struct packet_content_cache, 1);

	pthread_mutex_init(&cache->lock, NULL);
	lru_init(&cache->entries, NULL, NULL, evict_entry, NULL);
	cache->pinned_by_stream = g_hash_table_new(NULL, NULL);
	return cache;
}

void packet_content_cache_free(struct packet_content_cache *cache)
{
	lru_clear(&cache->entries);
	g_hash_table_unref(cache->pinned_by_stream);
	pthread_mutex_destroy(&cache->lock);
	g_free(cache);
}

/* Hands the caller's pin on an entry over to the stream, and evicts what no longer fits. */
static void make_latest(struct packet_content_cache *cache, struct stream *stream,
			struct lru_entry *latest)
{
	struct lru_entry *previous = g_hash_table_lookup(cache->pinned_by_stream, stream);

	if (previous)
		lru_unpin(&cache->entries, previous);

	uint64_t pinned_bytes = cache->entries.cost - cache->entries.idle_cost;
	bool stays_pinned = pinned_bytes <= MAX_PINNED_BYTES;

	lru_trim(&cache->entries, SIZE_MAX, USUAL_BYTES - MIN(pinned_bytes, USUAL_BYTES));
	g_hash_table_insert(cache->pinned_by_stream, stream, stays_pinned ? latest : NULL);
	if (!stays_pinned)
		lru_unpin(&cache->entries, latest);
}

static GBytes *entry_result(const struct entry *entry, GError **error)
{
	if (entry->content)
		return g_bytes_ref(entry->content);
	g_propagate_error(error, g_error_copy(entry->error));
	return NULL;
}

/* Returns false if the packet is not cached. Otherwise it sets the content or the error. */
static bool look_up(struct packet_content_cache *cache, const struct packet *packet,
		    GBytes **content, GError **error)
{
	LOCK_SCOPE(&cache->lock);
	struct lru_entry *found = lru_find(&cache->entries, packet);

	if (!found)
		return false;
	*content = entry_result(CONTAINER_OF(found, struct entry, lru), error);
	lru_pin(&cache->entries, found);
	make_latest(cache, packet->file->stream, found);
	return true;
}

/* Takes over the entry, and frees it if another thread has cached the packet meanwhile. */
static void store(struct packet_content_cache *cache, const struct packet *packet,
		  struct entry *entry)
{
	LOCK_SCOPE(&cache->lock);

	if (lru_find(&cache->entries, packet)) {
		entry_free(entry);
		return;
	}
	lru_insert(&cache->entries, &entry->lru, packet,
		   BYTES_PER_ENTRY + (entry->content ? g_bytes_get_size(entry->content) : 0));
	make_latest(cache, packet->file->stream, &entry->lru);
}

static GBytes *unpack(const struct trace_set *trace_set, const struct packet *packet,
		      const struct schemes *schemes, size_t header_bytes, GError **error)
{
	size_t size = MAX(MIN(bytes_for_bits(packet->content_bits), packet->size), header_bytes);
	g_auto(scoped_buffer) stored = {0}, content = {0};

	if (size >= LIMIT_UNPACKED_BYTES) {
		error_set(error, ERROR_TOO_LARGE,
			  "a packet with a scheme passes the limit of 1 GiB");
		return NULL;
	}
	if (!stream_file_read(packet->file, packet->offset, buffer_reserve(&stored, size), size,
			      error)) {
		g_prefix_error(error, "the file ");
		return NULL;
	}
	buffer_append(&content, stored.data, header_bytes);
	if (!scheme_unpack(schemes, &trace_set->options.key,
			   (const uint8_t *)stored.data + header_bytes, size - header_bytes,
			   LIMIT_UNPACKED_BYTES, &content, error))
		return NULL;
	/* The buffer grew by doubling, so its unused room is given back before it is cached. */
	content.data = g_realloc(content.data, content.length + 1 + SLACK_BYTES);
	content.capacity = content.length + 2;
	return buffer_steal(&content);
}

GBytes *packet_content_unpack(const struct trace_set *trace_set, const struct packet *packet,
			      const struct schemes *schemes, size_t header_bytes, GError **error)
{
	GBytes *content = NULL;

	if (look_up(trace_set->content_cache, packet, &content, error))
		return content;

	struct entry *entry = g_new0(struct entry, 1);

	entry->content = unpack(trace_set, packet, schemes, header_bytes, &entry->error);
	content = entry_result(entry, error);
	/* A failure is remembered only if the packet's own bytes caused it. */
	if (content ||
	    (entry->error->code != ERROR_IO && source_file_is_unchanged(&packet->file->stored)))
		store(trace_set->content_cache, packet, entry);
	else
		entry_free(entry);
	return content;
}
