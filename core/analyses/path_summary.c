#include "core/analyses/path_summary.h"

#include "core/query/external_sort.h"

struct summing {
	struct path_summary *summary;
	struct rank_picker picker;
	struct external_sort *durations;
	size_t picked;
	GArray *by_frame; /* a uint32_t for each frame: the place of its chain, plus 1 */
	piece_visitor *observe;
	void *context;
};

static bool add_duration(void *context, const struct path_subject *subject, GError **error)
{
	struct summing *summing = context;
	struct path_subject *slowest = &summing->summary->slowest;

	if (!subject->number || subject->end - subject->begin > slowest->end - slowest->begin)
		*slowest = *subject;
	return external_sort_add(summing->durations, &(uint128){subject->end - subject->begin}, 1,
				 error);
}

static uint64_t rank_of_percentile(uint64_t count, unsigned percent)
{
	return (count * percent + 99) / 100 - 1;
}

static void take_limit(struct rank_picker *picker, uint128 duration)
{
	struct summing *summing = CONTAINER_OF(picker, struct summing, picker);

	summing->summary->limits[summing->picked++] = (int64_t)duration;
	picker->rank = summing->picked < SPEED_COUNT
			       ? rank_of_percentile(summing->summary->count, 90)
			       : UINT64_MAX;
}

static bool has_speed(const struct path_summary *summary, const struct path_subject *subject,
		      enum span_speed speed)
{
	int64_t duration = subject->end - subject->begin;

	return speed == SPEED_TYPICAL ? duration <= summary->limits[speed]
				      : duration >= summary->limits[speed];
}

static bool count_speeds(void *context, const struct path_subject *subject,
			 G_GNUC_UNUSED GError **error)
{
	struct path_summary *summary = context;

	for (enum span_speed speed = 0; speed < SPEED_COUNT; speed++) {
		if (has_speed(summary, subject, speed)) {
			summary->counts[speed]++;
			summary->sums[speed] += subject->end - subject->begin;
		}
	}
	return true;
}

static void add_piece(void *context, const struct path_piece *piece)
{
	const struct summing *summing = context;
	struct path_summary *summary = summing->summary;

	if (piece->chain >= summing->by_frame->len)
		g_array_set_size(summing->by_frame, piece->chain + 1);

	uint32_t *place = &g_array_index(summing->by_frame, uint32_t, piece->chain);

	if (!*place)
		*place = g_array_append_val(summary->chains, (struct chain_sum){piece->chain})->len;

	struct chain_sum *chain = &g_array_index(summary->chains, struct chain_sum, *place - 1);

	chain->sum += piece->end - piece->begin;
	chain->spans += chain->last_subject != piece->subject->number + 1;
	chain->last_subject = piece->subject->number + 1;
	for (enum span_speed speed = 0; speed < SPEED_COUNT; speed++)
		chain->sums[speed] +=
			has_speed(summary, piece->subject, speed) ? piece->end - piece->begin : 0;
	if (summing->observe)
		summing->observe(summing->context, piece);
}

bool path_summary_compute(struct path_summary *summary, struct analyses *analyses,
			  struct selection *selection, piece_visitor *observe, void *context,
			  GError **error)
{
	g_auto(scoped_path_subjects) subjects = {0};
	g_autoptr(GArray) by_frame = g_array_new(false, true, sizeof(uint32_t));

	*summary = (struct path_summary){analyses->system, string_table_new(),
					 g_array_new(false, false, sizeof(struct chain_sum))};
	if (!path_subjects_find(&subjects, analyses, selection, true, error))
		return false;
	summary->count = subjects.count;
	if (!summary->count)
		return true;

	struct summing summing = {summary,
				  {rank_of_percentile(summary->count, 50), take_limit},
				  external_sort_new(&analyses->system->budget, MIN_RUN_KEYS),
				  0,
				  by_frame,
				  observe,
				  context};
	bool has_limits = path_subjects_list(&subjects, add_duration, &summing, error) &&
			  external_sort_pick(summing.durations, &summing.picker, error);

	external_sort_free(summing.durations);
	return has_limits && path_subjects_list(&subjects, count_speeds, summary, error) &&
	       critical_path_walk(&subjects, summary->frames, add_piece, &summing, error);
}

void path_summary_clear(struct path_summary *summary)
{
	string_table_free(summary->frames);
	g_clear_pointer(&summary->chains, g_array_unref);
}

static int by_difference(const void *first, const void *second, void *summary)
{
	const struct chain_sum *a = first, *b = second;
	int order =
		COMPARE(chain_mean(summary, b, SPEED_SLOW) - chain_mean(summary, b, SPEED_TYPICAL),
			chain_mean(summary, a, SPEED_SLOW) - chain_mean(summary, a, SPEED_TYPICAL));

	return order ? order : COMPARE(b->sum, a->sum);
}

struct result_table *path_summary_table(const struct path_summary *summary)
{
	struct result_table *table = result_table_new(summary->system->index);
	g_autoptr(GArray) chains = g_array_copy(summary->chains);
	g_auto(scoped_buffer) text = {0};

	result_table_add_key(table, "chain", UNIT_NONE);
	result_table_add_column(table, "sum", UNIT_DURATION)->adds_up = true;
	result_table_add_column(table, "spans", UNIT_NONE)->adds_up = true;
	result_table_add_column(table, "typical", UNIT_DURATION)->adds_up = true;
	result_table_add_column(table, "slow", UNIT_DURATION)->adds_up = true;
	g_array_sort_with_data(chains, by_difference, (void *)summary);
	for (size_t i = 0; i < chains->len; i++) {
		const struct chain_sum *chain = &g_array_index(chains, struct chain_sum, i);

		text.length = 0;
		frame_put_chain(summary->frames, chain->chain, summary->system->strings, &text);

		const struct cell cells[] = {
			cell_of_bytes(bytes_of_buffer(&text)), cell_of_integer(chain->sum),
			cell_of_integer(chain->spans),
			cell_of_integer(chain_mean(summary, chain, SPEED_TYPICAL)),
			cell_of_integer(chain_mean(summary, chain, SPEED_SLOW))};

		result_table_add_row(table, (struct bytes){0}, cells, G_N_ELEMENTS(cells));
	}
	return table;
}
