#include "core/symbols/load_events.h"

#include <limits.h>

#define READ_BYTES (256 * KIB)
#define MAX_BUILD_ID_BYTES 64
#define STATE_DUMP_PREFIX "lttng_ust_statedump:"
#define DLOPEN_PREFIX "lttng_ust_dl:"

/*
 * The event `lttng_ust_dl:dlclose` is left out, because a library stays in memory until its last
 * handle is closed.
 */
static const struct load_class {
	const char *name;
	enum load_event_kind kind;
} load_classes[] = {
	{STATE_DUMP_PREFIX "start", LOAD_EVENT_DUMP_START},
	{STATE_DUMP_PREFIX "bin_info", LOAD_EVENT_LOAD},
	{STATE_DUMP_PREFIX "build_id", LOAD_EVENT_BUILD_ID},
	{STATE_DUMP_PREFIX "debug_link", LOAD_EVENT_DEBUG_LINK},
	{"lttng_ust_lib:load", LOAD_EVENT_LOAD},
	{"lttng_ust_lib:build_id", LOAD_EVENT_BUILD_ID},
	{"lttng_ust_lib:debug_link", LOAD_EVENT_DEBUG_LINK},
	{"lttng_ust_lib:unload", LOAD_EVENT_UNLOAD},
	{DLOPEN_PREFIX "dlopen", LOAD_EVENT_LOAD},
	{DLOPEN_PREFIX "dlmopen", LOAD_EVENT_LOAD},
	{DLOPEN_PREFIX "build_id", LOAD_EVENT_BUILD_ID},
	{DLOPEN_PREFIX "debug_link", LOAD_EVENT_DEBUG_LINK},
};

struct load_event_reader {
	const struct trace_set *trace_set;
	struct event_contexts *contexts;
	GArray *positions; /* For each stream, this is the struct stream_position to go on from. */
	GHashTable *texts; /* `texts` holds each distinct string once. */
	size_t event_count, text_bytes;
	struct buffer text, scratch;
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
	buffer_clear(&reader->scratch);
	g_free(reader);
}

static const struct load_class *find_load_class(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(load_classes); i++)
		if (!g_strcmp0(name, load_classes[i].name))
			return &load_classes[i];
	return NULL;
}

static bool stream_class_has_load_events(const struct stream_class *stream_class)
{
	FOR_EACH (const struct event_class, class, stream_class->events)
		if (find_load_class(class->name))
			return true;
	return false;
}

bool load_events_are_declared(const struct schema *schema)
{
	FOR_EACH (const struct stream_class, stream_class, schema->streams)
		if (stream_class_has_load_events(stream_class))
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

/* The node of the result is NULL if the payload has no such member. */
static struct field payload_member(const struct decoder *decoder, const char *name)
{
	return field_root(event_context_member(decoder->program, SCOPE_PAYLOAD, name),
			  &decoder->event);
}

static bool is_small_integer(const struct node *node)
{
	return node && node->class->kind == FIELD_INTEGER && node->class->bits <= 64;
}

static bool read_integer(const struct decoder *decoder, const char *name, uint64_t *value)
{
	struct field field = payload_member(decoder, name);

	if (!is_small_integer(field.node))
		return false;
	*value = field_unsigned(field);
	return true;
}

static bool read_path(struct load_event_reader *reader, struct field field)
{
	if (!field.node ||
	    (field.node->class->kind != FIELD_STRING && field.node->class->kind != FIELD_TEXT))
		return false;

	struct bytes path = field_text(field, &reader->scratch);

	if (!path.size || path.size >= PATH_MAX)
		return false;
	buffer_append(&reader->text, path.data, path.size);
	return true;
}

/* A build ID is an array of bytes in CTF 1.8, and may be a BLOB in CTF 2. */
static bool read_build_id(struct load_event_reader *reader, struct field field)
{
	bool is_blob = field.node && field.node->class->kind == FIELD_BLOB;
	bool is_array = field.node && field.node->class->kind == FIELD_ARRAY &&
			is_small_integer(field.node->children);
	uint64_t length = is_blob || is_array ? field_length(field) : 0;

	if (!length || length > MAX_BUILD_ID_BYTES)
		return false;
	for (size_t i = 0; i < length; i++) {
		uint8_t byte = is_blob ? field_bytes(field).data[i]
				       : (uint8_t)field_unsigned(field_element(field, i));

		buffer_put_hex(&reader->text, &byte, 1);
	}
	return true;
}

/* Returns false if the event lacks a field that its kind needs. */
static bool read_payload(struct load_event_reader *reader, const struct decoder *decoder,
			 struct load_event *event)
{
	uint64_t is_pic = true;

	reader->text.length = 0;
	if (event->kind != LOAD_EVENT_DUMP_START && !read_integer(decoder, "baddr", &event->base))
		return false;
	switch (event->kind) {
	case LOAD_EVENT_LOAD:
		/* Only the state dump has `is_pic`, since a library is always relocatable. */
		read_integer(decoder, "is_pic", &is_pic);
		event->is_pic = is_pic;
		/* The vDSO has no size and no file. */
		return read_integer(decoder, "memsz", &event->size) && event->size &&
		       read_path(reader, payload_member(decoder, "path"));
	case LOAD_EVENT_BUILD_ID:
		return read_build_id(reader, payload_member(decoder, "build_id"));
	case LOAD_EVENT_DEBUG_LINK:
		return read_integer(decoder, "crc", &event->size) &&
		       read_path(reader, payload_member(decoder, "filename"));
	default:
		return true;
	}
}

static void add_event(struct load_event_reader *reader, const struct stream_cursor *cursor,
		      const struct load_class *class, GArray *events)
{
	struct load_event event = {
		.time = cursor_time(cursor),
		.process = event_context_process(reader->contexts, cursor),
		.kind = class->kind,
		.has_bias = g_str_has_prefix(class->name, DLOPEN_PREFIX),
		.is_from_state_dump = g_str_has_prefix(class->name, STATE_DUMP_PREFIX),
	};

	if (!read_payload(reader, &cursor->decoder, &event))
		return;
	event_context_ip(reader->contexts, cursor, &event.ip);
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
		classes_by_name[name] = find_load_class(trace_set_name(trace_set, name));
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
