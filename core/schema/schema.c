#include "core/schema/schema.h"

#include <stdlib.h>

/* The limit on a schema's footprint grows with its text. Real metadata needs far less. */
#define FOOTPRINT_PER_TEXT_BYTE 64

struct schema *schema_new(const char *version, size_t text_bytes)
{
	struct schema *schema = g_new0(struct schema, 1);

	schema->version = version;
	schema->env = g_array_new(false, false, sizeof(struct env_entry));
	schema->clocks = g_ptr_array_new();
	schema->streams = g_ptr_array_new();
	schema->streams_by_id = g_hash_table_new(g_int64_hash, g_int64_equal);
	schema->clocks_by_name = g_hash_table_new(g_str_hash, g_str_equal);
	schema->footprint_limit = 2 * LIMIT_FOOTPRINT + FOOTPRINT_PER_TEXT_BYTE * text_bytes;
	pthread_mutex_init(&schema->lock, NULL);
	return schema;
}

void schema_free(struct schema *schema)
{
	if (!schema)
		return;
	FOR_EACH (struct stream_class, stream, schema->streams)
		g_ptr_array_unref(stream->events);
	g_array_unref(schema->env);
	g_ptr_array_unref(schema->clocks);
	g_ptr_array_unref(schema->streams);
	g_hash_table_unref(schema->streams_by_id);
	g_hash_table_unref(schema->clocks_by_name);
	pthread_mutex_destroy(&schema->lock);
	arena_clear(&schema->arena);
	g_free(schema);
}

struct clock_class *schema_add_clock(struct schema *schema, const char *name)
{
	if (schema_clock(schema, name))
		return NULL;

	struct clock_class *clock = arena_new(&schema->arena, struct clock_class, 1);

	clock->name = arena_strdup(&schema->arena, name);
	clock->frequency = NANOS_PER_SECOND;
	g_ptr_array_add(schema->clocks, clock);
	g_hash_table_insert(schema->clocks_by_name, (char *)clock->name, clock);
	return clock;
}

struct stream_class *schema_add_stream(struct schema *schema, uint64_t id, uint64_t line)
{
	if (schema_stream(schema, id))
		return NULL;

	struct stream_class *stream = arena_new(&schema->arena, struct stream_class, 1);

	*stream = (struct stream_class){.id = id,
					.line = line,
					.schema = schema,
					.number = schema->streams->len,
					.events = g_ptr_array_new()};
	g_ptr_array_add(schema->streams, stream);
	g_hash_table_insert(schema->streams_by_id, &stream->id, stream);
	return stream;
}

struct event_class *schema_add_event(struct stream_class *stream, const char *name, uint64_t id,
				     uint64_t line)
{
	struct event_class *event = arena_new(&stream->schema->arena, struct event_class, 1);

	event->name = arena_strdup(&stream->schema->arena, name);
	event->id = id;
	event->line = line;
	event->stream_class = stream;
	g_ptr_array_add(stream->events, event);
	return event;
}

void schema_add_env(struct schema *schema, const char *name, const char *value, bool is_number)
{
	struct env_entry entry = {arena_strdup(&schema->arena, name),
				  arena_strdup(&schema->arena, value), is_number};

	g_array_append_val(schema->env, entry);
	if (!strcmp(name, "hostname") && !is_number)
		schema->hostname = entry.value;
	else if (!strcmp(name, "domain") && !is_number)
		schema->domain = entry.value;
	else if (!strcmp(name, "procname") && !is_number)
		schema->procname = entry.value;
	else if (!strcmp(name, "vpid") && is_number)
		schema->vpid = entry.value;
}

const struct env_entry *schema_env(const struct schema *schema, const char *name)
{
	for (size_t i = schema->env->len; i--;)
		if (!strcmp(g_array_index(schema->env, struct env_entry, i).name, name))
			return &g_array_index(schema->env, struct env_entry, i);
	return NULL;
}

struct clock_class *schema_clock(const struct schema *schema, const char *name)
{
	return g_hash_table_lookup(schema->clocks_by_name, name);
}

struct stream_class *schema_stream(const struct schema *schema, uint64_t id)
{
	return g_hash_table_lookup(schema->streams_by_id, &id);
}

const char *event_class_log_level_name(const struct event_class *class)
{
	static const char *const names[MAX_LOG_LEVEL + 1] = {
		"TRACE_EMERG",		"TRACE_ALERT",
		"TRACE_CRIT",		"TRACE_ERR",
		"TRACE_WARNING",	"TRACE_NOTICE",
		"TRACE_INFO",		"TRACE_DEBUG_SYSTEM",
		"TRACE_DEBUG_PROGRAM",	"TRACE_DEBUG_PROCESS",
		"TRACE_DEBUG_MODULE",	"TRACE_DEBUG_UNIT",
		"TRACE_DEBUG_FUNCTION", "TRACE_DEBUG_LINE",
		"TRACE_DEBUG"};

	if (!class->has_log_level || class->log_level < 0 || class->log_level > MAX_LOG_LEVEL)
		return NULL;
	return names[class->log_level];
}

bool schema_has_events(const struct schema *schema)
{
	FOR_EACH (const struct stream_class, stream, schema->streams)
		if (stream->events->len)
			return true;
	return false;
}

static int by_id(const void *a, const void *b)
{
	return COMPARE((*(struct event_class *const *)a)->id,
		       (*(struct event_class *const *)b)->id);
}

struct event_class *stream_class_search(const struct stream_class *stream, uint64_t id)
{
	const struct event_class *key = &(struct event_class){.id = id};

	if (!stream->events->len)
		return NULL;

	struct event_class **found =
		bsearch(&key, stream->events->pdata, stream->events->len, sizeof(void *), by_id);

	return found ? *found : NULL;
}

static void drop_repeated_ids(struct stream_class *stream, const struct reporter *reporter)
{
	struct event_class *previous = NULL;
	int kept = 0;

	FOR_EACH (struct event_class, event, stream->events) {
		if (previous && previous->id == event->id) {
			reporter_add(reporter, PROBLEM_SPEC_VIOLATION, event->line,
				     "event `%s` has id %" PRIu64 ", as `%s` on line %" PRIu64
				     " has; events with that id are read as the latter",
				     event_class_label(event), event->id,
				     event_class_label(previous), previous->line);
			continue;
		}
		stream->events->pdata[kept++] = previous = event;
	}
	g_ptr_array_set_size(stream->events, kept);
}

void stream_class_index_events(struct stream_class *stream, const struct reporter *reporter)
{
	g_ptr_array_sort(stream->events, by_id);
	drop_repeated_ids(stream, reporter);
	/* Larger ids are found by binary search, so that the table stays small. */
	stream->by_id_count = 4 * (size_t)stream->events->len + 256;
	stream->by_id =
		arena_new(&stream->schema->arena, struct event_class *, stream->by_id_count);
	FOR_EACH (struct event_class, event, stream->events)
		if (event->id < stream->by_id_count)
			stream->by_id[event->id] = event;
	if (field_class_has_role(stream->event_header, ROLE_EVENT_ID))
		return;
	if (stream->events->len == 1)
		stream->only_event = stream->events->pdata[0];
	else if (stream->events->len > 1)
		reporter_add(reporter, PROBLEM_DOUBT, stream->line,
			     "stream class %" PRIu64
			     " has %u event classes, but no id in its event "
			     "header; all events are read as id 0",
			     stream->id, stream->events->len);
}
