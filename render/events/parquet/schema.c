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

static void add_class_inputs(struct parquet_schema *schema, const struct trace_set *trace_set,
			     uint32_t name)
{
	g_autoptr(GPtrArray) classes = trace_set_event_classes(trace_set);

	schema->class_columns = columns_new();
	columns_bind(schema->class_columns, classes, name);
	FOR_EACH (const char, column, schema->class_columns->names)
		g_array_append_val(schema->inputs, (struct table_column){column});
	FOR_EACH_VALUE (GPtrArray, nodes, schema->class_columns->by_class)
		FOR_EACH (const struct node, node, nodes)
			if (node)
				value_type_join(&g_array_index(schema->inputs, struct table_column,
							       FIXED_COLUMN_COUNT + node_index)
							 .type,
						value_type_of_node(node));
}

static void add_event_inputs(struct parquet_schema *schema, const struct trace_set *trace_set,
			     uint32_t name)
{
	static const struct table_column inputs[] = {
		{"time_ns", INTEGER_TYPE(UNIT_TIME)},
		{"elapsed_ns", INTEGER_TYPE(UNIT_ELAPSED)},
		{"time", INTEGER_TYPE(UNIT_TIME), .is_calendar = true},
		{"name", TEXT_TYPE},
		{"stream", TEXT_TYPE},
		{"packet", INTEGER_TYPE(UNIT_NONE)},
		{"offset", INTEGER_TYPE(UNIT_NONE)},
		/* In the table of one class, its fields take the place of these three. */
		{"packet_context", TEXT_TYPE},
		{"context", TEXT_TYPE},
		{"payload", TEXT_TYPE},
	};

	g_array_append_vals(schema->inputs, inputs,
			    name == NO_INDEX ? G_N_ELEMENTS(inputs) : FIXED_COLUMN_COUNT);
	if (name != NO_INDEX)
		add_class_inputs(schema, trace_set, name);
}

static void choose_columns(struct parquet_schema *schema, bool times_fit)
{
	g_autoptr(GHashTable) uses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	schema->columns = g_new(struct parquet_column, 2 * (size_t)schema->inputs->len);
	for (size_t i = 0; i < schema->inputs->len; i++) {
		const struct table_column *column =
			&g_array_index(schema->inputs, struct table_column, i);
		bool is_enumeration = parquet_is_enumeration(schema, i);
		g_autofree char *title =
			g_strconcat(column->name, is_enumeration ? ".value" : "", NULL);

		if (is_enumeration)
			schema->columns[schema->column_count++] = (struct parquet_column){
				unique_name(uses, column->name), {PARQUET_STRING}};
		schema->columns[schema->column_count++] = (struct parquet_column){
			unique_name(uses, title), column_type(column, times_fit)};
	}
}

struct parquet_schema *parquet_schema_new(struct record_source *source, const char *fields,
					  uint32_t name, GError **error)
{
	const struct trace_set *trace_set = source->scan.table->index->trace_set;
	struct parquet_schema schema = {0};

	if ((fields || !source->scan.index) &&
	    !(schema.fields = projection_new(source, fields, error)))
		return NULL;
	schema.inputs = g_array_new(false, false, sizeof(struct table_column));
	if (schema.fields) {
		FOR_EACH (struct record_field, field, schema.fields)
			g_array_append_val(
				schema.inputs,
				((struct table_column){field->text, record_field_type(field)}));
	} else {
		add_event_inputs(&schema, trace_set, name);
	}
	choose_columns(&schema, times_fit_64_bits(trace_set));
	return g_memdup2(&schema, sizeof(schema));
}

void parquet_schema_free(void *data)
{
	struct parquet_schema *schema = data;

	for (size_t i = 0; i < schema->column_count; i++)
		g_free(schema->columns[i].name);
	g_free(schema->columns);
	g_array_unref(schema->inputs);
	g_clear_pointer(&schema->fields, g_ptr_array_unref);
	g_clear_pointer(&schema->class_columns, columns_free);
	g_free(schema);
}
