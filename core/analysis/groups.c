#include "core/analysis/groups.h"

#include <math.h>

#include "core/analysis/external_sort.h"
#include "core/analysis/key_set.h"

/* What is sorted is the key of a number, with the number of its group in the bits above. */
G_STATIC_ASSERT(MAX_GROUPS < 1 << (128 - NUMBER_KEY_BITS));
#define NUMBER_KEY_MASK (((uint128)1 << NUMBER_KEY_BITS) - 1)

struct group_total {
	uint64_t count;
	uint64_t lossy : 62;
	uint64_t precision : 2; /* `precision` is an enum number_precision. */
};

/* These are the groups of one chunk, or of all the chunks so far. */
struct group_set {
	struct key_set keys;
	struct buffer totals; /* `totals` holds a struct group_total for each key. */
	struct time_range time_range;
};

struct groups {
	struct group_query query;
	const struct record_source *source;
	struct group_set all;
	GArray *unfinished; /* `unfinished` holds a uint64_t for each group, and may end early. */
	struct external_sort *numbers;
};

/*
 * The task's `out` holds the sort keys of the chunk's numbers, in which the groups have the chunk's
 * own numbering. Then it holds the total of each of those groups, and then the key of each.
 */
struct group_task {
	struct chunk_task chunk;
	size_t number_count;
	uint32_t group_count;
	struct time_range time_range;
};

/*
 * This remembers the group of an integer that is a whole key, so that it need not be packed again.
 */
struct recent_key {
	int128 integer;
	const struct node *node; /* The field's node decides how the integer looks. */
	uint32_t group_plus_one; /* `group_plus_one` is 0 while the entry is empty. */
};

#define RECENT_KEY_COUNT 256

/* This is the state of a thread while it reads one chunk. */
struct chunk_groups {
	const struct group_query *query;
	struct group_set own;
	struct buffer *numbers;
	struct buffer key, field_text, cell_text, scratch;
	GError *error; /* `error` is set once this chunk alone has passed a limit. */
	struct recent_key recent[RECENT_KEY_COUNT];
};

static struct group_total *group_total_of(const struct group_set *set, uint32_t group)
{
	return (struct group_total *)(void *)set->totals.data + group;
}

static uint32_t find_group(struct group_set *set, struct bytes key)
{
	uint32_t group = key_set_add(&set->keys, key);

	if (UNLIKELY(group == set->totals.length / sizeof(struct group_total)))
		buffer_append(&set->totals, &(struct group_total){0}, sizeof(struct group_total));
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
	buffer_clear(&set->totals);
}

struct groups *groups_new(struct group_query query)
{
	struct groups *groups = g_new0(struct groups, 1);

	groups->query = query;
	groups->all.time_range = TIME_RANGE_EMPTY;
	groups->unfinished = g_array_new(false, true, sizeof(uint64_t));
	if (!query.key_count)
		find_group(&groups->all, (struct bytes){0});
	return groups;
}

void groups_free(struct groups *groups)
{
	if (!groups)
		return;
	group_set_clear(&groups->all);
	g_array_unref(groups->unfinished);
	external_sort_free(groups->numbers);
	g_free(groups);
}

static void pack_key(struct chunk_groups *chunk, const struct value *value)
{
	struct cell cell = chunk->query->cell_of_value(value, &chunk->cell_text, &chunk->scratch);

	cell_pack(&cell, &chunk->key);
}

/* Returns the group of the key that has been packed, and empties that key. */
static uint32_t group_of_packed_key(struct chunk_groups *chunk)
{
	uint32_t known = chunk->own.keys.count;
	uint32_t group = find_group(&chunk->own,
				    (struct bytes){(uint8_t *)chunk->key.data, chunk->key.length});

	chunk->key.length = 0;
	if (UNLIKELY(group == known))
		check_limits(&chunk->own, &chunk->error);
	return group;
}

static uint32_t group_of_integer(struct chunk_groups *chunk, const struct value *value)
{
	struct recent_key *recent =
		&chunk->recent[((uint64_t)value->integer ^
				(uintptr_t)value->field.node / sizeof(struct node)) %
			       RECENT_KEY_COUNT];

	if (!recent->group_plus_one || recent->integer != value->integer ||
	    recent->node != value->field.node) {
		pack_key(chunk, value);
		*recent = (struct recent_key){value->integer, value->field.node,
					      group_of_packed_key(chunk) + 1};
	}
	return recent->group_plus_one - 1;
}

static uint32_t group_of_record(struct chunk_groups *chunk, const struct record *record)
{
	const struct group_query *query = chunk->query;

	if (!query->key_count && chunk->own.keys.count)
		return 0;
	for (size_t i = 0; i < query->key_count; i++) {
		struct value value = record_field_read(query->keys[i], record, &chunk->field_text);

		if (query->key_count == 1 && value.kind == VALUE_INTEGER)
			return group_of_integer(chunk, &value);
		pack_key(chunk, &value);
	}
	return group_of_packed_key(chunk);
}

