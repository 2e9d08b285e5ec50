#include "core/query/groups.h"

#include <math.h>

#include "core/query/external_sort.h"
#include "core/util/error.h"
#include "core/util/key_set.h"
#include "core/util/round_numbers.h"

/* What is sorted is the key of a number, with the number of its group in the bits above. */
G_STATIC_ASSERT(MAX_GROUPS < 1 << (128 - NUMBER_KEY_BITS));
#define NUMBER_KEY_MASK (((uint128)1 << NUMBER_KEY_BITS) - 1)

#define MAX_SPLITS 100000000
#define MAX_RECENT_FIELDS 3
#define RECENT_KEY_BITS 9

/* What a group has beside its count, if the query has a value. */
struct group_sums {
	struct number_sum numbers;
	/* A query that has no columns for these leaves no room for them. */
	uint64_t lossy, joined;
	uint64_t summed;
	bool has_summed;
};

/* The groups of one chunk, or of all the chunks so far. */
struct group_set {
	struct key_set keys;
	struct buffer counts, sums; /* a uint64_t and perhaps a struct group_sums for each key */
	size_t sums_size;
	struct time_range times;
};

struct grouping {
	const struct group_query *query;
	struct record_field *const *keys;
	size_t key_count;
	struct record_field *splitting_key; /* a time with a step, in a table that occupies time */
	atomic_uint_fast64_t splits;	    /* the pieces beyond one for each row, so far */
	bool may_be_lossy;
	struct group_set all;
	struct external_sort *numbers;
};

/* This remembers the group of some values, so that they need not be packed again. */
struct recent_key {
	uint64_t words[MAX_RECENT_FIELDS];
	uint32_t group_plus_one;
};

/* The state of a thread while it reads one chunk. */
struct chunk_groups {
	struct grouping *grouping;
	struct group_set own;
	struct buffer *numbers;
	struct buffer key, field_text, cell_text, scratch;
	GError *error; /* set once this chunk alone has passed a limit */
	struct recent_key recent[1 << RECENT_KEY_BITS];
};

/*
 * The task's `out` holds the sort keys of the chunk's numbers, in which the groups have the chunk's
 * own numbering. Then it holds the sums of each of those groups, their counts and their keys.
 */
struct group_task {
	struct chunk_task chunk;
	size_t number_count;
	uint32_t group_count;
	struct time_range times;
};

static uint64_t *count_of(const struct group_set *set, uint32_t group)
{
	return (uint64_t *)(void *)set->counts.data + group;
}

static struct group_sums *sums_of(const struct group_set *set, uint32_t group)
{
	return (struct group_sums *)(void *)(set->sums.data + group * set->sums_size);
}

static uint32_t find_group(struct group_set *set, struct bytes key)
{
	uint32_t group = key_set_add(&set->keys, key);

	if (group == set->counts.length / sizeof(uint64_t)) {
		buffer_append(&set->counts, &(uint64_t){0}, sizeof(uint64_t));
		buffer_append(&set->sums, &(struct group_sums){0}, set->sums_size);
	}
	return group;
}

static bool check_limits(const struct group_set *set, GError **error)
{
	if (set->keys.count > MAX_GROUPS)
		return error_set(error, ERROR_TOO_LARGE,
				 "the keys make more than 1,000,000 groups; use fewer keys, give a "
				 "time a step as in @elapsed:1s, or narrow the selection");
	if (set->keys.keys.length > MAX_GROUP_KEY_BYTES)
		return error_set(error, ERROR_TOO_LARGE,
				 "the keys of the groups take more than %zu MiB; use fewer keys or "
				 "narrow the selection",
				 MAX_GROUP_KEY_BYTES / MIB);
	return true;
}

static void group_set_clear(struct group_set *set)
{
	key_set_clear(&set->keys);
	buffer_clear(&set->counts);
	buffer_clear(&set->sums);
}

static NEVER_INLINE uint32_t group_by_packing(struct chunk_groups *chunk,
					      const struct record *record)
{
	const struct group_query *query = chunk->grouping->query;
	uint32_t known = chunk->own.keys.count;

	chunk->key.length = 0;
	for (size_t i = 0; i < chunk->grouping->key_count; i++) {
		struct value value =
			record_field_read(chunk->grouping->keys[i], record, &chunk->field_text);
		struct cell cell = query->cell_of_value(&value, &chunk->cell_text, &chunk->scratch);

		cell_pack(&cell, &chunk->key);
	}

	uint32_t group = find_group(&chunk->own, bytes_of_buffer(&chunk->key));

	if (group == known)
		check_limits(&chunk->own, &chunk->error);
	return group;
}

