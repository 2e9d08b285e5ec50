/*
 * Caches the content of packets that are compressed, encrypted or checksummed, because many chunks
 * read from one packet. It also remembers why a packet cannot be unpacked, unless the cause
 * may pass, as a failed read or a changed file may.
 *
 * The trace set owns the cache. The cache's one lock guards its entries. That lock is not held
 * while a packet is read or unpacked, and no other lock is taken under it.
 */
#pragma once

#include "core/trace/trace_set.h"

struct packet_content_cache *packet_content_cache_new(void);
void packet_content_cache_free(struct packet_content_cache *cache);

/*
 * Returns a new reference to the packet as the decoder should see it: the first `header_bytes` as
 * they are stored, and then the unpacked content. The code of an error is ERROR_IO, or one from
 * ERROR_UNKNOWN_SCHEME on.
 */
GBytes *packet_content_unpack(const struct trace_set *trace_set, const struct packet *packet,
			      const struct schemes *schemes, size_t header_bytes, GError **error);
