/*
 * Turns records into the columns of row groups. Any table can be read through its fields. The
 * tables of events are the large ones, so their values are taken straight from the decoder instead,
 * which halves the time.
 */
#include "render/events/parquet/parquet.h"

#include "render/events/parquet/schema.h"
#include "render/value/cell_format.h"
#include "render/value/table_cell.h"
#include "render/value/text_value.h"

/* A table with many columns gets short pages, so that all its open pages hold about this many. */
#define VALUES_IN_OPEN_PAGES 262144
#define MIN_PAGE_ROWS 64
#define NANOS_PER_MICROSECOND 1000

/*
 * A chunk usually has a few thousand events, so a row group has about 150,000. One class has only
 * some of a chunk's events. A trace with many streams has chunks that are ten times as large.
 */
#define CHUNKS_PER_ROW_GROUP 32
#define CHUNKS_PER_ROW_GROUP_OF_CLASS 64
#define CHUNKS_PER_ROW_GROUP_OF_MANY_STREAMS 4
#define MANY_STREAMS 256

/* The state of a writer. */
struct row_group {
	const struct parquet_schema *schema;
	nanos first_time;	       /* from which `elapsed_ns` counts */
	struct column_writer *columns; /* NULL until the first row */
	uint64_t row_count;
	uint32_t page_rows, rows_left_in_page;

	/* In the table of one class, the fields of the last event's class, by column. */
	const struct event_class *class;
	const GPtrArray *class_nodes;

	const struct column_writer *too_narrow; /* the first column that a value did not fit */
	GError *error;

	struct buffer value, text, cell, scratch;
	struct page_workspace workspace;
};

static void begin_block(struct format_writer *writer)
{
	struct row_group *group = writer->state;

	group->schema = writer->file->state;
	group->first_time = writer->file->first_time;
	group->page_rows = CLAMP(VALUES_IN_OPEN_PAGES / group->schema->column_count, MIN_PAGE_ROWS,
				 MAX_PAGE_ROWS);
}

static void clear_writer(struct format_writer *writer)
{
	struct row_group *group = writer->state;

	for (size_t i = 0; group->columns && i < group->schema->column_count; i++)
		column_writer_clear(&group->columns[i]);
	g_free(group->columns);
	g_clear_error(&group->error);
	buffer_clear(&group->value);
	buffer_clear(&group->text);
	buffer_clear(&group->cell);
	buffer_clear(&group->scratch);
	page_workspace_clear(&group->workspace);
}

static COLD void refuse_value(struct row_group *group, struct column_writer *column)
{
	if (!group->too_narrow)
		group->too_narrow = column;
	column_writer_add_null(column);
}

static ALWAYS_INLINE void add_integer(struct row_group *group, struct column_writer *column,
				      int128 value)
{
	if (UNLIKELY(column->type.kind == PARQUET_DECIMAL))
		column_writer_add_decimal(column, value);
	else if (UNLIKELY(value != (int64_t)value && column->type.is_signed))
		refuse_value(group, column);
	else
		column_writer_add_number(column, (uint64_t)value);
}

/* The time is rounded down. One that is 292,000 years away has a null, and `time_ns` has it. */
static inline void add_timestamp(struct column_writer *column, nanos time)
{
	if (LIKELY(time == (uint64_t)time)) {
		column_writer_add_number(column, (uint64_t)time / NANOS_PER_MICROSECOND);
		return;
	}

	int128 microseconds = time / NANOS_PER_MICROSECOND - (time % NANOS_PER_MICROSECOND < 0);

	if (microseconds == (int64_t)microseconds)
		column_writer_add_number(column, (uint64_t)microseconds);
	else
		column_writer_add_null(column);
}

/* A value with several labels has bars between them, and a value with none has a null. */
static NEVER_INLINE void add_new_label(struct row_group *group, struct column_writer *column,
				       struct field field, uint64_t key)
{
	if (field.node->class->labels && text_value_join_labels(&group->text, field))
		column_writer_add_known_text(column, field.node, key,
					     bytes_of_buffer(&group->text));
	else
		column_writer_add_null(column);
}

static ALWAYS_INLINE void add_label(struct row_group *group, struct column_writer *column,
				    struct field field, uint64_t value)
{
	if (!column_writer_repeat_text(column, field.node, value))
		add_new_label(group, column, field, value);
}

static void put_plain_text(struct buffer *out, struct bytes text)
{
	buffer_append(out, text.data, text.size);
}

