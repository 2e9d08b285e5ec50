/*
 * A packet, as far as its header and context describe it. The trace set owns every packet, and
 * trace_set.h says when one may change.
 */
#pragma once

#include "core/util/time_range.h"

enum packet_status {
	PACKET_OK,
	/* No packet starts at these bytes. They reach to the next place where one does. */
	PACKET_BAD_HEADER,
	PACKET_CUT,
	PACKET_BAD_EVENT,
	PACKET_IO_ERROR,
	/* In the order of the codes in error.h, from ERROR_UNKNOWN_SCHEME on. */
	PACKET_UNKNOWN_SCHEME,
	PACKET_BAD_CHECKSUM,
	PACKET_NO_KEY,
	PACKET_WRONG_KEY,
	PACKET_CORRUPT,
	PACKET_TOO_LARGE,
	PACKET_STATUS_COUNT,
};

struct packet {
	struct stream_file *file;
	uint64_t offset, size; /* in bytes of the file */
	uint64_t content_bits; /* A cut packet states more bits than it has. */
	uint64_t begin, end;   /* in cycles of the stream's clock */
	uint64_t sequence;
	/*
	 * At first the tracer's count of discarded events. Once the packet is in a stream, the
	 * increase of that count since the previous packet.
	 */
	uint64_t discarded;
	uint32_t number;
	uint32_t stream_class; /* an index into the schema's stream classes */
	uint8_t sequence_bits,
		discarded_bits; /* the counters' widths, or 0 for one that is absent */
	uint8_t status;		/* An enum packet_status. Decoding the events may find worse. */
	bool has_begin : 1, has_end : 1;
	bool sets_clock : 1; /* The packet's times do not depend on earlier packets. */
	/* The packet states no size, so it reaches to the end of the file. */
	bool is_open_ended : 1;
	bool is_duplicate : 1; /* Another file of the same stream holds this packet too. */
	bool lacks_bytes : 1;  /* The next packet starts before the stated end of this one. */
	/* The tracer never wrote its content size, so unused bytes may follow its last event. */
	bool is_unclosed : 1;
};

/* Returns the word that packets.tsv shows for a packet, given the status that the scan found. */
const char *packet_status_text(const struct packet *packet, enum packet_status scan_status);

/* Each returns false if the packet does not state that time. */
bool packet_begin_time(const struct packet *packet, nanos *time);
bool packet_end_time(const struct packet *packet, nanos *time);
