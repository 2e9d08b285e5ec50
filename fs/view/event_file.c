#include "fs/view/event_file_internal.h"

bool event_file_needs_own_index(const struct session *session, const struct event_file_spec *spec)
{
	return spec->packet ||
	       (spec->file && spec->file->has_duplicates && !session->trace_set->options.follow);
}

static struct event_index *new_own_index(struct session *session,
					 const struct event_file_spec *spec)
{
	GPtrArray *packets = g_ptr_array_new();

	if (spec->packet)
		g_ptr_array_add(packets, spec->packet);
	else
		g_ptr_array_extend(packets, spec->file->packets, NULL, NULL);
	return index_new_for_packets(session->index,
				     spec->format->is_sized_by_scan ? session->index->sizer : NULL,
				     packets);
}

static void clear_report(void *report)
{
	g_bytes_unref(((struct block_report *)report)->report);
}

/* Forgets all that was prepared and measured. */
static void start_afresh(struct event_file *file)
{
	const struct event_file_spec *spec = &file->spec;
	struct session *session = file->session;

	format_file_clear(&file->output);
	record_source_free(file->output.source);
	file->output =
		(struct format_file){.format = spec->format,
				     .arguments = spec->arguments,
				     .item = spec->item,
				     .context = spec->context,
				     .style = session->options->style,
				     .symbols = session->symbols,
				     .index = file->own_index ? file->own_index : session->index,
				     .name = spec->name,
				     .packet = spec->packet};
	g_array_set_size(file->blocks, 0);
	g_array_set_size(file->reports, 0);
	spill_buffer_clear(&file->footer);
	file->has_header = file->is_complete = false;
	file->next_chunk = file->next_piece = 0;
	file->next_place = (struct block_place){.previous_stamp = NO_STAMP};
}

struct event_file *event_file_new(struct session *session, const struct event_file_spec *spec)
{
	struct event_file *file = g_new0(struct event_file, 1);

	file->session = session;
	file->spec = *spec;
	file->spec.arguments = g_strdup(spec->arguments);
	file->own_index =
		event_file_needs_own_index(session, spec) ? new_own_index(session, spec) : NULL;
	file->blocks = g_array_new(false, false, sizeof(struct file_block));
	file->reports = g_array_new(false, false, sizeof(struct block_report));
	g_array_set_clear_func(file->reports, clear_report);
	start_afresh(file);
	return file;
}

void event_file_free(struct event_file *file)
{
	start_afresh(file);
	index_free(file->own_index);
	g_array_unref(file->blocks);
	g_array_unref(file->reports);
	g_free((char *)file->spec.arguments);
	shared_unref(file->spec.table);
	if (file->spec.free_context)
		file->spec.free_context(file->spec.context);
	g_free(file);
}

static struct record_source *new_source(const struct event_file *file)
{
	const struct event_file_spec *spec = &file->spec;

	if (spec->table)
		return record_source_new(spec->table);
	if (!spec->selection)
		return NULL;

	struct record_source *source = selection_source(spec->selection);

	if (file->own_index) {
		source->scan.index = file->own_index;
		return source;
	}
	if (spec->name != NO_INDEX)
		record_source_filter(source)->name = spec->name;
	if (spec->file)
		record_source_filter(source)->file = spec->file;
	return source;
}

bool event_file_can_grow(const struct event_file *file)
{
	const struct format *format = file->spec.format;

	if (file->spec.table || (file->spec.selection && file->spec.selection->table->is_snapshot))
		return false;
	return format->appends_pieces ||
	       (format->put_record && !format->put_piece && !format->put_footer);
}

static bool prepare_format(struct event_file *file, GError **error)
{
	struct format_file *output = &file->output;
	const struct format *format = output->format;
	/* The format's state may point into the old source until it has been prepared again. */
	G_GNUC_UNUSED g_autoptr(scoped_record_source) old_source = output->source;

	output->source = new_source(file);
	if (format->needs_first_time)
		output->first_time = index_first_time(file->session->index);
	/* What was cancelled above may have given a wrong window or a wrong first time. */
	if (operation_is_cancelled())
		return error_cancelled(error);
	if (format->prepare && !format->prepare(output, error))
		return false;
	if (!format->put_record)
		return true;
	if (!record_source_prepare(output->source, error))
		return false;
	if (output->source->scan.index)
		output->index = output->source->scan.index;
	return true;
}

/* Prepares the file for the present generation of the trace set, unless that has been done. */
static bool prepare(struct event_file *file, GError **error)
{
	uint64_t now = file->session->trace_set->generation + 1;
	bool grows = event_file_can_grow(file);

	if (file->prepared_at == now || (file->is_complete && !grows))
		return true;
	if (!grows || !file->has_header)
		start_afresh(file);
	file->is_complete = false;
	if (!prepare_format(file, error))
		return false;
	file->prepared_at = now;
	return true;
}

bool event_file_print_to(struct event_file *file, event_file_sink *sink, void *context,
			 GError **error)
{
	return prepare(file, error) &&
	       (file->is_complete || event_file_print_pass(file, sink, context, error));
}

char *event_file_damage(const struct event_file *file)
{
	const struct event_file_spec *spec = &file->spec;
	const char *name = spec->file ? spec->file->name : NULL;
	const struct table *table = spec->selection ? spec->selection->table : spec->table;
	char *damage = NULL;

	if (spec->format->shows_damage || (table && table->shows_damage))
		return NULL;
	if (!spec->packet)
		damage = problems_first_error(file->session->trace_set->problems, name);
	if (!damage)
		damage = problems_first_error(file->output.index->problems, name);
	if (!damage && spec->packet && spec->packet->status)
		damage = g_strdup_printf("%s:%" PRIu64 ": error: the packet's status is %s",
					 spec->packet->file->name, spec->packet->offset,
					 packet_status_text(spec->packet, PACKET_OK));
	return damage;
}

bool event_file_measure(struct event_file *file, const struct block_keeper *keeper, GError **error)
{
	size_t counter = event_file_size_counter(file->session, &file->spec);

	if (!prepare(file, error))
		return false;
	if (file->is_complete)
		return true;
	if (counter != NO_SIZE_COUNTER)
		return event_file_measure_from_totals(file, counter, error);
	if (event_file_load_blocks(file))
		return true;
	if (!event_file_measure_pass(file, keeper, error))
		return false;
	event_file_store_blocks(file);
	return true;
}

size_t event_file_block_at(const struct event_file *file, uint64_t offset)
{
	size_t low = 0, high = event_file_block_count(file);

	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;

		if (event_file_block_start(file, middle) <= offset)
			low = middle;
		else
			high = middle;
	}
	return low;
}

size_t event_file_memory(const struct event_file *file)
{
	const struct format_file *output = &file->output;

	return sizeof(*file) + event_file_block_count(file) * sizeof(struct file_block) +
	       output->header.capacity + file->footer.memory.capacity +
	       (output->state && output->format->state_memory
			? output->format->state_memory(output->state)
			: 0);
}
