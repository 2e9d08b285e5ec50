#include "core/query/distribution.h"

#include <math.h>

#include "core/util/round_numbers.h"

struct binning {
	struct distribution *distribution;
	const struct record_source *source;
	struct distribution_query query;
};

/* `out` gets each number's place in the counts, as a uint32_t. */
struct chunk_binning {
	const struct binning *binning;
	struct buffer *out;
	struct buffer scratch;
};

static void bin_record(void *context, const struct record *record)
{
	struct chunk_binning *chunk = context;
	const struct distribution *distribution = chunk->binning->distribution;
	struct value value =
		record_field_read(chunk->binning->query.field, record, &chunk->scratch);
	uint128 key, row = 0;

	if (!statistics_key_of_value(&value, &key) ||
	    record_source_is_lossy(chunk->binning->source, record) ||
	    (value.kind == VALUE_FLOAT && isinf(value.real)))
		return;
	if (chunk->binning->query.max_time_bins > 1)
		row = (record_time(&chunk->binning->source->scan, record) -
		       distribution->time_start) /
		      distribution->time_width;
	if (row >= distribution->time_bin_count)
		return;

	uint32_t place =
		row * distribution->values.count + value_bins_find(&distribution->values, key);

	buffer_append(chunk->out, &place, sizeof(place));
}

static void bin_chunk(void *context, struct chunk_task *task)
{
	struct chunk_binning chunk = {context, &task->out};

	record_source_read(chunk.binning->source, task->number, bin_record, &chunk, &task->error);
	buffer_clear(&chunk.scratch);
}

static bool count_chunk(void *context, struct chunk_task *task, G_GNUC_UNUSED GError **error)
{
	const struct binning *binning = context;
	const uint32_t *places = (const void *)task->out.data;

	for (size_t i = 0; i < task->out.length / sizeof(*places); i++)
		binning->distribution->counts[places[i]]++;
	return true;
}

static void choose_time_bins(struct distribution *distribution, struct distribution_query query,
			     struct time_range times)
{
	nanos width = round_step_up((times.last - times.first) / (query.max_time_bins - 2) + 1);

	distribution->time_width = width;
	distribution->time_start =
		query.origin + round_down_to_step(times.first - query.origin, width);
	distribution->time_bin_count = (times.last - distribution->time_start) / width + 1;
}

bool distribution_compute(struct distribution *distribution, struct record_source *source,
			  struct distribution_query query, GError **error)
{
	static const struct chunk_work work = {
		.task_size = sizeof(struct chunk_task), .work = bin_chunk, .finish = count_chunk};
	struct time_range times;
	struct group_query whole = {source, .value = query.field, .skips_infinities = true,
				    .counts_lossy = true, .times = &times};
	g_autoptr(scoped_result_table) summary = groups_compute(&whole, error);
	struct cell cells[STATISTICS_IN_ALL + 1];

	*distribution = (struct distribution){.time_bin_count = query.max_time_bins == 1};
	if (!summary)
		return false;
	result_table_read_row(summary, 0, cells);
	memcpy(distribution->statistics, cells, sizeof(distribution->statistics));
	distribution->lossy = cells[STATISTICS_IN_ALL].integer;
	if (!distribution->statistics[STATISTIC_COUNT].integer)
		return true;
	value_bins_choose(&distribution->values, distribution->statistics, query.max_value_bins);
	if (query.max_time_bins > 1 && !time_range_is_empty(times))
		choose_time_bins(distribution, query, times);
	if (!distribution->time_bin_count)
		return true;
	distribution->counts =
		g_new0(uint64_t, distribution->time_bin_count * distribution->values.count);
	return record_source_run(source, &work, &(struct binning){distribution, source, query},
				 error);
}

void distribution_clear(struct distribution *distribution)
{
	g_clear_pointer(&distribution->counts, g_free);
}
