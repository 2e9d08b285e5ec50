/*
 * CSV and TSV have one row for each event. The table of one class has a column for each field, and
 * a table of mixed classes has a cell of JSON for each scope.
 */
#include "render/events/columns.h"
#include "render/events/event_formats.h"
#include "render/events/json_template.h"
#include "render/events/time_columns.h"

struct event_rows {
	struct columns *columns; /* NULL in a table of mixed classes */
	struct line_templates templates;
};

static const struct time_columns csv_times = {"", ",", ",", "", ""},
				 tsv_times = {"", "\t", "\t", "", ""};

/* The last columns of a table of mixed classes. */
static const enum scope json_scopes[] = {SCOPE_PACKET_CONTEXT, SCOPE_COMMON_CONTEXT, SCOPE_PAYLOAD};

static void write_stream_and_packet(const struct line_context *context,
				    G_GNUC_UNUSED struct field field, struct buffer *out)
{
	const struct table_dialect *dialect = context->templates->dialect;
	const struct packet *packet = context->cursor->packet;

	dialect->put_text(out, bytes_of(packet->file->name));
	buffer_putc(out, dialect->separator);
	buffer_put_integer(out, packet->number);
	buffer_putc(out, dialect->separator);
}

static void write_cell(const struct line_context *context, struct field field, struct buffer *out)
{
	table_cell_put_field(out, context->templates->dialect, field, context->cell,
			     context->scratch);
}

static void add_cell(struct line_builder *builder, const struct node *node)
{
	bool is_csv = builder->templates->dialect == &csv_dialect;

	if (line_node_is_short_integer(node) && !node->class->labels) {
		buffer_puts(&builder->text, node->class->base == 16 ? "0x" : "");
		line_builder_add_integer(builder, node, node->class->base == 16);
	} else if (line_node_is_byte_string(node)) {
		line_builder_add(builder, is_csv ? LINE_OP_CSV_STRING : LINE_OP_PLAIN_STRING, node)
			->write = write_cell;
	} else {
		line_builder_add_call(builder, node, write_cell);
	}
}

static void add_field_cells(struct line_builder *builder, const struct event_rows *table,
			    const struct event_class *class)
{
	for (size_t i = 0; i < table->columns->names->len; i++) {
		const struct node *node = columns_node(table->columns, class, i);

		buffer_putc(&builder->text, table->templates.dialect->separator);
		if (node && node->scope == SCOPE_PACKET_CONTEXT) {
			struct line_builder cell = line_builder_start_inner(builder);

			add_cell(&cell, node);
			*line_builder_add_inner(builder, LINE_OP_PACKET_FIELDS, NULL, 1) =
				line_builder_finish(&cell);
		} else if (node) {
			add_cell(builder, node);
		}
	}
}

static void add_json_cell(struct line_builder *builder, const struct program *program,
			  enum scope scope)
{
	buffer_putc(&builder->text, builder->templates->dialect->separator);
	json_template_add_scope(builder, program, scope);
}

static void add_row(struct line_builder *builder, const struct event_rows *table,
		    const struct event_class *class, const struct program *program)
{
	const struct table_dialect *dialect = table->templates.dialect;

	buffer_putc(&builder->text, dialect->separator);
	if (class->name)
		dialect->put_text(&builder->text, bytes_of(class->name));
	buffer_putc(&builder->text, dialect->separator);
	line_builder_add(builder, LINE_OP_EVENT_OFFSET, NULL);
	if (table->columns) {
		add_field_cells(builder, table, class);
	} else {
		add_json_cell(builder, program, SCOPE_COMMON_CONTEXT);
		add_json_cell(builder, program, SCOPE_PAYLOAD);
	}
	buffer_puts(&builder->text, dialect->line_end);
}

static void compile(struct line_builder *builder, const struct event_class *class,
		    const struct program *program, enum line_part part)
{
	const struct event_rows *table = builder->templates->settings;

	if (part == LINE_PART_EVENT)
		add_row(builder, table, class, program);
	else if (part == LINE_PART_PACKET_HEAD)
		line_builder_add_call(builder, NULL, write_stream_and_packet);
	else if (!table->columns)
		add_json_cell(builder, program, SCOPE_PACKET_CONTEXT);
}

static void put_title(struct buffer *out, const struct table_dialect *dialect, const char *title)
{
	if (out->length)
		buffer_putc(out, dialect->separator);
	dialect->put_text(out, bytes_of(title));
}

static void put_titles(struct buffer *out, const struct event_rows *table)
{
	for (size_t i = 0; i < FIXED_COLUMN_COUNT; i++)
		put_title(out, table->templates.dialect, fixed_columns[i]);
	if (table->columns) {
		FOR_EACH (const char, name, table->columns->names)
			put_title(out, table->templates.dialect, name);
	} else {
		for (size_t i = 0; i < G_N_ELEMENTS(json_scopes); i++)
			put_title(out, table->templates.dialect, scope_name(json_scopes[i]));
	}
	buffer_puts(out, table->templates.dialect->line_end);
}

static bool prepare(struct format_file *file, G_GNUC_UNUSED GError **error)
{
	struct event_rows *table = file->state;

	if (!table) {
		table = file->state = g_new0(struct event_rows, 1);
		table->columns = file->name != NO_INDEX ? columns_new() : NULL;
		line_templates_init(&table->templates, compile, table);
		table->templates.dialect =
			file->format == &csv_format ? &csv_dialect : &tsv_dialect;
	}
	if (table->columns) {
		g_autoptr(GPtrArray) classes = trace_set_event_classes(file->index->trace_set);

		columns_bind(table->columns, classes, file->name);
	}
	if (!file->header.length)
		put_titles(&file->header, table);
	return true;
}

static void free_state(void *state)
{
	struct event_rows *table = state;

	line_templates_clear(&table->templates);
	g_clear_pointer(&table->columns, columns_free);
	g_free(table);
}

static size_t state_memory(const void *table)
{
	return ((const struct event_rows *)table)->templates.bytes;
}

static struct line_templates *templates_of(const struct format_writer *writer)
{
	return &((struct event_rows *)writer->file->state)->templates;
}

static void put_csv_record(void *writer, const struct record *record)
{
	time_columns_put_line(writer, csv_times, templates_of(writer), record->cursor);
}

static void put_tsv_record(void *writer, const struct record *record)
{
	time_columns_put_line(writer, tsv_times, templates_of(writer), record->cursor);
}

/* The time columns have the same length in both dialects. */
static void measure_record(void *writer, const struct record *record)
{
	time_columns_measure_line(writer, csv_times, templates_of(writer), record->cursor);
}

const struct format csv_format = {
	.name = "csv",
	.suffix = ".csv",
	.needs_first_time = true,
	.uses_drain = true,
	.prepare = prepare,
	.free_state = free_state,
	.state_memory = state_memory,
	.put_record = put_csv_record,
	.measure_record = measure_record,
};

const struct format tsv_format = {
	.name = "tsv",
	.suffix = ".tsv",
	.needs_first_time = true,
	.uses_drain = true,
	.prepare = prepare,
	.free_state = free_state,
	.state_memory = state_memory,
	.put_record = put_tsv_record,
	.measure_record = measure_record,
};
