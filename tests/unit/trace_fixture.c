#include "tests/unit/trace_fixture.h"

#include <glib/gstdio.h>

#include "tests/unit/unit.h"
#include "tsdl/metadata.h"

static void write_file(const struct trace_fixture *fixture, const char *name, const char *data,
		       size_t size)
{
	g_autofree char *path = g_build_filename(fixture->directory, name, NULL);

	assert_true(g_file_set_contents_full(path, data, (gssize)size, G_FILE_SET_CONTENTS_NONE,
					     0600, NULL));
}

static void remove_file(const struct trace_fixture *fixture, const char *name)
{
	g_autofree char *path = g_build_filename(fixture->directory, name, NULL);

	g_unlink(path);
}

struct trace_fixture *trace_fixture_new(const char *metadata)
{
	struct trace_fixture *fixture = g_new0(struct trace_fixture, 1);

	fixture->directory = g_dir_make_tmp("ctffs-fixture-XXXXXX", NULL);
	assert_non_null(fixture->directory);
	fixture->streams = g_ptr_array_new();
	write_file(fixture, "metadata", metadata, strlen(metadata));
	return fixture;
}

void trace_fixture_free(struct trace_fixture *fixture)
{
	g_clear_pointer(&fixture->index, index_free);
	g_clear_pointer(&fixture->pool, thread_pool_free);
	g_clear_pointer(&fixture->trace_set, trace_set_free);
	FOR_EACH (struct fixture_stream, stream, fixture->streams) {
		remove_file(fixture, stream->name);
		buffer_clear(&stream->bytes);
		g_free(stream->name);
		g_free(stream);
	}
	g_ptr_array_unref(fixture->streams);
	remove_file(fixture, "metadata");
	g_rmdir(fixture->directory);
	g_free(fixture->directory);
	g_free(fixture);
}

struct fixture_stream *trace_fixture_add_stream(struct trace_fixture *fixture, const char *name)
{
	struct fixture_stream *stream = g_new0(struct fixture_stream, 1);

	stream->name = g_strdup(name);
	stream->number = fixture->streams->len;
	g_ptr_array_add(fixture->streams, stream);
	return stream;
}

void trace_fixture_write(struct trace_fixture *fixture)
{
	FOR_EACH (struct fixture_stream, stream, fixture->streams) {
		fixture_stream_end_packet(stream, 0);
		write_file(fixture, stream->name, buffer_string(&stream->bytes),
			   stream->bytes.length);
	}
}

static void assert_no_error(const GError *error)
{
	if (error)
		fail_msg("%s", error->message);
}

void trace_fixture_open(struct trace_fixture *fixture, const struct record_sizer *sizer)
{
	g_autoptr(GError) error = NULL;

	trace_fixture_write(fixture);
	fixture->trace_set = trace_set_new(&(struct trace_set_options){
		.path = fixture->directory, .metadata_parse = metadata_parse});
	trace_set_load(fixture->trace_set, &error);
	assert_no_error(error);
	fixture->pool = thread_pool_new(1);
	fixture->index = index_new(fixture->trace_set, fixture->pool, sizer);
	assert_true(index_complete(fixture->index));
}

void trace_fixture_read(const struct trace_fixture *fixture, const struct filter *filter,
			record_visitor *visit, void *context)
{
	g_autoptr(GError) error = NULL;
	const struct chunk *chunk;

	for (size_t i = 0; (chunk = index_chunk(fixture->index, i)); i++) {
		chunk_read(fixture->index, chunk, filter, visit, context, &error);
		assert_no_error(error);
	}
}

struct event_class *trace_fixture_class(const struct trace_fixture *fixture, const char *name)
{
	g_autoptr(GPtrArray) classes = trace_set_event_classes(fixture->trace_set);

	FOR_EACH (struct event_class, class, classes)
		if (!g_strcmp0(class->name, name))
			return class;
	fail_msg("the trace has no event class named %s", name);
	return NULL;
}

static void begin_packet(struct fixture_stream *stream, uint64_t time)
{
	stream->is_in_packet = true;
	stream->packet_start = stream->bytes.length;
	fixture_stream_put_integer(stream, PACKET_MAGIC, 4);
	fixture_stream_put_integer(stream, time, 8);
	/* fixture_stream_end_packet() fills in the end time and the two sizes. */
	fixture_stream_put_text(stream, "", 3 * sizeof(uint64_t));
	fixture_stream_put_integer(stream, stream->discarded, 8);
	fixture_stream_put_integer(stream, stream->number, 4);
}

void fixture_stream_put_event(struct fixture_stream *stream, uint16_t id, uint64_t time)
{
	if (!stream->is_in_packet)
		begin_packet(stream, time);
	stream->last_time = MAX(stream->last_time, time);
	fixture_stream_put_integer(stream, id, 2);
	fixture_stream_put_integer(stream, time, 8);
}

void fixture_stream_put_integer(struct fixture_stream *stream, uint64_t value, size_t size)
{
	uint64_t stored = GUINT64_TO_LE(value);

	buffer_append(&stream->bytes, &stored, size);
}

void fixture_stream_put_string(struct fixture_stream *stream, const char *text)
{
	buffer_append(&stream->bytes, text, strlen(text) + 1);
}

void fixture_stream_put_text(struct fixture_stream *stream, const char *text, size_t size)
{
	size_t length = strnlen(text, size);

	buffer_append(&stream->bytes, text, length);
	for (; length < size; length++)
		buffer_putc(&stream->bytes, '\0');
}

void fixture_stream_end_packet(struct fixture_stream *stream, size_t padding)
{
	size_t start = stream->packet_start, content = stream->bytes.length - start;

	if (!stream->is_in_packet)
		return;
	fixture_stream_put_text(stream, "", padding);
	fixture_stream_patch(stream, start + FIXTURE_END_TIME_AT, stream->last_time);
	fixture_stream_patch(stream, start + FIXTURE_CONTENT_SIZE_AT, 8 * content);
	fixture_stream_patch(stream, start + FIXTURE_PACKET_SIZE_AT, 8 * (content + padding));
	stream->is_in_packet = false;
}

void fixture_stream_patch(struct fixture_stream *stream, size_t offset, uint64_t value)
{
	uint64_t stored = GUINT64_TO_LE(value);

	assert_true(offset + sizeof(stored) <= stream->bytes.length);
	memcpy(stream->bytes.data + offset, &stored, sizeof(stored));
}
