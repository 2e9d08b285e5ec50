/*
 * An export is the plan of a selection as CTF 1.8 traces: their files, the packets of each file and
 * the size of everything. It holds none of the events. One parallel pass over the selection makes
 * the plan (ctf_measure.c, then ctf_packets.c). After that, any block of any file can be rendered
 * alone, from only the source bytes that it needs (ctf_stream.c).
 *
 * Each packet of the source that has selected events or a loss becomes one exported packet. A run
 * is a series of selected events that are adjacent in the source. A block is a series of runs with
 * the packet headers and padding between them. The plan records where each run starts, so
 * rendering evaluates no filter and needs no thread state, whatever the selection is.
 *
 * An export counts its references. It never changes once it is made, so any thread may use it with
 * no lock. It does not grow when the trace set is refreshed. If the refresh changes the metadata of
 * a trace, the blocks of that trace can no longer be rendered.
 */
#pragma once

#include "core/io/spill_buffer.h"
#include "core/util/shared.h"
#include "render/ctf/ctf_classes.h"

/* A stream whose time runs backwards is divided among at most this many files. */
#define LIMIT_CTF_FILES_PER_STREAM 1000

struct ctf_packet {
	struct packet *source;
	uint64_t event_bytes;
	uint64_t begin, end; /* in cycles; at first the times of the first and the last event */
	/* At first the losses before and in this packet, and later running counts. */
	uint64_t sequence, discarded;
	uint32_t header_bytes; /* with the packet context */
	uint8_t spare_bits;    /* of the last event's last byte, which are not content */
};

struct ctf_block {
	uint64_t size;
	/* The block starts with an event of this packet, after so many bytes of its events. */
	size_t packet;
	uint64_t event_offset;
	uint64_t event_bytes;
	uint64_t runs_offset, runs_size; /* in the export's run log; see struct ctf_run */
};

/* The run log holds each run as three varints. The first two are relative to the run before it. */
struct ctf_run {
	uint64_t position, cycles; /* of its first event, in the source's packet */
	uint64_t events;
};

/* One stream file of an exported trace. */
struct ctf_stream {
	struct ctf_trace *trace;
	const struct ctf_stream_class *class;
	const struct stream *source;
	const struct stream_file *source_file; /* The exported file is named after this one. */
	uint64_t id;
	uint64_t size;
	GArray *packets, *blocks;
	struct ctf_stream_draft *draft; /* only while the selection is measured */
};

/* babeltrace2 cannot mix streams with and without a clock, so they go to separate traces. */
struct ctf_trace {
	const struct trace *source;
	bool has_clocks;
	bool is_half; /* Another exported trace has the other streams of the same source. */
	/* The source's schema lives only while the source still has this metadata. */
	GBytes *source_metadata;
	uint8_t uuid[UUID_BYTES];
	GPtrArray *streams;
	GBytes *metadata;
};

struct ctf_export {
	struct shared shared;
	const struct trace_set *trace_set;
	/* The traces are in the order of the source's traces. */
	GPtrArray *traces;
	struct ctf_classes *classes;
	struct spill_buffer runs;
};
