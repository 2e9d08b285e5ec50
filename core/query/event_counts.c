#include "core/query/event_counts.h"

struct sighting {
	nanos time;
	uint32_t name, stream;
};

struct survey {
	struct index *index;
	const struct filter *filter;
	void (*note)(struct survey *survey, const struct sighting *sighting);
	struct name_count *counts; /* by name */
	struct histogram *histogram;
	uint32_t *rows; /* of the histogram, by name; 0 for none */
};

static void sight(void *context, struct cursor *cursor)
{
	struct sighting sighting = {cursor_time(cursor), cursor->decoder.class->name_number,
				    cursor->packet->file->stream->number};

	buffer_append(context, &sighting, sizeof(sighting));
}

static void read_chunk(void *context, struct chunk_task *task)
{
	const struct survey *survey = context;

	chunk_read(survey->index, task->chunk, survey->filter, sight, &task->out, &task->error);
}

static bool note_chunk(void *context, struct chunk_task *task, G_GNUC_UNUSED GError **error)
{
	struct survey *survey = context;
	const struct sighting *sightings = (const void *)task->out.data;

	for (size_t i = 0; i < task->out.length / sizeof(*sightings); i++)
		survey->note(survey, &sightings[i]);
	return true;
}

static bool run_survey(struct survey *survey, struct filter *filter, GError **error)
{
	static const struct chunk_work work = {sizeof(struct chunk_task), read_chunk, note_chunk};

	survey->filter = filter;
	return chunks_run(survey->index, filter, &(size_t){0}, &work, survey, error);
}

static void count_name(struct survey *survey, const struct sighting *sighting)
{
	struct name_count *count = &survey->counts[sighting->name];

	count->events++;
	if (sighting->time != NANOS_MAX)
		span_add(&count->span, sighting->time);
}

static int by_frequency(const void *first, const void *second, void *catalog)
{
	const struct name_count *a = first, *b = second;

	if (a->events != b->events)
		return COMPARE(b->events, a->events);
	return strcmp(catalog_name(catalog, a->name), catalog_name(catalog, b->name));
}

bool census_take(struct census *census, struct index *index, struct filter *filter, GError **error)
{
	size_t names = index->catalog->names->len;
	g_autofree struct name_count *counts = g_new(struct name_count, names);

	*census = (struct census){g_array_new(false, false, sizeof(struct name_count)), 0,
				  SPAN_EMPTY};
	if (!filter && !index_complete(index))
		return fail_stopping(error);
	for (uint32_t name = 0; name < names; name++) {
		struct track track = filter ? (struct track){.span = SPAN_EMPTY}
					    : index_track(index, TRACK_OF_NAME(name));

		counts[name] = (struct name_count){name, track.events, track.span};
	}
	if (filter &&
	    !run_survey(&(struct survey){.index = index, .note = count_name, .counts = counts},
			filter, error))
		return false;
	for (size_t name = 0; name < names; name++) {
		if (counts[name].events)
			g_array_append_val(census->names, counts[name]);
		census->events += counts[name].events;
		span_join(&census->span, counts[name].span);
	}
	g_array_sort_with_data(census->names, by_frequency, index->catalog);
	return true;
}

void census_clear(struct census *census)
{
	g_clear_pointer(&census->names, g_array_unref);
}

static void count_in_bin(struct survey *survey, const struct sighting *sighting)
{
	const struct histogram *histogram = survey->histogram;
	nanos bin = (sighting->time - histogram->start) / histogram->width;

	if (bin < 0 || bin >= histogram->bins || sighting->time == NANOS_MAX)
		return;
	histogram->counts[sighting->stream * histogram->bins + (size_t)bin]++;
	if (survey->rows[sighting->name])
		histogram->counts[survey->rows[sighting->name] * histogram->bins + (size_t)bin]++;
}

bool histogram_fill(struct histogram *histogram, const struct census *census, struct index *index,
		    struct filter *filter, GError **error)
{
	g_autofree uint32_t *rows = g_new0(uint32_t, index->catalog->names->len);

	histogram->counts = g_new0(uint64_t, (histogram->stream_count + histogram->name_count) *
						     histogram->bins);
	for (size_t i = 0; i < histogram->name_count; i++)
		rows[g_array_index(census->names, struct name_count, i).name] =
			histogram->stream_count + i;
	return !histogram->bins || run_survey(&(struct survey){.index = index,
							       .note = count_in_bin,
							       .histogram = histogram,
							       .rows = rows},
					      filter, error);
}