/* Adds a compound field, or a number among texts, as the cell of a table shows it. */
static NEVER_INLINE void add_as_text(struct row_group *group, struct column_writer *column,
				     const struct value *value)
{
	static const struct table_dialect unquoted = {.put_text = put_plain_text};

	group->text.length = group->cell.length = 0;
	if (value->field.node) {
		table_cell_put_field(&group->text, &unquoted, value->field, &group->cell,
				     &group->scratch);
	} else {
		struct cell cell = cell_format_of_value(value, &group->cell, &group->scratch);

		cell_format_put_plain(&group->text, &cell);
	}
	column_writer_add_text(column, bytes_of_buffer(&group->text));
}

/* Adds a value to one column, or to two if it is an enumeration. Returns the next column. */
static struct column_writer *add_value(struct row_group *group, struct column_writer *column,
				       bool is_enumeration, const struct value *value)
{
	if (is_enumeration && value->kind == VALUE_INTEGER && value->field.node)
		add_label(group, column++, value->field, (uint64_t)value->integer);
	else if (is_enumeration)
		column_writer_add_null(column++);

	enum parquet_kind kind = column->type.kind;

	if (value->kind == VALUE_ABSENT)
		column_writer_add_null(column);
	else if (kind == PARQUET_STRING && value->kind == VALUE_TEXT)
		column_writer_add_text(column, value->text);
	else if (kind == PARQUET_STRING)
		add_as_text(group, column, value);
	else if (kind == PARQUET_FLOAT)
		column_writer_add_number(column,
					 parquet_float_bits(value->real, column->type.bits));
	else if (kind == PARQUET_TIMESTAMP)
		add_timestamp(column, value->integer);
	else if (value->kind == VALUE_FIELD) /* a variable-length integer past 64 bits */
		refuse_value(group, column);
	else
		add_integer(group, column, value->integer);
	return column + 1;
}

static void add_table_row(struct row_group *group, const struct record *record)
{
	struct column_writer *column = group->columns;

	FOR_EACH (struct record_field, field, group->schema->fields) {
		struct value value = record_field_read(field, record, &group->value);

		column = add_value(group, column,
				   parquet_is_enumeration(group->schema, field_index), &value);
	}
}

/* The string never changes, so its address stands for it. */
static ALWAYS_INLINE void add_constant_string(struct column_writer *column, const char *text)
{
	if (!text)
		column_writer_add_null(column);
	else if (!column_writer_repeat_text(column, text, 0))
		column_writer_add_known_text(column, text, 0, bytes_of(text));
}

/* Adds the columns that `fixed_columns` names, and returns the next one. */
static struct column_writer *add_fixed_columns(struct row_group *group,
					       const struct stream_cursor *cursor)
{
	struct column_writer *column = group->columns;
	nanos time = cursor_time(cursor);

	if (LIKELY(time != NANOS_MAX)) {
		add_integer(group, column++, time);
		add_integer(group, column++, time - group->first_time);
		add_timestamp(column++, time);
	} else {
		for (int i = 0; i < 3; i++)
			column_writer_add_null(column++);
	}
	add_constant_string(column++, cursor->decoder.class->name);
	add_constant_string(column++, cursor->packet->file->name);
	column_writer_add_number(column++, cursor->packet->number);
	column_writer_add_number(column++, cursor->event_position / 8);
	return column;
}

static struct bytes scope_as_json(struct row_group *group, const struct stream_cursor *cursor,
				  enum scope scope)
{
	group->text.length = 0;
	json_put_scope(&group->text, &cursor->decoder, scope, &group->scratch);
	return bytes_of_buffer(&group->text);
}

static void add_scopes(struct row_group *group, struct column_writer *column,
		       const struct stream_cursor *cursor)
{
	if (!column_writer_repeat_text(column, cursor->packet, 0))
		column_writer_add_known_text(column, cursor->packet, 0,
					     scope_as_json(group, cursor, SCOPE_PACKET_CONTEXT));
	column_writer_add_text(column + 1, scope_as_json(group, cursor, SCOPE_COMMON_CONTEXT));
	column_writer_add_text(column + 2, scope_as_json(group, cursor, SCOPE_PAYLOAD));
}

static NEVER_INLINE struct column_writer *add_any_field(struct row_group *group,
							struct column_writer *column,
							bool is_enumeration, struct field field)
{
	struct value value =
		field.node ? value_of_field(field, &group->scratch) : (struct value){VALUE_ABSENT};

	return add_value(group, column, is_enumeration, &value);
}

