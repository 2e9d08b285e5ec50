#include "fs/tree/answer_cache.h"

/* An answer may take this many percent of the room that the cache has for the trace. */
#define MAX_SHARE 20
/* A trace with fewer chunks is read about as fast as an entry is written. */
#define MIN_CHUNKS 64
/* A larger answer is not worth copying, as it would hardly fit into the cache. */
#define MAX_ANSWER_BYTES (4 * MIB)

/* Appends what tells the answer from every other, and returns the name of its slot. */
static char *describe(const struct tree_node *node, const struct record_source *source,
		      struct buffer *out)
{
	tree_node_put_path(node, out);
	if (node->type->suffix)
		out->length -= strlen(node->type->suffix(node->format));

	char *slot = g_strdup_printf("answer-%08x", g_str_hash(buffer_string(out)));

	buffer_putc(out, '\0');
	if (source)
		record_source_describe(source, out);
	buffer_putc(out, '\0');
	return slot;
}

bool answer_cache_load(const struct tree_node *node, const struct record_source *source,
		       struct buffer *answer)
{
	if (!node->session->cache)
		return false;

	g_auto(scoped_buffer) key = {0};
	g_autofree char *slot = describe(node, source, &key);
	g_autoptr(GBytes) entry = disk_cache_load(node->session->cache, slot);
	size_t size = 0;
	const char *bytes = entry ? g_bytes_get_data(entry, &size) : NULL;

	if (!bytes || size < key.length || memcmp(bytes, key.data, key.length) != 0)
		return false;
	buffer_append(answer, bytes + key.length, size - key.length);
	return true;
}

bool answer_cache_wants(const struct tree_node *node, size_t size)
{
	struct event_index *index = node->session->index;

	return node->session->cache && size <= MAX_ANSWER_BYTES && index->is_complete &&
	       index_chunk(index, MIN_CHUNKS - 1) && !problems_have(index->problems, PROBLEM_IO);
}

void answer_cache_store(const struct tree_node *node, const struct record_source *source,
			const struct buffer *answer)
{
	if (!answer_cache_wants(node, answer->length))
		return;

	g_auto(scoped_buffer) entry = {0};
	g_autofree char *slot = describe(node, source, &entry);

	buffer_append(&entry, answer->data, answer->length);
	disk_cache_store(node->session->cache, slot, &entry, MAX_SHARE);
}
