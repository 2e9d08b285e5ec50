#include "core/query/event_counts.h"

struct counted_event {
	nanos time;
	uint32_t name, stream;
};

struct count_pass {
	struct record_source *source;
	void (*count)(struct count_pass *pass, const struct counted_event *event);
	struct name_count *counts; /* The index is the number of a name. */
	struct histogram *histogram;
	uint32_t *rows; /* the row of each name in the histogram, or 0 if it has none */
};

static void collect_event(void *context, const struct record *record)
{
	struct stream_cursor *cursor = record->cursor;
	struct counted_event event = {cursor_time(cursor), cursor->decoder.class->name_number,
				      cursor->packet->file->stream->number};

	buffer_append(context, &event, sizeof(event));
}

static void read_chunk(void *context, struct chunk_task *task)
{
	const struct count_pass *pass = context;

	record_source_read(pass->source, task->number, collect_event, &task->out, &task->error);
}

static bool count_chunk(void *context, struct chunk_task *task, G_GNUC_UNUSED GError **error)
{
	struct count_pass *pass = context;
	const struct counted_event *events = (const void *)task->out.data;

	for (size_t i = 0; i < task->out.length / sizeof(*events); i++)
		pass->count(pass, &events[i]);
	return true;
}

static bool run_pass(struct count_pass *pass, GError **error)
{
	static const struct chunk_work work = {sizeof(struct chunk_task), read_chunk, count_chunk};

	return record_source_run(pass->source, &work, pass, error);
}

static void count_name(struct count_pass *pass, const struct counted_event *event)
{
	struct name_count *count = &pass->counts[event->name];

	count->events++;
	if (event->time != NANOS_MAX)
		time_range_add(&count->time_range, event->time);
}

static int by_frequency(const void *first, const void *second, void *trace_set)
{
	const struct name_count *a = first, *b = second;

	if (a->events != b->events)
		return COMPARE(b->events, a->events);
	return strcmp(trace_set_name(trace_set, a->name), trace_set_name(trace_set, b->name));
}

bool event_counts_from_source(struct event_counts *event_counts, struct record_source *source,
			      GError **error)
{
	size_t names = source->scan.index->trace_set->names->len;
	g_autofree struct name_count *counts = g_new(struct name_count, names);
	struct count_pass pass = {.source = source, .count = count_name, .counts = counts};

	*event_counts = (struct event_counts){g_array_new(false, false, sizeof(struct name_count)),
					      0, TIME_RANGE_EMPTY};
	if (!record_source_prepare(source, error))
		return false;
	/* With no filter, the scan has done the counting. */
	if (!source->scan.filter && !index_complete(source->scan.index))
		return error_cancelled(error);
	for (uint32_t name = 0; name < names; name++) {
		struct index_counter counter =
			source->scan.filter ? (struct index_counter){.time_range = TIME_RANGE_EMPTY}
					    : index_size_counter(source->scan.index,
								 SIZE_COUNTER_OF_NAME(name));

		counts[name] = (struct name_count){name, counter.events, counter.time_range};
	}
	if (source->scan.filter && !run_pass(&pass, error))
		return false;
	for (size_t name = 0; name < names; name++) {
		if (counts[name].events)
			g_array_append_val(event_counts->names, counts[name]);
		event_counts->events += counts[name].events;
		time_range_join(&event_counts->time_range, counts[name].time_range);
	}
	g_array_sort_with_data(event_counts->names, by_frequency, source->scan.index->trace_set);
	return true;
}

void event_counts_clear(struct event_counts *event_counts)
{
	g_clear_pointer(&event_counts->names, g_array_unref);
}

static void count_in_bin(struct count_pass *pass, const struct counted_event *event)
{
	const struct histogram *histogram = pass->histogram;
	nanos bin = (event->time - histogram->start) / histogram->width;

	if (bin < 0 || bin >= histogram->bins || event->time == NANOS_MAX)
		return;
	histogram->counts[event->stream * histogram->bins + (size_t)bin]++;
	if (pass->rows[event->name])
		histogram->counts[pass->rows[event->name] * histogram->bins + (size_t)bin]++;
}

bool histogram_from_source(struct histogram *histogram, const struct event_counts *event_counts,
			   struct record_source *source, GError **error)
{
	g_autofree uint32_t *rows = g_new0(uint32_t, source->scan.index->trace_set->names->len);
	struct count_pass pass = {source, count_in_bin, .histogram = histogram, .rows = rows};

	histogram->counts = g_new0(uint64_t, (histogram->stream_count + histogram->name_count) *
						     histogram->bins);
	for (size_t i = 0; i < histogram->name_count; i++)
		rows[g_array_index(event_counts->names, struct name_count, i).name] =
			histogram->stream_count + i;
	return !histogram->bins || run_pass(&pass, error);
}