/* Gets a word that tells a value from every other of its field, or returns false. */
static NEVER_INLINE bool identify_value(struct record_field *field, const struct record *record,
					struct buffer *scratch, uint64_t *word)
{
	struct value value = record_field_read(field, record, scratch);
	const struct node *node = value.field.node;

	if (value.kind == VALUE_TEXT) {
		*word = (uintptr_t)value.text.data;
		return field->name.column && field->name.column->is_stable;
	}
	*word = value.kind == VALUE_ABSENT ? (uint64_t)NO_VALUE : (uint64_t)value.integer;
	/* The same integer looks different where a class gives it labels or another base. */
	return value.kind == VALUE_ABSENT ||
	       (value.kind == VALUE_INTEGER && value.integer > NO_VALUE &&
		value.integer <= INT64_MAX && !value_is_hex(&value) &&
		!(node && node->class->labels));
}

/* This is compiled for each number of keys that is usual. */
static ALWAYS_INLINE uint32_t group_by_words(struct chunk_groups *chunk,
					     const struct record *record, size_t count)
{
	struct record_field *const *keys = chunk->grouping->keys;
	uint64_t words[MAX_RECENT_FIELDS] = {0}, hash = 0;

	for (size_t i = 0; i < count; i++) {
		if (LIKELY(keys[i]->number))
			words[i] = keys[i]->number(&keys[i]->bound, record);
		else if (!identify_value(keys[i], record, &chunk->field_text, &words[i]))
			return group_by_packing(chunk, record);
		hash = (hash + words[i]) * 0x9e3779b97f4a7c15;
	}

	struct recent_key *recent = &chunk->recent[hash >> (64 - RECENT_KEY_BITS)];

	if (UNLIKELY(!recent->group_plus_one ||
		     memcmp(recent->words, words, count * sizeof(*words)) != 0)) {
		memcpy(recent->words, words, sizeof(words));
		recent->group_plus_one = group_by_packing(chunk, record) + 1;
	}
	return recent->group_plus_one - 1;
}

static ALWAYS_INLINE uint32_t group_of_record(struct chunk_groups *chunk,
					      const struct record *record)
{
	size_t count = chunk->grouping->key_count;

	if (count == 1)
		return group_by_words(chunk, record, 1);
	if (count == 2)
		return group_by_words(chunk, record, 2);
	return count <= MAX_RECENT_FIELDS ? group_by_words(chunk, record, count)
					  : group_by_packing(chunk, record);
}

static void count_record(void *context, const struct record *record)
{
	struct chunk_groups *chunk = context;

	if (LIKELY(!chunk->error)) {
		uint32_t group = group_of_record(chunk, record);

		*count_of(&chunk->own, group) += 1 + record->more;
	}
}

/* Returns false if the record has no number.  */
static NEVER_INLINE bool read_any_number(struct chunk_groups *chunk, const struct record *record,
					 uint128 *key, struct number_sum *sum)
{
	const struct group_query *query = chunk->grouping->query;
	struct value value = record_field_read(query->value, record, &chunk->field_text);

	if (!statistics_key_of_value(&value, key) ||
	    (value.kind == VALUE_FLOAT && query->skips_infinities && isinf(value.real)))
		return false;
	*sum = number_sum_of(&value);
	return true;
}

