/*
 * The content of packets that have a scheme. Many chunks read from one packet, so the latest are
 * kept, and so is the failure of one that cannot be unpacked.
 */
#pragma once

#include "core/trace/trace_set.h"

struct unpacked_packets *unpacked_packets_new(void);
void unpacked_packets_free(struct unpacked_packets *cache);

/*
 * The packet as the decoder should see it: its first `head_bytes` as stored, then its content.
 * An error's code is EIO, or an enum scheme_failure.
 */
GBytes *packet_unpack(const struct catalog *catalog, const struct packet *packet,
		      const struct schemes *schemes, size_t head_bytes, GError **error);
