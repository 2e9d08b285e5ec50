#include "core/schema/schema.h"

#include <stdlib.h>

#include "core/decode/program.h"

/* Honest metadata needs far less; what its aliases can add to that is fixed. */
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
			report(reporter, PROBLEM_BREACH, event->line,
			       "event `%s` has id %" PRIu64 ", as `%s` on line %" PRIu64
			       " has; events with that id are read as the latter",
			       event_class_label(event), event->id, event_class_label(previous),
			       previous->line);
			continue;
		}
		stream->events->pdata[kept++] = previous = event;
	}
	g_ptr_array_set_size(stream->events, kept);
}

static void index_events(struct stream_class *stream, const struct reporter *reporter)
{
	g_ptr_array_sort(stream->events, by_id);
	drop_repeated_ids(stream, reporter);
	/* Sparse ids are searched for instead, so that the table stays small. */
	stream->by_id_count = 4 * (size_t)stream->events->len + 256;
	stream->by_id =
		arena_new(&stream->schema->arena, struct event_class *, stream->by_id_count);
	FOR_EACH (struct event_class, event, stream->events)
		if (event->id < stream->by_id_count)
			stream->by_id[event->id] = event;
	if (class_has_role(stream->event_header, ROLE_EVENT_ID))
		return;
	if (stream->events->len == 1)
		stream->only_event = stream->events->pdata[0];
	else if (stream->events->len > 1)
		report(reporter, PROBLEM_DOUBT, stream->line,
		       "stream class %" PRIu64 " has %u event classes, but no id in its event "
		       "header; all events are read as id 0",
		       stream->id, stream->events->len);
}

static void charge(struct schema *schema, const struct field_class *class)
{
	if (class)
		schema->footprint = saturating_add(schema->footprint, class->footprint);
}

static bool fits_in_memory(struct stream_class *stream, const struct reporter *reporter)
{
	struct schema *schema = stream->schema;

	charge(schema, stream->packet_context);
	charge(schema, stream->event_header);
	FOR_EACH (const struct event_class, event, stream->events) {
		charge(schema, event->header_tail);
		charge(schema, stream->common_context);
		charge(schema, event->context);
		charge(schema, event->payload);
	}
	if (schema->footprint <= schema->footprint_limit)
		return true;
	report(reporter, PROBLEM_METADATA, stream->line,
	       "with their aliases written out, the classes pass the limit of %" PRIu64 " MiB",
	       schema->footprint_limit / MIB);
	return false;
}

static bool compiled(const struct program *program, const struct reporter *reporter)
{
	if (program->error)
		report(reporter, PROBLEM_METADATA, program->error_line, "%s", program->error);
	return !program->error;
}

static bool may_refer_to_packet(const struct field_class *class)
{
	return class && (class->referenced_scopes & BIT(SCOPE_PACKET_CONTEXT));
}

static bool compile_stream(struct stream_class *stream, const struct reporter *reporter)
{
	stream->context_program = compile_packet_context(stream);
	if (!compiled(stream->context_program, reporter))
		return false;
	stream->header_program = compile_event_header(stream);
	if (!compiled(stream->header_program, reporter))
		return false;
	/* A hidden field is shown if another depends on it, which must be known before use. */
	FOR_EACH (struct event_class, event, stream->events)
		if (may_refer_to_packet(stream->common_context) ||
		    may_refer_to_packet(event->context) || may_refer_to_packet(event->payload))
			event_program(event);
	program_settle_hidden(stream->context_program);
	return true;
}

bool schema_finish(struct schema *schema, const struct reporter *reporter)
{
	schema->header_program = compile_packet_header(schema);
	if (!compiled(schema->header_program, reporter))
		return false;
	FOR_EACH (struct stream_class, stream, schema->streams) {
		index_events(stream, reporter);
		if (!fits_in_memory(stream, reporter) || !compile_stream(stream, reporter))
			return false;
	}
	return true;
}

static void check_program(const struct program *program, const struct reporter *reporter)
{
	if (compiled(program, reporter) && program->breach)
		report(reporter, PROBLEM_BREACH, program->error_line, "%s", program->breach);
}

void schema_check(struct schema *schema, const struct reporter *reporter)
{
	FOR_EACH (struct stream_class, stream, schema->streams) {
		check_program(stream->context_program, reporter);
		check_program(stream->header_program, reporter);
		FOR_EACH (struct event_class, event, stream->events)
			check_program(event_program(event), reporter);
	}
}