static void measure_record(void *context, const struct record *record)
{
	struct chunk_groups *chunk = context;
	const struct group_query *query = chunk->grouping->query;
	bool is_lossy =
		chunk->grouping->may_be_lossy && record_source_is_lossy(query->source, record);
	int64_t integer = query->value->is_integer
				  ? query->value->number(&query->value->bound, record)
				  : NO_VALUE;
	struct number_sum other;
	uint128 key;

	if (integer != NO_VALUE)
		key = statistics_key_of_integer(integer);
	else if (!read_any_number(chunk, record, &key, &other))
		return;
	if (UNLIKELY(chunk->error) || (is_lossy && !query->counts_lossy))
		return;

	uint32_t group = group_of_record(chunk, record);
	struct group_sums *sums = sums_of(&chunk->own, group);

	if (is_lossy) {
		sums->lossy++;
		return;
	}
	++*count_of(&chunk->own, group);
	if (integer != NO_VALUE)
		sums->numbers.integers += integer;
	else
		number_sum_join(&sums->numbers, &other);
	key |= (uint128)group << NUMBER_KEY_BITS;
	buffer_append(chunk->numbers, &key, sizeof(key));
	if (query->times && record_time(&query->source->scan, record) != NANOS_MAX)
		time_range_add(&chunk->own.times, record_time(&query->source->scan, record));
	if (query->summed &&
	    (integer = query->summed->number(&query->summed->bound, record)) != NO_VALUE) {
		sums->has_summed = true;
		sums->summed += integer;
	}
}

/* Takes in one piece of a row for each step of time that it reaches into. */
static void split_record(void *context, const struct record *record)
{
	struct chunk_groups *chunk = context;
	const struct group_query *query = chunk->grouping->query;
	const struct record_field *key = chunk->grouping->splitting_key;
	nanos zero = record_field_unit(key) == UNIT_TIME ? -query->source->scan.origin : 0;
	struct row *row = record->row;
	int64_t end = row->end;
	uint64_t splits = (end - row->begin) / key->name.step;

	if (chunk->error)
		return;
	if (splits > MAX_GROUPS ||
	    (splits && atomic_fetch_add(&chunk->grouping->splits, splits) + splits > MAX_SPLITS)) {
		error_set(&chunk->error, ERROR_TOO_LARGE,
			  "the step splits one span into more than 1,000,000 pieces, or all into "
			  "more than 100,000,000; use a longer step or narrow the selection");
		return;
	}
	do {
		nanos step_begin = zero + round_down_to_step(row->begin - zero, key->name.step);

		row->end = (int64_t)MIN(step_begin + key->name.step, end);
		(query->value ? measure_record : count_record)(chunk, record);
		row->begin = row->end;
	} while (row->begin < end && !chunk->error);
}

static void pack_groups(struct group_task *task, const struct group_set *own)
{
	struct buffer *out = &task->chunk.out;

	task->number_count = out->length / sizeof(uint128);
	task->group_count = own->keys.count;
	task->times = own->times;
	buffer_append(out, own->sums.data, own->sums.length);
	buffer_append(out, own->counts.data, own->counts.length);
	for (uint32_t group = 0; group < own->keys.count; group++) {
		struct bytes key = key_set_key(&own->keys, group);

		varint_put_bytes(out, key.data, key.size);
	}
}

static void group_chunk(void *context, struct chunk_task *task)
{
	struct grouping *grouping = context;
	const struct group_query *query = grouping->query;
	struct chunk_groups chunk = {
		grouping,
		{.sums_size = grouping->all.sums_size, .times = TIME_RANGE_EMPTY},
		&task->out};
	record_visitor *take = query->value ? measure_record : count_record;

	if (record_source_read(query->source, task->number,
			       grouping->splitting_key ? split_record : take, &chunk, &task->error))
		task->error = g_steal_pointer(&chunk.error);
	pack_groups(CONTAINER_OF(task, struct group_task, chunk), &chunk.own);
	g_clear_error(&chunk.error);
	group_set_clear(&chunk.own);
	buffer_clear(&chunk.key);
	buffer_clear(&chunk.field_text);
	buffer_clear(&chunk.cell_text);
	buffer_clear(&chunk.scratch);
}

static void join_sums(struct group_set *set, uint32_t group, const struct group_sums *other)
{
	struct group_sums *sums = sums_of(set, group);

	number_sum_join(&sums->numbers, &other->numbers);
	if (set->sums_size < sizeof(*sums))
		return;
	sums->lossy += other->lossy;
	sums->summed += other->summed;
	sums->has_summed |= other->has_summed;
}

