#include "render/events/parquet/schema.h"

static void add_stated_times(struct time_range *range, const struct packet *packet)
{
	nanos time;

	if (packet->status == PACKET_BAD_HEADER || !packet_class(packet)->clock)
		return;
	time_range_add(range, clock_time(packet_class(packet)->clock, 0));
	if (packet_begin_time(packet, &time))
		time_range_add(range, time);
	if (packet_end_time(packet, &time))
		time_range_add(range, time);
}

/* Returns whether the clocks and the packets promise that times and their differences fit. */
static bool times_fit_64_bits(const struct trace_set *trace_set)
{
	struct time_range range = {0, 0};

	FOR_EACH (const struct packet, packet, trace_set->packets)
		add_stated_times(&range, packet);
	return range.last - range.first <= INT64_MAX;
}

static struct parquet_type integer_type(const struct table_column *column, bool times_fit)
{
	struct value_type type = column->type;
	bool is_time = type.unit != UNIT_NONE;
	uint8_t bits = 8;

	if (column->is_calendar)
		return (struct parquet_type){PARQUET_TIMESTAMP, 64, true, true};
	if (is_time ? !times_fit : type.bits > 64)
		return (struct parquet_type){PARQUET_DECIMAL};
	while (bits < type.bits)
		bits *= 2;
	return (struct parquet_type){PARQUET_INTEGER, bits, type.is_signed, is_time};
}

static struct parquet_type column_type(const struct table_column *column, bool times_fit)
{
	switch (column->type.kind) {
	case VALUE_INTEGER:
		return integer_type(column, times_fit);
	case VALUE_BOOLEAN:
		return (struct parquet_type){PARQUET_BOOLEAN};
	case VALUE_FLOAT:
		return (struct parquet_type){PARQUET_FLOAT, column->type.bits == 32 ? 32 : 64};
	default:
		return (struct parquet_type){PARQUET_STRING};
	}
}

/*
 * Returns the name as UTF-8, with a number after it if an earlier column has it. SQL engines ignore
 * the case of names, and so does this. `uses` counts the columns that asked for each name.
 */
static char *unique_name(GHashTable *uses, const char *wanted)
{
	g_autofree char *valid = g_utf8_make_valid(wanted, -1);
	char *key = g_ascii_strdown(valid, -1);
	unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(uses, key));

	g_hash_table_insert(uses, key, GUINT_TO_POINTER(count + 1));
	if (!count)
		return g_steal_pointer(&valid);

	g_autofree char *numbered = g_strdup_printf("%s_%u", valid, count + 1);

	return unique_name(uses, numbered);
}

static struct columns *bind_class_columns(const struct trace_set *trace_set, uint32_t name)
{
	g_autoptr(GPtrArray) classes = trace_set_event_classes(trace_set);
	struct columns *columns = columns_new();

	columns_bind(columns, classes, name);
	return columns;
}

struct parquet_schema *parquet_schema_new(struct record_table *table,
					  const struct trace_set *trace_set, bool is_event_table,
					  uint32_t name)
{
	struct parquet_column *columns = g_new(struct parquet_column, 2 * table->column_count);
	g_autoptr(GHashTable) uses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	bool times_fit = times_fit_64_bits(trace_set);
	size_t count = 0;

	for (size_t i = 0; i < table->column_count; i++) {
		const struct table_column *column = &table->columns[i];
		bool is_enumeration = parquet_is_enumeration(column);
		g_autofree char *title =
			g_strconcat(column->name, is_enumeration ? ".value" : "", NULL);

		if (is_enumeration)
			columns[count++] = (struct parquet_column){unique_name(uses, column->name),
								   {PARQUET_STRING}};
		columns[count++] = (struct parquet_column){unique_name(uses, title),
							   column_type(column, times_fit)};
	}

	struct parquet_schema *schema = g_new(struct parquet_schema, 1);

	*schema = (struct parquet_schema){columns, count, table, is_event_table,
					  name == NO_INDEX ? NULL
							   : bind_class_columns(trace_set, name)};
	return schema;
}

void parquet_schema_free(struct parquet_schema *schema)
{
	for (size_t i = 0; i < schema->column_count; i++)
		g_free(schema->columns[i].name);
	g_free(schema->columns);
	g_clear_pointer(&schema->class_columns, columns_free);
	record_table_free(schema->table);
	g_free(schema);
}