static void count_record(void *context, const struct record *record)
{
	struct chunk_groups *chunk = context;

	if (LIKELY(!chunk->error)) {
		uint32_t group = group_of_record(chunk, record);

		group_total_of(&chunk->own, group)->count++;
	}
}

static void measure_record(void *context, const struct record *record)
{
	struct chunk_groups *chunk = context;
	struct value value = record_field_read(chunk->query->value, record, &chunk->field_text);
	uint128 key;

	if (!statistics_key_of_value(&value, &key) || UNLIKELY(chunk->error) ||
	    (value.kind == VALUE_FLOAT && chunk->query->skips_infinities && isinf(value.real)))
		return;

	uint32_t group = group_of_record(chunk, record);
	struct group_total *sums = group_total_of(&chunk->own, group);
	nanos time = record_time(record);

	sums->count++;
	sums->lossy += record->span && record->span->is_lossy;
	if (value.kind == VALUE_FLOAT) {
		bool is_single = value.field.node && field_class_is_single(value.field.node->class);

		sums->precision = MAX(sums->precision, is_single ? HAS_SINGLES : HAS_DOUBLES);
	}
	if (time != NANOS_MAX)
		time_range_add(&chunk->own.time_range, time);
	key |= (uint128)group << NUMBER_KEY_BITS;
	buffer_append(chunk->numbers, &key, sizeof(key));
}

static void pack_groups(struct group_task *task, const struct group_set *own)
{
	struct buffer *out = &task->chunk.out;

	task->number_count = out->length / sizeof(uint128);
	task->group_count = own->keys.count;
	task->time_range = own->time_range;
	buffer_append(out, own->totals.data, own->totals.length);
	for (uint32_t group = 0; group < own->keys.count; group++) {
		struct bytes key = key_set_key(&own->keys, group);

		varint_put_bytes(out, key.data, key.size);
	}
}

static void group_chunk(void *context, struct chunk_task *task)
{
	const struct groups *groups = context;
	struct chunk_groups chunk = {&groups->query, {.time_range = TIME_RANGE_EMPTY}, &task->out};

	if (record_source_read(groups->source, task->chunk,
			       groups->query.value ? measure_record : count_record, &chunk,
			       &task->error))
		task->error = g_steal_pointer(&chunk.error);
	pack_groups(CONTAINER_OF(task, struct group_task, chunk), &chunk.own);
	g_clear_error(&chunk.error);
	group_set_clear(&chunk.own);
	buffer_clear(&chunk.key);
	buffer_clear(&chunk.field_text);
	buffer_clear(&chunk.cell_text);
	buffer_clear(&chunk.scratch);
}

static bool merge_chunk(void *context, struct chunk_task *chunk, GError **error)
{
	struct groups *groups = context;
	const struct group_task *task = CONTAINER_OF(chunk, struct group_task, chunk);

	if (!task->group_count)
		return true;

	g_autofree uint32_t *renumbering = g_new(uint32_t, task->group_count);
	uint128 *numbers = (uint128 *)(void *)chunk->out.data;
	const struct group_total *totals = (const void *)(numbers + task->number_count);
	const char *keys = (const char *)(totals + task->group_count);
	struct varint_reader in = varint_reader(keys, chunk->out.data + chunk->out.length - keys);

	for (uint32_t group = 0; group < task->group_count; group++) {
		struct bytes key;

		key.data = (const uint8_t *)varint_get_bytes(&in, &key.size);
		renumbering[group] = find_group(&groups->all, key);

		struct group_total *total = group_total_of(&groups->all, renumbering[group]);

		total->count += totals[group].count;
		total->lossy += totals[group].lossy;
		total->precision = MAX(total->precision, totals[group].precision);
	}
	if (!check_limits(&groups->all, error))
		return false;
	time_range_join(&groups->all.time_range, task->time_range);
	for (size_t i = 0; i < task->number_count; i++)
		numbers[i] = (uint128)renumbering[numbers[i] >> NUMBER_KEY_BITS]
				     << NUMBER_KEY_BITS |
			     (numbers[i] & NUMBER_KEY_MASK);
	return !groups->numbers ||
	       external_sort_add(groups->numbers, numbers, task->number_count, error);
}

bool groups_read(struct groups *groups, struct record_source *source, GError **error)
{
	static const struct chunk_work work = {
		.task_size = sizeof(struct group_task), .work = group_chunk, .finish = merge_chunk};

	groups->source = source;
	if (groups->query.value)
		groups->numbers =
			external_sort_new(EXTERNAL_SORT_LIMITS,
					  source->index->trace_set->options.source.spool_directory);
	return record_source_prepare(source, error) &&
	       record_source_run(source, &(size_t){0}, &work, groups, error);
}