static bool merge_chunk(void *context, struct chunk_task *chunk, GError **error)
{
	struct grouping *grouping = context;
	const struct group_task *task = CONTAINER_OF(chunk, struct group_task, chunk);

	if (!task->group_count)
		return true;

	g_autofree uint32_t *renumbering = g_new(uint32_t, task->group_count);
	uint128 *numbers = (uint128 *)(void *)chunk->out.data;
	const char *sums = (const void *)(numbers + task->number_count);
	size_t sums_size = grouping->all.sums_size;
	const uint64_t *counts = (const void *)(sums + task->group_count * sums_size);
	const char *keys = (const char *)(counts + task->group_count);
	struct varint_reader in = varint_reader(keys, chunk->out.data + chunk->out.length - keys);

	for (uint32_t group = 0; group < task->group_count; group++) {
		struct bytes key;

		key.data = (const uint8_t *)varint_get_bytes(&in, &key.size);
		renumbering[group] = find_group(&grouping->all, key);
		*count_of(&grouping->all, renumbering[group]) += counts[group];
		if (grouping->numbers)
			join_sums(&grouping->all, renumbering[group],
				  (const void *)(sums + group * sums_size));
	}
	if (!check_limits(&grouping->all, error))
		return false;
	time_range_join(&grouping->all.times, task->times);
	for (size_t i = 0; i < task->number_count; i++)
		numbers[i] = (uint128)renumbering[numbers[i] >> NUMBER_KEY_BITS]
				     << NUMBER_KEY_BITS |
			     (numbers[i] & NUMBER_KEY_MASK);
	return !grouping->numbers ||
	       external_sort_add(grouping->numbers, numbers, task->number_count, error);
}

static bool join_counts(struct grouping *grouping, GError **error)
{
	const struct result_table *joined = grouping->query->joined;
	g_autofree struct cell *cells = g_new(struct cell, grouping->key_count + 1);

	for (size_t row = 0; joined && row < joined->rows->len; row++) {
		uint32_t group =
			find_group(&grouping->all, result_table_read_row(joined, row, cells));

		sums_of(&grouping->all, group)->joined = cells[grouping->key_count].integer;
	}
	return check_limits(&grouping->all, error);
}

/* This turns the picked numbers into rows, one group after another. */
struct row_maker {
	struct rank_picker picker;
	const struct grouping *grouping;
	struct result_table *table;
	uint32_t group;
	uint64_t first_rank; /* of the group's least number */
	struct statistics statistics;
};

static void add_row(struct row_maker *maker)
{
	const struct group_query *query = maker->grouping->query;
	const struct group_sums *sums = sums_of(&maker->grouping->all, maker->group);
	struct cell cells[STATISTICS_IN_ALL + 3];
	size_t count = STATISTICS_IN_ALL;

	memcpy(cells, maker->statistics.cells, sizeof(maker->statistics.cells));
	if (query->counts_lossy)
		cells[count++] = cell_of_integer(sums->lossy);
	if (query->joined)
		cells[count++] = cell_of_integer(sums->joined);
	if (query->summed)
		cells[count++] = sums->has_summed ? cell_of_integer(sums->summed) : ABSENT_CELL;
	result_table_add_row(maker->table, key_set_key(&maker->grouping->all.keys, maker->group),
			     cells, count);
	maker->first_rank += maker->statistics.count;
	maker->group++;
}

/* Goes on to the next group that has numbers, and adds the rows of those that have none. */
static void begin_group(struct row_maker *maker)
{
	const struct group_set *all = &maker->grouping->all;

	for (; maker->group < all->keys.count; add_row(maker)) {
		statistics_begin(&maker->statistics, *count_of(all, maker->group),
				 &sums_of(all, maker->group)->numbers);
		maker->picker.rank = maker->first_rank;
		if (maker->statistics.count)
			return;
	}
	maker->picker.rank = UINT64_MAX;
}

static void take_number(struct rank_picker *picker, uint128 key)
{
	struct row_maker *maker = CONTAINER_OF(picker, struct row_maker, picker);

	if (statistics_take(&maker->statistics, key & NUMBER_KEY_MASK)) {
		picker->rank = maker->first_rank + maker->statistics.next_rank;
		return;
	}
	add_row(maker);
	begin_group(maker);
}

/* A count has no unit, and a sum of points in time is no point in time. */
static enum value_unit unit_of_statistic(enum statistic statistic, enum value_unit unit)
{
	if (statistic == STATISTIC_COUNT || (statistic == STATISTIC_SUM && unit != UNIT_DURATION))
		return UNIT_NONE;
	return unit;
}

