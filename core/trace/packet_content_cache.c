#include "core/trace/packet_content_cache.h"

#include "core/io/source.h"

/* The merge is in the middle of a packet of each stream; only those may take more than this. */
#define USUAL_BYTES (16 * MIB)
#define MOST_BYTES GIB
#define BYTES_PER_ENTRY 256

struct entry {
	const struct packet *packet;
	GBytes *content;
	GError *error;
	GList link;
};

struct unpacked_packets {
	pthread_mutex_t lock;
	GHashTable *entries;
	GHashTable *latest; /* the entry that each stream used last */
	GQueue by_age;
	size_t bytes;
};

static size_t entry_bytes(const struct entry *entry)
{
	return BYTES_PER_ENTRY + (entry->content ? g_bytes_get_size(entry->content) : 0);
}

static void entry_free(void *data)
{
	struct entry *entry = data;

	g_bytes_unref(entry->content);
	g_clear_error(&entry->error);
	g_free(entry);
}

struct unpacked_packets *unpacked_packets_new(void)
{
	struct unpacked_packets *cache = g_new0(struct unpacked_packets, 1);

	pthread_mutex_init(&cache->lock, NULL);
	cache->entries = g_hash_table_new_full(NULL, NULL, NULL, entry_free);
	cache->latest = g_hash_table_new(NULL, NULL);
	return cache;
}

void unpacked_packets_free(struct unpacked_packets *cache)
{
	g_hash_table_unref(cache->entries);
	g_hash_table_unref(cache->latest);
	pthread_mutex_destroy(&cache->lock);
	g_free(cache);
}

static void trim(struct unpacked_packets *cache)
{
	for (GList *link = cache->by_age.head;
	     link != cache->by_age.tail && cache->bytes > USUAL_BYTES;) {
		struct entry *entry = link->data;

		link = link->next;
		if (cache->bytes <= MOST_BYTES &&
		    g_hash_table_lookup(cache->latest, entry->packet->file->stream) ==
			    entry->packet)
			continue;
		cache->bytes -= entry_bytes(entry);
		g_queue_unlink(&cache->by_age, &entry->link);
		g_hash_table_remove(cache->entries, entry->packet);
	}
}

/* Takes `made`, which may be NULL. Returns false if the packet is unknown still. */
static bool exchange(struct unpacked_packets *cache, const struct packet *packet,
		     struct entry *made, GBytes **content, GError **error)
{
	LOCK_SCOPE(&cache->lock);
	struct entry *entry = g_hash_table_lookup(cache->entries, packet);

	if (entry) {
		g_queue_unlink(&cache->by_age, &entry->link);
		g_clear_pointer(&made, entry_free);
	} else if (made) {
		entry = made;
		cache->bytes += entry_bytes(entry);
		g_hash_table_insert(cache->entries, (void *)packet, entry);
	} else {
		return false;
	}
	g_queue_push_tail_link(&cache->by_age, &entry->link);
	g_hash_table_insert(cache->latest, packet->file->stream, (void *)packet);
	if (entry->error)
		g_propagate_error(error, g_error_copy(entry->error));
	else
		*content = g_bytes_ref(entry->content);
	trim(cache);
	return true;
}

static GBytes *unpack(const struct catalog *catalog, const struct packet *packet,
		      const struct schemes *schemes, size_t head_bytes, GError **error)
{
	size_t size = MAX(MIN(bytes_for_bits(packet->content_bits), packet->size), head_bytes);
	g_auto(scoped_buffer) stored = {0}, content = {0};

	if (size >= LIMIT_UNPACKED_BYTES) {
		fail_as(error, SCHEME_TOO_LARGE,
			"a packet with a scheme passes the limit of 1 GiB");
		return NULL;
	}
	if (!file_read(catalog, packet->file, packet->offset, buffer_reserve(&stored, size), size,
		       error)) {
		g_prefix_error(error, "the file ");
		return NULL;
	}
	buffer_append(&content, stored.data, head_bytes);
	if (!scheme_unpack(schemes, &catalog->options.key,
			   (const uint8_t *)stored.data + head_bytes, size - head_bytes,
			   LIMIT_UNPACKED_BYTES, &content, error))
		return NULL;
	content.data = g_realloc(content.data, content.length + 1 + SLACK_BYTES);
	content.capacity = content.length + 2;
	return buffer_steal(&content);
}

GBytes *packet_unpack(const struct catalog *catalog, const struct packet *packet,
		      const struct schemes *schemes, size_t head_bytes, GError **error)
{
	GBytes *content = NULL;

	if (exchange(catalog->unpacked, packet, NULL, &content, error))
		return content;

	struct entry *entry = g_new0(struct entry, 1);

	entry->packet = packet;
	entry->link.data = entry;
	entry->content = unpack(catalog, packet, schemes, head_bytes, &entry->error);
	exchange(catalog->unpacked, packet, entry, &content, error);
	return content;
}
