#include "core/symbols/load_events.h"

#define READ_BYTES (256 * KIB)

struct load_event_reader {
	const struct trace_set *trace_set;
	struct event_contexts *contexts;
	GArray *positions; /* For each stream, this is the struct stream_position to go on from. */
	GHashTable *texts; /* each distinct string once */
	size_t event_count, text_bytes;
	struct buffer text;
};

struct load_event_reader *load_event_reader_new(const struct trace_set *trace_set,
						struct event_contexts *contexts)
{
	struct load_event_reader *reader = g_new0(struct load_event_reader, 1);

	reader->trace_set = trace_set;
	reader->contexts = contexts;
	reader->positions = g_array_new(false, true, sizeof(struct stream_position));
	reader->texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	return reader;
}

void load_event_reader_free(struct load_event_reader *reader)
{
	g_array_unref(reader->positions);
	g_hash_table_unref(reader->texts);
	buffer_clear(&reader->text);
	g_free(reader);
}

bool load_events_are_declared(const struct schema *schema)
{
	FOR_EACH (const struct stream_class, stream_class, schema->streams)
		FOR_EACH (const struct event_class, class, stream_class->events)
			if (lttng_ust_load_class(class->name))
				return true;
	return false;
}

/* Returns the reader's lasting copy of what its `text` buffer holds. */
static const char *intern_text(struct load_event_reader *reader)
{
	char *text = g_hash_table_lookup(reader->texts, buffer_string(&reader->text));

	if (!text) {
		text = g_strdup(reader->text.data);
		g_hash_table_add(reader->texts, text);
		reader->text_bytes += reader->text.length;
	}
	return text;
}

static void add_event(struct load_event_reader *reader, const struct stream_cursor *cursor,
		      const struct load_class *class, GArray *events)
{
	struct load_event event = {0};

	if (!lttng_ust_read_load_event(reader->contexts, cursor, class, &event, &reader->text))
		return;
	event.text = intern_text(reader);
	g_array_append_val(events, event);
	reader->event_count++;
}

static bool is_within_limits(const struct load_event_reader *reader)
{
	return reader->event_count <= LIMIT_LOAD_EVENTS &&
	       reader->text_bytes <= LIMIT_LOAD_TEXT_BYTES;
}

/* Returns false if a file could not be read. The scan reports that, and all damage. */
static bool read_stream(struct load_event_reader *reader, const struct stream *stream,
			const struct load_class **classes_by_name, GArray *events)
{
	struct stream_position *position =
		&g_array_index(reader->positions, struct stream_position, stream->number);
	struct stream_cursor cursor = {0};
	bool is_complete = true;

	cursor_start(&cursor, reader->trace_set, stream->packets, *position, false, READ_BYTES);
	while (is_within_limits(reader)) {
		enum cursor_status status = cursor_next(&cursor);

		if (status == CURSOR_DAMAGE)
			is_complete &= cursor.damage != PACKET_IO_ERROR;
		else if (status != CURSOR_EVENT)
			break;
		else if (UNLIKELY(classes_by_name[cursor.decoder.class->name_number]))
			add_event(reader, &cursor,
				  classes_by_name[cursor.decoder.class->name_number], events);
	}
	*position = cursor_position(&cursor);
	cursor_clear(&cursor);
	return is_complete;
}

static int by_time(const void *a, const void *b)
{
	return COMPARE(((const struct load_event *)a)->time, ((const struct load_event *)b)->time);
}

bool load_events_read(struct load_event_reader *reader, GArray *events, bool *is_complete,
		      GError **error)
{
	const struct trace_set *trace_set = reader->trace_set;
	g_autofree const struct load_class **classes_by_name =
		g_new(const struct load_class *, trace_set->names->len + 1);
	g_autoptr(GPtrArray) traces = trace_set_distinct_traces(trace_set);
	g_autoptr(GHashTable) schemas = g_hash_table_new(NULL, NULL);

	for (uint32_t name = 0; name < trace_set->names->len; name++)
		classes_by_name[name] = lttng_ust_load_class(trace_set_name(trace_set, name));
	FOR_EACH (const struct trace, trace, traces)
		if (load_events_are_declared(trace_schema(trace)))
			g_hash_table_add(schemas, trace_schema(trace));
	g_array_set_size(reader->positions, trace_set->streams->len);
	FOR_EACH (const struct stream, stream, trace_set->streams)
		if (g_hash_table_contains(schemas, stream_file_schema(stream->file)))
			*is_complete &= read_stream(reader, stream, classes_by_name, events);
	if (!is_within_limits(reader))
		return error_set(error, ERROR_TOO_LARGE,
				 "the trace has more than %d events that describe loaded binaries, "
				 "or more than %zu MiB of paths in them",
				 LIMIT_LOAD_EVENTS, LIMIT_LOAD_TEXT_BYTES / MIB);
	g_array_sort(events, by_time);
	return true;
}

void load_events_save(const GArray *events, struct buffer *out)
{
	nanos previous_time = 0;

	for (size_t i = 0; i < events->len; i++) {
		const struct load_event *event = &g_array_index(events, struct load_event, i);

		varint_put(out, event->time - previous_time);
		varint_put(out, event->process.trace);
		varint_put(out, event->process.pid);
		varint_put(out, event->ip);
		varint_put(out, event->base);
		varint_put(out, event->size);
		varint_put(out, event->kind);
		varint_put(out, event->is_pic);
		varint_put(out, event->is_from_state_dump);
		varint_put(out, event->has_bias);
		varint_put_bytes(out, event->text, strlen(event->text));
		previous_time = event->time;
	}
}

bool load_events_restore(struct load_event_reader *reader, struct varint_reader *in, GArray *events)
{
	struct load_event event = {0};

	while (in->at < in->end && !in->broken) {
		size_t size;

		event.time += varint_get(in);
		event.process.trace = (uint64_t)varint_get(in);
		event.process.pid = (uint64_t)varint_get(in);
		event.ip = (uint64_t)varint_get(in);
		event.base = (uint64_t)varint_get(in);
		event.size = (uint64_t)varint_get(in);
		event.kind = varint_get_below(in, LOAD_EVENT_KIND_COUNT);
		event.is_pic = varint_get(in);
		event.is_from_state_dump = varint_get(in);
		event.has_bias = varint_get(in);

		const char *text = varint_get_bytes(in, &size);

		reader->text.length = 0;
		buffer_append(&reader->text, text, size);
		event.text = intern_text(reader);
		g_array_append_val(events, event);
	}
	if (in->broken)
		g_array_set_size(events, 0);
	return !in->broken;
}
