#include "render/events/parquet/parquet.h"

#include "render/events/parquet/row_group.h"

/*
 * A chunk usually has a few thousand events, so a row group has about 150,000. One class has only
 * some of a chunk's events. A trace with many streams has chunks that are ten times as large.
 */
#define CHUNKS_PER_ROW_GROUP 32
#define CHUNKS_PER_ROW_GROUP_OF_CLASS 64
#define CHUNKS_PER_ROW_GROUP_OF_MANY_STREAMS 4
#define MANY_STREAMS 256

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

static void free_state(void *schema)
{
	parquet_schema_free(schema);
}

static void begin_block(struct format_writer *writer)
{
	row_group_init(writer->state, writer->file->state, writer->file->first_time);
}

static void put_record(void *writer, const struct record *record)
{
	row_group_add(((struct format_writer *)writer)->state, record);
}

static bool end_block(struct format_writer *writer, GError **error)
{
	return row_group_finish(writer->state, writer->out, &writer->report, error);
}

static void clear_writer(struct format_writer *writer)
{
	row_group_clear(writer->state);
}

static bool put_footer(const struct format_file *file, const struct block_report *blocks,
		       size_t block_count, struct buffer *out, GError **error)
{
	const struct parquet_schema *schema = file->state;

	return parquet_put_footer(schema->columns, schema->column_count, blocks, block_count, out,
				  error);
}

const struct format parquet_format = {
	.name = "parquet",
	.suffix = ".parquet",
	.needs_first_time = true,
	.prepare = prepare,
	.free_state = free_state,
	.writer_state_size = sizeof(struct row_group),
	.begin_block = begin_block,
	.put_record = put_record,
	.end_block = end_block,
	.clear_writer = clear_writer,
	.put_footer = put_footer,
};
