#include "render/events/record_table.h"

#include "core/util/number_format.h"
#include "render/events/columns.h"
#include "render/value/json_value.h"

#define TEXT_TYPE \
	{ \
		VALUE_TEXT \
	}
#define INTEGER_TYPE(value_unit) \
	{ \
		VALUE_INTEGER, value_unit, 64, true \
	}

enum event_column {
	EVENT_TIME_NS,
	EVENT_ELAPSED_NS,
	EVENT_TIME,
	EVENT_NAME,
	EVENT_STREAM,
	EVENT_PACKET,
	EVENT_OFFSET,
	/* In the table of one class, its fields take the place of these three. */
	EVENT_PACKET_CONTEXT,
	EVENT_CONTEXT,
	EVENT_PAYLOAD,
	EVENT_COLUMN_COUNT,
};

static const struct table_column event_columns[EVENT_COLUMN_COUNT] = {
	{"time_ns", INTEGER_TYPE(UNIT_TIME)},
	{"elapsed_ns", INTEGER_TYPE(UNIT_ELAPSED)},
	{"time", INTEGER_TYPE(UNIT_TIME), .is_calendar = true},
	{"name", TEXT_TYPE},
	{"stream", TEXT_TYPE},
	{"packet", INTEGER_TYPE(UNIT_NONE)},
	{"offset", INTEGER_TYPE(UNIT_NONE)},
	{"packet_context", TEXT_TYPE, .is_json = true},
	{"context", TEXT_TYPE, .is_json = true},
	{"payload", TEXT_TYPE, .is_json = true},
};

enum span_column {
	SPAN_BEGIN_NS,
	SPAN_END_NS,
	SPAN_DURATION_NS,
	SPAN_SELF_NS,
	SPAN_ELAPSED_NS,
	SPAN_NAME,
	SPAN_TID,
	SPAN_COMM,
	SPAN_CPU,
	SPAN_DEPTH,
	SPAN_LOSSY,
	SPAN_WINDOW,
	SPAN_BEGIN,
	SPAN_END,
	SPAN_COLUMN_COUNT,
};

static const struct table_column span_columns[SPAN_COLUMN_COUNT] = {
	{"begin_ns", INTEGER_TYPE(UNIT_TIME)},
	{"end_ns", INTEGER_TYPE(UNIT_TIME)},
	{"duration_ns", INTEGER_TYPE(UNIT_DURATION)},
	{"self_ns", INTEGER_TYPE(UNIT_DURATION)},
	{"elapsed_ns", INTEGER_TYPE(UNIT_ELAPSED)},
	{"name", TEXT_TYPE},
	{"tid", INTEGER_TYPE(UNIT_NONE)},
	{"comm", TEXT_TYPE},
	{"cpu", INTEGER_TYPE(UNIT_NONE)},
	{"depth", INTEGER_TYPE(UNIT_NONE)},
	{"lossy", INTEGER_TYPE(UNIT_NONE)},
	{"window", TEXT_TYPE},
	{"begin", TEXT_TYPE, .is_json = true},
	{"end", TEXT_TYPE, .is_json = true},
};

/* The first columns are copies of `columns`, and the others are zeroed. */
static struct record_table *table_new(size_t count, const struct table_column *columns,
				      size_t copied)
{
	struct record_table *table = g_new0(struct record_table, 1);

	table->column_count = count;
	table->columns = g_new0(struct table_column, count);
	table->fields = g_new0(struct record_field *, count);
	for (size_t i = 0; i < copied; i++) {
		table->columns[i] = columns[i];
		table->columns[i].name = g_strdup(columns[i].name);
	}
	return table;
}

void record_table_free(struct record_table *table)
{
	if (!table)
		return;
	for (size_t i = 0; i < table->column_count; i++) {
		g_free(table->columns[i].name);
		g_clear_pointer(&table->fields[i], record_field_free);
	}
	g_clear_pointer(&table->class_columns, columns_free);
	g_free(table->columns);
	g_free(table->fields);
	g_free(table);
}

