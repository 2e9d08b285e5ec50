#include "core/trace/packet.h"

#include "core/trace/trace_set.h"

const char *packet_status_text(const struct packet *packet, enum packet_status scan_status)
{
	static const char *const names[PACKET_STATUS_COUNT] = {
		[PACKET_OK] = "ok",
		[PACKET_BAD_HEADER] = "bad-header",
		[PACKET_CUT] = "cut",
		[PACKET_BAD_EVENT] = "bad-event",
		[PACKET_IO_ERROR] = "io-error",
		[PACKET_UNKNOWN_SCHEME] = "unknown-scheme",
		[PACKET_BAD_CHECKSUM] = "bad-checksum",
		[PACKET_NO_KEY] = "no-key",
		[PACKET_WRONG_KEY] = "wrong-key",
		[PACKET_CORRUPT] = "corrupt",
		[PACKET_TOO_LARGE] = "too-large",
	};

	if (packet->is_duplicate)
		return "duplicate";
	return names[packet->status ? packet->status : scan_status];
}

static bool stated_time(const struct packet *packet, bool is_stated, uint64_t cycles, nanos *time)
{
	if (is_stated)
		*time = clock_time(packet_class(packet)->clock, cycles);
	return is_stated;
}

bool packet_begin_time(const struct packet *packet, nanos *time)
{
	return stated_time(packet, packet->has_begin, packet->begin, time);
}

bool packet_end_time(const struct packet *packet, nanos *time)
{
	return stated_time(packet, packet->has_end, packet->end, time);
}
