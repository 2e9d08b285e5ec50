/*
 * Builds a small trace from TSDL text and bytes, and opens it with an index, for unit tests.
 *
 *	struct trace_fixture *fixture = trace_fixture_new(
 *		FIXTURE_PREAMBLE "event { name = tick; id = 0; fields := struct { u32 n; }; };");
 *	struct fixture_stream *stream = trace_fixture_add_stream(fixture, "cpu_0");
 *
 *	fixture_stream_put_event(stream, 0, 1000);
 *	fixture_stream_put_integer(stream, 7, 4);
 *	trace_fixture_open(fixture, NULL);
 *	trace_fixture_read(fixture, NULL, check_record, &expected);
 *	trace_fixture_free(fixture);
 *
 * A test with metadata of its own appends to `stream->bytes`, and uses no
 *fixture_stream_put_event(). The fixture owns its streams, its temporary directory and all that it
 *opens. Any failure fails the running test. One thread at a time may use a fixture.
 */
#pragma once

#include "core/index/chunk_reader.h"

/*
 * This declares the integers u8 to u64 and s8 to s64, the array element `text`, a clock that counts
 * nanoseconds from 0, and the stream class that fixture_stream_put_event() writes. The packet
 * context has a `cpu_id`, which is the number of the stream.
 */
#define FIXTURE_PREAMBLE \
	"/* CTF 1.8 */\n" \
	"typealias integer { size = 8; align = 8; } := u8;\n" \
	"typealias integer { size = 16; align = 8; } := u16;\n" \
	"typealias integer { size = 32; align = 8; } := u32;\n" \
	"typealias integer { size = 64; align = 8; } := u64;\n" \
	"typealias integer { size = 8; align = 8; signed = true; } := s8;\n" \
	"typealias integer { size = 16; align = 8; signed = true; } := s16;\n" \
	"typealias integer { size = 32; align = 8; signed = true; } := s32;\n" \
	"typealias integer { size = 64; align = 8; signed = true; } := s64;\n" \
	"typealias integer { size = 8; align = 8; encoding = UTF8; } := text;\n" \
	"trace { major = 1; minor = 8; byte_order = le;\n" \
	"	packet.header := struct { u32 magic; }; };\n" \
	"clock { name = main; freq = 1000000000; };\n" \
	"typealias integer { size = 64; align = 8; map = clock.main.value; } := time64;\n" \
	"stream { packet.context := struct { time64 timestamp_begin; time64 timestamp_end;\n" \
	"		u64 content_size; u64 packet_size; u64 events_discarded; u32 cpu_id; };\n" \
	"	event.header := struct { u16 id; time64 timestamp; }; };\n"

/* These are the byte offsets of fields in a packet of FIXTURE_PREAMBLE, and of its first event. */
enum {
	FIXTURE_BEGIN_TIME_AT = 4,
	FIXTURE_END_TIME_AT = 12,
	FIXTURE_CONTENT_SIZE_AT = 20,
	FIXTURE_PACKET_SIZE_AT = 28,
	FIXTURE_FIRST_EVENT_AT = 48,
};

struct fixture_stream {
	char *name;
	struct buffer bytes;
	/* The next packet states this count of discarded events. A test may raise it. */
	uint64_t discarded;

	uint32_t number;
	bool is_in_packet;
	size_t packet_start;
	uint64_t last_time;
};

struct trace_fixture {
	char *directory;
	GPtrArray *streams;
	/* trace_fixture_open() sets these three. The pool has one thread. */
	struct trace_set *trace_set;
	struct thread_pool *pool;
	struct event_index *index;
};

/* `metadata` is the text of the metadata file, in any version of CTF. */
struct trace_fixture *trace_fixture_new(const char *metadata);
void trace_fixture_free(struct trace_fixture *fixture);

/* Adds an empty stream file. */
struct fixture_stream *trace_fixture_add_stream(struct trace_fixture *fixture, const char *name);
/* Ends the open packets and writes the stream files, for a test that opens `directory` itself. */
void trace_fixture_write(struct trace_fixture *fixture);
/* Writes the files, loads the trace set and completes the index. `sizer` may be NULL. */
void trace_fixture_open(struct trace_fixture *fixture, const struct record_sizer *sizer);
/* Visits, in time order and on this thread, the events that pass `filter`, which may be NULL. */
void trace_fixture_read(const struct trace_fixture *fixture, const struct filter *filter,
			record_visitor *visit, void *context);
/* Returns the first event class of this name. */
struct event_class *trace_fixture_class(const struct trace_fixture *fixture, const char *name);

/* Appends the header of an event, and first begins a packet if none is open. */
void fixture_stream_put_event(struct fixture_stream *stream, uint16_t id, uint64_t time);
/* Appends a little-endian integer of `size` bytes, at most 8. */
void fixture_stream_put_integer(struct fixture_stream *stream, uint64_t value, size_t size);
/* Appends a string and its terminating zero. */
void fixture_stream_put_string(struct fixture_stream *stream, const char *text);
/* Appends a string that is cut, or padded with zeros, to `size` bytes. */
void fixture_stream_put_text(struct fixture_stream *stream, const char *text, size_t size);
/* Ends the open packet, if there is one, with `padding` zero bytes after its content. */
void fixture_stream_end_packet(struct fixture_stream *stream, size_t padding);
/* Overwrites the 64-bit integer at a byte offset of the stream, for tests of damage. */
void fixture_stream_patch(struct fixture_stream *stream, size_t offset, uint64_t value);