static bool check_names(char **names, GError **error)
{
	if (g_strv_length(names) > MAX_LISTED_FIELDS)
		return error_set(error, ERROR_TOO_LARGE, "a path may name at most %d fields",
				 MAX_LISTED_FIELDS);
	for (size_t i = 0; !i || names[i]; i++) {
		if (!names[i] || !*names[i])
			return error_invalid(error, "a field's name is missing; write the names "
						    "with one comma between them, as in name,@cpu");
		if (g_strv_contains((const char *const *)names + i + 1, names[i]))
			return error_invalid(error, "the field %s is named twice", names[i]);
	}
	return true;
}

static char **split_names(const char *fields, GError **error)
{
	g_auto(GStrv) names = g_strsplit(fields, ",", 0);

	for (size_t i = 0; names[i]; i++)
		g_strstrip(names[i]);
	return check_names(names, error) ? g_steal_pointer(&names) : NULL;
}

bool record_table_check_fields(struct selections *selections, const struct selection *selection,
			       const char *fields, GError **error)
{
	g_auto(GStrv) names = split_names(fields, error);

	for (size_t i = 0; names && names[i]; i++)
		if (!selection_check_field(selections, selection, names[i], error))
			return false;
	return names;
}

struct record_table *record_table_of_fields(struct record_source *source, const char *fields,
					    GError **error)
{
	g_auto(GStrv) names = split_names(fields, error);

	if (!names)
		return NULL;

	g_autoptr(scoped_record_table) table = table_new(g_strv_length(names), NULL, 0);

	for (size_t i = 0; names[i]; i++) {
		if (!(table->fields[i] = record_field_new(source, names[i], error)))
			return NULL;
		table->columns[i].name = g_strdup(names[i]);
		table->columns[i].type = record_field_type(table->fields[i]);
	}
	return g_steal_pointer(&table);
}

static struct value value_of_buffer(const struct buffer *text)
{
	return value_of_bytes(bytes_of_buffer(text));
}

static struct value value_of_time(nanos time)
{
	return time == NANOS_MAX ? (struct value){VALUE_ABSENT} : value_of_integer(time, UNIT_TIME);
}

static struct value value_of_id(int64_t id)
{
	return id == NO_ID ? (struct value){VALUE_ABSENT} : value_of_integer(id, UNIT_NONE);
}

static void read_json_scope(struct table_row *row, size_t column,
			    const struct stream_cursor *cursor, enum scope scope)
{
	struct buffer *json = &row->buffers[column];

	json->length = 0;
	if (cursor)
		json_put_scope(json, &cursor->decoder, scope, &row->scratch);
	row->values[column] = cursor ? value_of_buffer(json) : (struct value){VALUE_ABSENT};
}

static void read_event(const struct record_table *table, const struct record *record,
		       struct table_row *row)
{
	const struct stream_cursor *cursor = record->cursor;
	const struct decoder *decoder = &cursor->decoder;
	struct value *values = row->values;

	values[EVENT_TIME_NS] = values[EVENT_TIME] = value_of_time(cursor_time(cursor));
	values[EVENT_NAME] = value_of_string(decoder->class->name);
	values[EVENT_STREAM] = value_of_string(cursor->packet->file->name);
	values[EVENT_PACKET] = value_of_integer(cursor->packet->number, UNIT_NONE);
	values[EVENT_OFFSET] = value_of_integer(cursor->event_position / 8, UNIT_NONE);
	if (!table->class_columns) {
		read_json_scope(row, EVENT_PACKET_CONTEXT, cursor, SCOPE_PACKET_CONTEXT);
		read_json_scope(row, EVENT_CONTEXT, cursor, SCOPE_COMMON_CONTEXT);
		read_json_scope(row, EVENT_PAYLOAD, cursor, SCOPE_PAYLOAD);
		return;
	}

	const GPtrArray *nodes =
		g_hash_table_lookup(table->class_columns->by_class, decoder->class);

	for (size_t i = FIXED_COLUMN_COUNT; i < table->column_count; i++) {
		size_t own = i - FIXED_COLUMN_COUNT;
		const struct node *node = own < nodes->len ? nodes->pdata[own] : NULL;

		if (node)
			values[i] = value_of_field(
				field_root(node, decoder_scope(decoder, node->scope).decoded),
				&row->buffers[i]);
		else
			values[i] = (struct value){VALUE_ABSENT};
	}
}

