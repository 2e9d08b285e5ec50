#include "core/query/derived_field.h"

/* These two start the definitions of a row's `of_event` and `of_span`. */
#define OF_EVENT(function) \
	static struct value function(G_GNUC_UNUSED const struct derived_context *context, \
				     const struct record *event)
#define OF_SPAN(function) \
	static struct value function(G_GNUC_UNUSED const struct derived_context *context, \
				     const struct span *span)

static struct value id_value(int64_t id)
{
	return id == NO_ID ? (struct value){VALUE_ABSENT} : value_of_integer(id, UNIT_NONE);
}

static struct value time_value(nanos time, nanos origin, enum value_unit unit)
{
	return time == NANOS_MAX ? (struct value){VALUE_ABSENT}
				 : value_of_integer(time - origin, unit);
}

static struct value symbol_value(const struct derived_context *context, const struct record *event,
				 enum symbol_part part)
{
	const struct query_context *query = context->query;

	return value_of_string(query->interface->find_symbol(query->analysis, event->cursor, part));
}

static struct value class_name(const struct event_class *class)
{
	return value_of_string(event_class_label(class));
}

static struct value class_host(const struct event_class *class)
{
	return value_of_string(class->stream_class->schema->hostname);
}

static struct value class_log_level(const struct event_class *class)
{
	return class->has_log_level ? value_of_integer(class->log_level, UNIT_NONE)
				    : (struct value){VALUE_ABSENT};
}

/* A level is written as `WARNING` or as `TRACE_WARNING`, in either case. */
static bool parse_log_level(const char *word, int128 *number)
{
	for (int level = 0; level <= MAX_LOG_LEVEL; level++) {
		const char *name = event_class_log_level_name(
			&(struct event_class){.has_log_level = true, .log_level = level});

		*number = level;
		if (!g_ascii_strcasecmp(word, name) ||
		    !g_ascii_strcasecmp(word, name + strlen("TRACE_")))
			return true;
	}
	return false;
}

OF_EVENT(event_stream)
{
	return value_of_string(event->cursor->packet->file->name);
}

OF_EVENT(event_trace)
{
	return value_of_string(derived_trace_name(event->cursor->packet->file->trace));
}

OF_EVENT(event_tid)
{
	return id_value(event->thread->tid);
}

OF_EVENT(event_pid)
{
	return id_value(event->thread->pid);
}

OF_EVENT(event_comm)
{
	return value_of_bytes(event->thread->comm);
}

OF_EVENT(event_time)
{
	return time_value(cursor_time(event->cursor), 0, UNIT_TIME);
}

OF_EVENT(event_elapsed)
{
	return time_value(cursor_time(event->cursor), context->first_time, UNIT_ELAPSED);
}

OF_EVENT(event_function)
{
	return symbol_value(context, event, SYMBOL_FUNCTION);
}

OF_EVENT(event_binary)
{
	return symbol_value(context, event, SYMBOL_BINARY);
}

OF_EVENT(event_source)
{
	return symbol_value(context, event, SYMBOL_SOURCE);
}

OF_SPAN(span_name)
{
	return value_of_bytes(span->name);
}

OF_SPAN(span_cpu)
{
	return id_value(span->thread.cpu);
}

OF_SPAN(span_tid)
{
	return id_value(span->thread.tid);
}

OF_SPAN(span_pid)
{
	return id_value(span->thread.pid);
}

OF_SPAN(span_comm)
{
	return value_of_bytes(span->thread.comm);
}

OF_SPAN(span_time)
{
	return time_value(span->begin.time, 0, UNIT_TIME);
}

OF_SPAN(span_elapsed)
{
	return time_value(span->begin.time, context->first_time, UNIT_ELAPSED);
}

OF_SPAN(span_duration)
{
	return time_value(span->is_unfinished ? NANOS_MAX : span->duration, 0, UNIT_DURATION);
}

OF_SPAN(span_self)
{
	return time_value(span->is_unfinished ? NANOS_MAX : span->self, 0, UNIT_DURATION);
}

OF_SPAN(span_depth)
{
	return value_of_integer(span->depth, UNIT_NONE);
}

OF_SPAN(span_lossy)
{
	return value_of_integer(span->is_lossy, UNIT_NONE);
}

#define TEXT .type = {VALUE_TEXT}
#define INTEGER(unit) .type = {VALUE_INTEGER, unit, .bits = 64, .is_signed = true}

static const char *const cpu_paths[] = {"packet_context.cpu_id", "context.cpu_id",
					"payload.perf_cpu", NULL};

const struct derived_field derived_fields[] = {
	{"name", TEXT, .of_class = class_name, .of_span = span_name},
	{"stream", TEXT, .of_event = event_stream},
	{"@cpu", INTEGER(UNIT_NONE), .paths = cpu_paths, .of_span = span_cpu},
	{"@tid", INTEGER(UNIT_NONE), RECORD_NEEDS_TID, .of_event = event_tid, .of_span = span_tid},
	{"@pid", INTEGER(UNIT_NONE), RECORD_NEEDS_THREAD, .of_event = event_pid,
	 .of_span = span_pid},
	{"@comm", TEXT, RECORD_NEEDS_THREAD, .of_event = event_comm, .of_span = span_comm},
	{"@host", TEXT, .of_class = class_host},
	{"@trace", TEXT, .of_event = event_trace},
	{"@loglevel", INTEGER(UNIT_NONE), .of_class = class_log_level,
	 .parse_word = parse_log_level},
	{"@time", INTEGER(UNIT_TIME), .of_event = event_time, .of_span = span_time},
	{"@elapsed", INTEGER(UNIT_ELAPSED), .of_event = event_elapsed, .of_span = span_elapsed},
	{"@func", TEXT, RECORD_NEEDS_SYMBOLS, .of_event = event_function},
	{"@bin", TEXT, RECORD_NEEDS_SYMBOLS, .of_event = event_binary},
	{"@src", TEXT, RECORD_NEEDS_SYMBOLS, .of_event = event_source},
	{"@duration", INTEGER(UNIT_DURATION), .of_span = span_duration},
	{"@self", INTEGER(UNIT_DURATION), .of_span = span_self},
	{"@depth", INTEGER(UNIT_NONE), .of_span = span_depth},
	{"@lossy", INTEGER(UNIT_NONE), .of_span = span_lossy},
};

const size_t derived_field_count = G_N_ELEMENTS(derived_fields);

const struct derived_field *derived_field_find(const char *name, size_t length)
{
	for (size_t i = 0; i < derived_field_count; i++)
		if (strlen(derived_fields[i].name) == length &&
		    !memcmp(derived_fields[i].name, name, length))
			return &derived_fields[i];
	return NULL;
}

struct field_path *derived_field_path(const struct derived_field *field,
				      const struct program *program)
{
	struct field_path *found = NULL;

	for (const char *const *path = field->paths; *path && !found; path++)
		found = field_path_new(program, *path);
	return found;
}