static void add_class_fields(struct row_group *group, struct column_writer *column,
			     const struct decoder *decoder)
{

	if (UNLIKELY(decoder->class != group->class)) {
		group->class = decoder->class;
		group->class_nodes =
			g_hash_table_lookup(group->schema->class_columns->by_class, decoder->class);
	}

	const GPtrArray *nodes = group->class_nodes;

	for (size_t i = 0, count = group->schema->inputs->len - FIXED_COLUMN_COUNT; i < count;
	     i++) {
		const struct node *node = i < nodes->len ? nodes->pdata[i] : NULL;
		bool is_enumeration = parquet_is_enumeration(group->schema, FIXED_COLUMN_COUNT + i);
		struct field field = field_root(node, node && node->scope <= SCOPE_PACKET_CONTEXT
							      ? &decoder->packet
							      : &decoder->event);

		if (node && node->is_plain && column[is_enumeration].type.kind == PARQUET_INTEGER) {
			uint64_t number = node->is_signed ? (uint64_t)field_signed(field)
							  : field_unsigned(field);

			if (is_enumeration)
				add_label(group, column++, field, number);
			column_writer_add_number(column++, number);
		} else if (node_is_text(node)) {
			column_writer_add_text(column++, field_text(field, &group->scratch));
		} else {
			column = add_any_field(group, column, is_enumeration, field);
		}
	}
}

static NEVER_INLINE void begin_page(struct row_group *group)
{
	const struct parquet_schema *schema = group->schema;

	if (!group->columns) {
		group->columns = g_new(struct column_writer, schema->column_count);
		for (size_t i = 0; i < schema->column_count; i++)
			column_writer_init(&group->columns[i], schema->columns[i].type,
					   group->page_rows, &group->workspace);
	}
	for (size_t i = 0; i < schema->column_count; i++)
		column_writer_end_page(&group->columns[i]);
	group->rows_left_in_page = group->page_rows;
}

static COLD void explain_refusal(struct row_group *group, const struct record *record)
{
	error_set(&group->error, ERROR_TOO_LARGE,
		  "a value of %s needs more than the 64 bits of its Parquet column; leave the "
		  "field out with columns/, or read the .jsonl",
		  group->schema->columns[group->too_narrow - group->columns].name);
	if (record->cursor)
		g_prefix_error(&group->error, "%s:%" PRIu64 ": in this packet, ",
			       record->cursor->packet->file->name, record->cursor->packet->offset);
}

static void put_record(void *writer, const struct record *record)
{
	struct row_group *group = ((struct format_writer *)writer)->state;

	if (UNLIKELY(!group->rows_left_in_page))
		begin_page(group);
	group->rows_left_in_page--;
	group->row_count++;
	if (group->schema->fields) {
		add_table_row(group, record);
	} else {
		struct column_writer *next = add_fixed_columns(group, record->cursor);

		if (group->schema->class_columns)
			add_class_fields(group, next, &record->cursor->decoder);
		else
			add_scopes(group, next, record->cursor);
	}
	if (UNLIKELY(group->too_narrow && !group->error))
		explain_refusal(group, record);
}

static bool end_block(struct format_writer *writer, GError **error)
{
	struct row_group *group = writer->state;

	if (group->error) {
		g_propagate_error(error, g_steal_pointer(&group->error));
		return false;
	}
	if (!group->row_count)
		return true;
	varint_put(&writer->report, group->row_count);
	for (size_t i = 0; i < group->schema->column_count; i++)
		parquet_report_column(&writer->report,
				      column_writer_finish(&group->columns[i], writer->out));
	return true;
}

static bool prepare(struct format_file *file, GError **error)
{
	const struct trace_set *trace_set = file->index->trace_set;

	if (file->state)
		return true;

	file->state = parquet_schema_new(file->source, file->arguments, file->name, error);
	if (!file->state)
		return false;
	if (trace_set->streams->len > MANY_STREAMS)
		file->chunks_per_block = CHUNKS_PER_ROW_GROUP_OF_MANY_STREAMS;
	else
		file->chunks_per_block = file->name == NO_INDEX ? CHUNKS_PER_ROW_GROUP
								: CHUNKS_PER_ROW_GROUP_OF_CLASS;
	buffer_puts(&file->header, PARQUET_MAGIC);
	return true;
}

static bool put_footer(const struct format_file *file, const struct block_report *blocks,
		       size_t block_count, struct spill_buffer *out, GError **error)
{
	const struct parquet_schema *schema = file->state;
	g_auto(scoped_buffer) footer = {0};

	return parquet_put_footer(schema->columns, schema->column_count, blocks, block_count,
				  &footer, error) &&
	       spill_buffer_append(out, footer.data, footer.length, error);
}

const struct format parquet_format = {
	.name = "parquet",
	.suffix = ".parquet",
	.needs_first_time = true,
	.prepare = prepare,
	.free_state = parquet_schema_free,
	.writer_state_size = sizeof(struct row_group),
	.begin_block = begin_block,
	.put_record = put_record,
	.end_block = end_block,
	.clear_writer = clear_writer,
	.put_footer = put_footer,
};
