/*
 * Writes the workload's streams. The same arguments always give the same bytes.
 */
#include "tests/bench/workload.h"

#include <err.h>
#include <math.h>

#define HEAD_BYTES 68
#define MAX_EVENT_BYTES 128
#define COMPACT_TIME_BITS 27
#define THREADS_PER_STREAM 3
#define RARE_EVENTS 16

struct stream {
	FILE *file;
	uint32_t number;
	uint64_t random, time, written_time;
	uint64_t packets, packet_begin, used, discarded;
	unsigned thread;
};

struct event {
	uint8_t bytes[MAX_EVENT_BYTES];
	size_t size;
};

static const char *const comms[] = {"nginx",   "postgres",  "kworker/0:1",    "sshd",
				    "python3", "swapper/0", "systemd-journal"};
static const char *const paths[] = {"/etc/passwd", "/dev/null", "/proc/self/status",
				    "/var/lib/postgresql/base/16384/2619",
				    "/usr/lib/locale/locale-archive"};

static gint64 event_count = 100000, packet_kib = 1024;
static int stream_count = 4;
static gboolean wants_ctf2, wants_loss;

static uint64_t draw(struct stream *stream, uint64_t range)
{
	stream->random = stream->random * 6364136223846793005U + 1442695040888963407U;
	return range ? (stream->random >> 16) % range : 0;
}

static void put(struct event *event, uint64_t value, size_t size)
{
	for (size_t i = 0; i < size; i++)
		event->bytes[event->size++] = value >> 8 * i;
}

static void put_text(struct event *event, const char *text, size_t size)
{
	memcpy(event->bytes + event->size, text, strlen(text) + 1);
	event->size += size;
}

static void put_fields(struct event *event, struct stream *stream, const struct event_kind *kind)
{
	static const uint8_t sizes[TYPE_COUNT] = {
		[U8] = 1, [LENGTH] = 1, [U32] = 4, [S32] = 4, [STATE] = 4, [U64] = 8, [S64] = 8};
	uint64_t value = 0;

	for (size_t i = 0; kind->fields[i].name; i++) {
		enum type type = kind->fields[i].type;
		const char *path = paths[draw(stream, G_N_ELEMENTS(paths))];

		if (type == COMM) {
			put_text(event, comms[draw(stream, G_N_ELEMENTS(comms))], COMM_BYTES);
		} else if (type == PATH) {
			put_text(event, path, strlen(path) + 1);
		} else if (type == ADDRESS) {
			put(event, 0xFFFF888000000000 + 8 * draw(stream, 1ULL << 32), 8);
		} else if (type == BYTES) {
			while (value--)
				put(event, draw(stream, 256), 1);
		} else {
			value = type == S64 && !draw(stream, 20)
					? -2ULL
					: draw(stream, kind->fields[i].range);
			put(event, value, sizes[type]);
		}
	}
}

/* The head is written last, so that a packet may be larger than memory. */
static void close_packet(struct stream *stream)
{
	uint64_t size = packet_kib ? packet_kib * KIB : stream->used;
	off_t start = (off_t)(stream->packets * size);
	const uint64_t words[] = {0xC1FC1FC1,		stream->number,	  stream->packet_begin,
				  stream->written_time, 8 * stream->used, 8 * size,
				  stream->packets++,	stream->discarded};
	struct event head = {0};

	for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
		put(&head, words[i], 8);
	put(&head, stream->number, 4);
	for (; stream->used < size; stream->used++)
		putc_unlocked(0, stream->file);
	fseeko(stream->file, start, SEEK_SET);
	fwrite(head.bytes, 1, head.size, stream->file);
	fseeko(stream->file, 0, SEEK_END);
	stream->used = 0;
}