bool groups_add_unfinished(struct groups *groups, struct bytes name, uint64_t count, GError **error)
{
	g_auto(scoped_buffer) key = {0};
	struct cell cell = cell_of_bytes(name);

	cell_pack(&cell, &key);

	uint32_t group = find_group(&groups->all, (struct bytes){(uint8_t *)key.data, key.length});

	g_array_set_size(groups->unfinished, groups->all.keys.count);
	g_array_index(groups->unfinished, uint64_t, group) += count;
	return check_limits(&groups->all, error);
}

struct time_range groups_time_range(const struct groups *groups)
{
	return groups->all.time_range;
}

/* This turns the sorted numbers into rows, one group after another. */
struct row_maker {
	const struct groups *groups;
	struct result_table *table;
	uint32_t group;
	struct statistics statistics;
};

static void begin_row(struct row_maker *maker)
{
	if (maker->group < maker->groups->all.keys.count) {
		const struct group_total *sums = group_total_of(&maker->groups->all, maker->group);

		statistics_begin(&maker->statistics, sums->count, sums->precision);
	}
}

/* Adds the row of each group before `group`. */
static void advance_to(struct row_maker *maker, uint32_t group)
{
	const struct groups *groups = maker->groups;

	for (; maker->group < group; maker->group++, begin_row(maker)) {
		struct cell cells[GROUP_COLUMN_COUNT];

		statistics_end(&maker->statistics);
		memcpy(cells, maker->statistics.cells, sizeof(maker->statistics.cells));
		if (groups->query.counts_spans) {
			cells[GROUP_COLUMN_LOSSY] =
				cell_of_integer(group_total_of(&groups->all, maker->group)->lossy);
			cells[GROUP_COLUMN_UNFINISHED] = cell_of_integer(
				g_array_index(groups->unfinished, uint64_t, maker->group));
		}
		result_table_add_row(maker->table, key_set_key(&groups->all.keys, maker->group),
				     cells, maker->table->column_count - maker->table->key_count);
	}
}

static void add_number(void *context, uint128 key, uint64_t copies)
{
	struct row_maker *maker = context;

	advance_to(maker, key >> NUMBER_KEY_BITS);
	statistics_add(&maker->statistics, key & NUMBER_KEY_MASK, copies);
}

/* A count has no unit, and a sum of points in time is no point in time. */
static enum value_unit unit_of_statistic(enum statistic statistic, enum value_unit unit)
{
	if (statistic == STATISTIC_COUNT || (statistic == STATISTIC_SUM && unit != UNIT_DURATION))
		return UNIT_NONE;
	return unit;
}

static bool add_statistics(struct groups *groups, struct result_table *table, GError **error)
{
	enum value_unit unit = record_field_type(groups->query.value).unit;
	struct row_maker maker = {groups, table};

	for (enum statistic i = 0; i < STATISTICS_IN_ALL; i++)
		result_table_add_column(table, statistic_names[i], unit_of_statistic(i, unit));
	if (groups->query.counts_spans) {
		result_table_add_column(table, "lossy", UNIT_NONE);
		result_table_add_column(table, "unfinished", UNIT_NONE);
		g_array_set_size(groups->unfinished, groups->all.keys.count);
	}
	begin_row(&maker);
	if (!external_sort_finish(groups->numbers, add_number, &maker, error))
		return false;
	advance_to(&maker, groups->all.keys.count);
	return true;
}

static void add_counts(const struct groups *groups, struct result_table *table)
{
	result_table_add_column(table, statistic_names[STATISTIC_COUNT], UNIT_NONE);
	for (uint32_t group = 0; group < groups->all.keys.count; group++) {
		struct cell count = cell_of_integer(group_total_of(&groups->all, group)->count);

		result_table_add_row(table, key_set_key(&groups->all.keys, group), &count, 1);
	}
}

struct result_table *groups_finish(struct groups *groups, GError **error)
{
	const struct group_query *query = &groups->query;
	g_autoptr(scoped_result_table) table = result_table_new();

	for (size_t i = 0; i < query->key_count; i++)
		result_table_add_key(table, record_field_name(query->keys[i]),
				     record_field_type(query->keys[i]).unit);
	if (!query->value)
		add_counts(groups, table);
	else if (!add_statistics(groups, table, error))
		return NULL;
	group_set_clear(&groups->all);
	g_clear_pointer(&groups->numbers, external_sort_free);

	enum value_unit first_unit = table->columns[0].unit;
	bool is_by_time = !query->value && (first_unit == UNIT_TIME || first_unit == UNIT_ELAPSED);

	result_table_sort(
		table, (struct row_order){is_by_time,
					  table->key_count + (query->value ? STATISTIC_SUM : 0)});
	return g_steal_pointer(&table);
}
