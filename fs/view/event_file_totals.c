/*
 * Measures a file from the totals that the scan has kept in each chunk, without reading its events.
 * A window of time reads only the chunks at its two ends.
 */
#include "fs/view/event_file_internal.h"

static bool narrows_only_time(const struct selection *selection)
{
	while (selection->parent && selection->selector == NARROW_BY_TIME)
		selection = selection->parent;
	return !selection->parent;
}

size_t event_file_size_counter(const struct session *session, const struct event_file_spec *spec)
{
	if (!spec->format->is_sized_by_scan || !session->index->sizer ||
	    !narrows_only_time(spec->selection))
		return NO_SIZE_COUNTER;
	if (event_file_needs_own_index(session, spec))
		return SIZE_COUNTER_ALL;
	if (spec->file)
		return SIZE_COUNTER_OF_FILE(spec->file->number);
	return spec->name == NO_INDEX ? SIZE_COUNTER_ALL : SIZE_COUNTER_OF_NAME(spec->name);
}

bool event_file_counted_size(const struct session *session, const struct event_file_spec *spec,
			     uint64_t *size)
{
	size_t counter = event_file_size_counter(session, spec);

	if (counter == NO_SIZE_COUNTER || spec->selection->parent ||
	    event_file_needs_own_index(session, spec) || !session->index->is_complete)
		return false;
	*size = index_size_counter(session->index, counter).bytes;
	return true;
}

/* Reads a chunk to learn what it adds to the file, and corrects its total to that. */
static bool measure_chunk(const struct event_file *file, const struct chunk *chunk,
			  struct chunk_total *total, GError **error)
{
	g_auto(scoped_buffer) gap = {0};
	struct format_writer writer;

	format_writer_begin(&writer, &file->output, chunk->number, &file->next_place, &gap);

	bool is_read =
		event_file_read_records(file, 1, file->spec.format->measure_record, &writer, error);

	total->bytes = gap.length + writer.measured;
	total->has_last = writer.last_stamp != NO_STAMP;
	total->last = writer.last_stamp;
	format_writer_clear(&writer);
	return is_read;
}

static void add_chunk(struct event_file *file, const struct chunk_total *total)
{
	/* A block of a followed trace may have been rendered, so it must not grow. */
	if (file->session->trace_set->options.follow)
		event_file_add_block(file, BLOCK_RECORDS, file->next_chunk, total->bytes);
	else
		event_file_add_or_join(file, file->next_chunk, total->bytes);
	if (total->has_last)
		file->next_place.previous_stamp = total->last;
}

bool event_file_measure_from_totals(struct event_file *file, size_t counter, GError **error)
{
	const struct filter *window =
		file->spec.selection->parent ? file->output.source->scan.filter : NULL;
	/*
	 * A total counts its first delta from the counter's event before. It is right for the file
	 * only if that event is the file's last one too.
	 */
	bool has_same_stamp = !window || !file->next_chunk;
	struct chunk_total total;

	if (!index_complete(file->output.index))
		return error_cancelled(error);
	for (; file->next_chunk < index_chunk_count(file->output.index); file->next_chunk++) {
		const struct chunk *chunk = index_chunk(file->output.index, file->next_chunk);

		if (!chunk)
			return error_cancelled(error);
		if (window && !filter_time_may_pass(window, chunk)) {
			has_same_stamp = false;
			continue;
		}
		if (!chunk_find_total(chunk, counter, &total))
			continue;

		nanos counter_stamp = total.has_last ? total.last : NO_STAMP;

		if (window && !(has_same_stamp && filter_time_passes_all(window, chunk)) &&
		    !measure_chunk(file, chunk, &total, error))
			return false;
		add_chunk(file, &total);
		has_same_stamp = file->next_place.previous_stamp == counter_stamp;
	}
	file->has_header = file->is_complete = true;
	return true;
}