static struct record_table *class_table_new(const struct trace_set *trace_set, uint32_t name)
{
	g_autoptr(GPtrArray) classes = trace_set_event_classes(trace_set);
	struct columns *own = columns_new();

	columns_bind(own, classes, name);

	struct record_table *table =
		table_new(FIXED_COLUMN_COUNT + own->names->len, event_columns, FIXED_COLUMN_COUNT);
	struct table_column *columns = table->columns + FIXED_COLUMN_COUNT;

	table->class_columns = own;
	FOR_EACH (const char, column, own->names)
		columns[column_index].name = g_strdup(column);
	FOR_EACH_VALUE (GPtrArray, nodes, own->by_class)
		FOR_EACH (const struct node, node, nodes)
			if (node)
				value_type_join(&columns[node_index].type,
						value_type_of_node(node));
	return table;
}

void record_table_put_window(struct buffer *out, const struct span *span)
{
	buffer_put_integer(out, MIN(span->begin.time, span->end.time));
	buffer_puts(out, "ns..");
	buffer_put_integer(out, MAX(span->begin.time, span->end.time) + 1);
	buffer_puts(out, "ns");
}

static void read_span(G_GNUC_UNUSED const struct record_table *table, const struct record *record,
		      struct table_row *row)
{
	const struct span *span = record->span;
	struct buffer *window = &row->buffers[SPAN_WINDOW];
	struct value *values = row->values;

	values[SPAN_BEGIN_NS] = value_of_time(span->begin.time);
	values[SPAN_END_NS] = value_of_time(span->end.time);
	values[SPAN_DURATION_NS] = value_of_integer(span->duration, UNIT_DURATION);
	values[SPAN_SELF_NS] = value_of_integer(span->self, UNIT_DURATION);
	values[SPAN_NAME] = value_of_bytes(span->name);
	values[SPAN_TID] = value_of_id(span->thread.tid);
	values[SPAN_COMM] = value_of_bytes(span->thread.comm);
	values[SPAN_CPU] = value_of_id(span->thread.cpu);
	values[SPAN_DEPTH] = value_of_integer(span->depth, UNIT_NONE);
	values[SPAN_LOSSY] = value_of_integer(span->is_lossy, UNIT_NONE);
	window->length = 0;
	record_table_put_window(window, span);
	values[SPAN_WINDOW] = value_of_buffer(window);
	read_json_scope(row, SPAN_BEGIN, span->begin.cursor, SCOPE_PAYLOAD);
	read_json_scope(row, SPAN_END, span->end.cursor, SCOPE_PAYLOAD);
}

struct record_table *record_table_new(struct record_source *source, uint32_t name, GError **error)
{
	g_autoptr(scoped_record_table) table = NULL;
	size_t elapsed = source->span_kind ? (size_t)SPAN_ELAPSED_NS : (size_t)EVENT_ELAPSED_NS;

	if (source->span_kind) {
		table = table_new(SPAN_COLUMN_COUNT, span_columns, SPAN_COLUMN_COUNT);
		source->needs |= RECORD_NEEDS_EVENT | RECORD_NEEDS_THREAD;
	} else if (name == NO_INDEX) {
		table = table_new(EVENT_COLUMN_COUNT, event_columns, EVENT_COLUMN_COUNT);
	} else {
		table = class_table_new(source->index->trace_set, name);
	}
	table->read = source->span_kind ? read_span : read_event;
	table->fields[elapsed] = record_field_new(source, "@elapsed", error);
	return table->fields[elapsed] ? g_steal_pointer(&table) : NULL;
}

void record_table_read(const struct record_table *table, const struct record *record,
		       struct table_row *row)
{
	if (UNLIKELY(!row->values)) {
		row->count = table->column_count;
		row->values = g_new0(struct value, row->count);
		row->buffers = g_new0(struct buffer, row->count);
	}
	if (table->read)
		table->read(table, record, row);
	for (size_t i = 0; i < table->column_count; i++)
		if (table->fields[i])
			row->values[i] =
				record_field_read(table->fields[i], record, &row->buffers[i]);
}

void table_row_clear(struct table_row *row)
{
	for (size_t i = 0; i < row->count; i++)
		buffer_clear(&row->buffers[i]);
	g_free(row->values);
	g_free(row->buffers);
	buffer_clear(&row->scratch);
	*row = (struct table_row){0};
}