static void emit(struct stream *stream, size_t id)
{
	struct event event = {0};

	if (packet_kib && stream->used + MAX_EVENT_BYTES > packet_kib * KIB)
		close_packet(stream);
	if (!stream->used) {
		stream->used = fwrite(event.bytes, 1, HEAD_BYTES, stream->file);
		stream->packet_begin = stream->written_time = stream->time;
	}
	if ((stream->time - stream->written_time) >> COMPACT_TIME_BITS) {
		put(&event, id << 8 | EXTENDED_ID, 5);
		put(&event, stream->time, 8);
	} else {
		put(&event, stream->time << 5 | id, 4);
	}
	put(&event, 1000 + stream->number * THREADS_PER_STREAM + stream->thread, 4);
	put_fields(&event, stream, &event_kinds[id]);
	stream->used += fwrite_unlocked(event.bytes, 1, event.size, stream->file);
	stream->written_time = stream->time;
}

static size_t draw_kind(struct stream *stream)
{
	uint64_t total = 0;
	size_t id = 0;

	for (size_t i = 0; i < event_kind_count; i++)
		total += event_kinds[i].frequency;
	for (uint64_t left = draw(stream, total); left >= event_kinds[id].frequency; id++)
		left -= event_kinds[id].frequency;
	return id;
}

static void write_events(struct stream *stream, uint64_t count)
{
	uint64_t rare_every = (uint64_t)event_count / RARE_EVENTS + 1,
		 before = stream->number * count;
	size_t id = 0;

	for (uint64_t i = 0; i < count; i++) {
		/* Each processor has busy and quiet spells of its own. */
		double spell =
			1.15 + sin((double)i / (double)count * 2 * G_PI * (2 + stream->number % 3) +
				   stream->number);

		stream->time += 50 + draw(stream, (uint64_t)(40000 * spell));
		if (wants_loss && stream->number == 1 && i == count / 2) {
			close_packet(stream);
			stream->discarded += 1234;
			stream->time += 1234 * UINT64_C(20000);
		}
		if (event_kinds[id].is_call)
			id++;
		else
			id = (before + i) % rare_every == rare_every / 2 ? event_kind_count - 1
									 : draw_kind(stream);
		emit(stream, id);
		if (!id)
			stream->thread = draw(stream, THREADS_PER_STREAM);
	}
	if (stream->used)
		close_packet(stream);
}

static FILE *create(const char *directory, const char *name)
{
	g_autofree char *path = g_build_filename(directory, name, NULL);
	FILE *file = fopen(path, "wb");

	if (!file)
		err(1, "%s", path);
	return file;
}

static void finish(FILE *file)
{
	if (ferror(file) || fclose(file))
		err(1, "cannot write");
}

int main(int argc, char **argv)
{
	const GOptionEntry entries[] = {
		{"events", 0, 0, G_OPTION_ARG_INT64, &event_count, "in all streams together", "N"},
		{"streams", 0, 0, G_OPTION_ARG_INT, &stream_count, "one file each", "N"},
		{"packet-kib", 0, 0, G_OPTION_ARG_INT64, &packet_kib, "0 for one packet a stream",
		 "N"},
		{"ctf2", 0, 0, G_OPTION_ARG_NONE, &wants_ctf2, "describe it in CTF 2", NULL},
		{"loss", 0, 0, G_OPTION_ARG_NONE, &wants_loss,
		 "have the tracer discard some events", NULL},
		{0}};
	g_autoptr(GOptionContext) context = g_option_context_new("DIRECTORY");

	g_option_context_add_main_entries(context, entries, NULL);
	if (!g_option_context_parse(context, &argc, &argv, NULL) || argc != 2 || event_count < 0 ||
	    stream_count < 1 || packet_kib < 0 || (wants_loss && !packet_kib))
		errx(2, "wrong arguments; see --help");
	g_mkdir_with_parents(argv[1], 0777);

	FILE *metadata = create(argv[1], "metadata");

	(wants_ctf2 ? write_ctf2 : write_tsdl)(metadata);
	finish(metadata);
	for (int number = 0; number < stream_count; number++) {
		g_autofree char *name = g_strdup_printf("channel0_%d", number);
		struct stream stream = {create(argv[1], name), number, .random = number + 1};

		write_events(&stream,
			     event_count / stream_count + (number < event_count % stream_count));
		finish(stream.file);
	}
	return 0;
}
