#include "render/events/format.h"

void format_file_clear(struct format_file *file)
{
	buffer_clear(&file->header);
	if (file->state && file->format->free_state)
		file->format->free_state(file->state);
	file->state = NULL;
}

void format_writer_begin(struct format_writer *writer, const struct format_file *file,
			 size_t first_chunk, const struct block_place *place, struct buffer *out)
{
	*writer = (struct format_writer){.out = out,
					 .file = file,
					 .first_chunk = first_chunk,
					 .state = g_malloc0(file->format->writer_state_size),
					 .last_stamp = NO_STAMP,
					 .place = place};
	if (file->format->begin_block)
		file->format->begin_block(writer);
}

bool format_writer_end(struct format_writer *writer, GError **error)
{
	const struct format *format = writer->file->format;

	return !format->end_block || format->end_block(writer, error);
}

void format_writer_clear(struct format_writer *writer)
{
	if (writer->file && writer->file->format->clear_writer)
		writer->file->format->clear_writer(writer);
	g_free(writer->state);
	buffer_clear(&writer->report);
	buffer_clear(&writer->scratch);
	buffer_clear(&writer->cell);
	buffer_clear(&writer->trial);
	*writer = (struct format_writer){0};
}

void format_writer_leave_gap(struct format_writer *writer, nanos value)
{
	writer->gap = (struct block_gap){true, writer->out->length, value};
	if (writer->place)
		writer->file->format->fill_gap(writer->file, writer->place, value, writer->out);
}