static bool add_statistics(struct grouping *grouping, struct result_table *table, GError **error)
{
	const struct group_query *query = grouping->query;
	struct row_maker maker = {{.take = take_number}, grouping, table};

	for (enum statistic i = 0; i < STATISTICS_IN_ALL; i++)
		result_table_add_column(table, statistic_names[i],
					unit_of_statistic(i, record_field_unit(query->value)))
			->adds_up = i <= STATISTIC_SUM;
	if (query->counts_lossy)
		result_table_add_column(table, "lossy", UNIT_NONE)->adds_up = true;
	if (query->joined)
		result_table_add_column(table, query->joined_heading, UNIT_NONE)->adds_up = true;
	if (query->summed)
		result_table_add_column(table, query->summed_heading, UNIT_DURATION)->adds_up =
			true;
	if (!join_counts(grouping, error))
		return false;
	begin_group(&maker);
	return external_sort_pick(grouping->numbers, &maker.picker, error);
}

static bool add_counts(const struct grouping *grouping, struct result_table *table)
{
	result_table_add_column(table, statistic_names[STATISTIC_COUNT], UNIT_NONE)->adds_up = true;
	for (uint32_t group = 0; group < grouping->all.keys.count; group++) {
		struct cell count = cell_of_integer(*count_of(&grouping->all, group));

		result_table_add_row(table, key_set_key(&grouping->all.keys, group), &count, 1);
	}
	return true;
}

static bool is_time(const struct record_field *field)
{
	return record_field_unit(field) == UNIT_TIME || record_field_unit(field) == UNIT_ELAPSED;
}

static void add_keys(struct grouping *grouping, struct result_table *table)
{
	const struct group_query *query = grouping->query;

	if (!query->keys)
		find_group(&grouping->all, (struct bytes){0});
	for (size_t i = 0; i < grouping->key_count; i++) {
		struct record_field *key = query->keys->pdata[i];

		result_table_add_key(table, key->text, record_field_unit(key));
		if (query->source->scan.table->occupies_time && is_time(key) && key->name.step &&
		    key->name.source == FROM_RECORD &&
		    (!grouping->splitting_key ||
		     key->name.step < grouping->splitting_key->name.step))
			grouping->splitting_key = key;
	}
}

/* Returns the bits of enum record_needs by which one event may be counted for many. */
static unsigned tally_for_keys(const GPtrArray *keys)
{
	unsigned bits = RECORD_AS_TALLY;

	for (size_t i = 0; keys && i < keys->len; i++) {
		const struct column *column = ((struct record_field *)keys->pdata[i])->name.column;

		if (!column || !(column->is_of_run || column->of_class))
			return 0;
		bits |= column->of_class ? RECORD_TALLY_BY_CLASS : 0;
	}
	return bits;
}

struct result_table *groups_compute(const struct group_query *query, GError **error)
{
	static const struct chunk_work work = {sizeof(struct group_task), group_chunk, merge_chunk};
	const struct table *input = query->source->scan.table;
	g_autoptr(scoped_result_table) table = result_table_new(input->index);
	struct grouping grouping = {
		query, query->keys ? (struct record_field *const *)query->keys->pdata : NULL,
		query->keys ? query->keys->len : 0, .all.times = TIME_RANGE_EMPTY};

	if (query->value) {
		grouping.numbers = external_sort_new(input->budget, MIN_RUN_KEYS);
		grouping.all.sums_size = query->counts_lossy || query->joined || query->summed
						 ? sizeof(struct group_sums)
						 : sizeof(struct number_sum);
	}
	add_keys(&grouping, table);
	query->source->scan.needs |=
		RECORD_IN_ANY_ORDER | (query->value ? 0 : tally_for_keys(query->keys));

	bool is_done = record_source_prepare(query->source, error);

	grouping.may_be_lossy = input->lossy_column && input->type->may_be_lossy(input);
	is_done = is_done && record_source_run(query->source, &work, &grouping, error) &&
		  (query->value ? add_statistics(&grouping, table, error)
				: add_counts(&grouping, table));

	if (query->times)
		*query->times = grouping.all.times;
	group_set_clear(&grouping.all);
	external_sort_free(grouping.numbers);
	if (!is_done)
		return NULL;
	result_table_sort(
		table, (struct row_order){query->keys && is_time(query->keys->pdata[0]),
					  table->key_count + (query->value ? STATISTIC_SUM : 0)});
	return g_steal_pointer(&table);
}
