#include "core/query/key_sums.h"

#include "core/util/key_set.h"

struct key_sums {
	cell_converter *cell_of_value;
	GPtrArray *key_fields, *summed_fields;
	struct key_set keys;
	GArray *sums; /* for each key, a cell for each summed field */
	struct buffer key, field_text, cell_text, scratch;
};

static void add_record(void *context, const struct record *record)
{
	struct key_sums *sums = context;
	size_t width = sums->summed_fields->len;

	sums->key.length = 0;
	FOR_EACH (struct record_field, field, sums->key_fields) {
		struct value value = record_field_read(field, record, &sums->field_text);
		struct cell cell = sums->cell_of_value(&value, &sums->cell_text, &sums->scratch);

		cell_pack(&cell, &sums->key);
	}

	size_t first = width * key_set_add(&sums->keys, bytes_of_buffer(&sums->key));

	while (sums->sums->len < first + width)
		g_array_append_val(sums->sums, ABSENT_CELL);
	FOR_EACH (struct record_field, field, sums->summed_fields) {
		struct value value = record_field_read(field, record, &sums->field_text);
		struct cell *sum = &g_array_index(sums->sums, struct cell, first + field_index);

		if (value.kind == VALUE_INTEGER)
			*sum = cell_of_integer(sum->integer + value.integer);
	}
}

static GPtrArray *bind_columns(const struct table *table, bool are_keys,
			       struct result_table *result)
{
	GPtrArray *fields = g_ptr_array_new_with_free_func((GDestroyNotify)record_field_free);

	for (size_t i = 0; i < table->columns->len; i++) {
		const struct column *column = table_column(table, i);

		if (are_keys ? !column->is_key : !column->adds_up)
			continue;
		g_ptr_array_add(fields, record_field_of_column(table, column));
		if (are_keys)
			result_table_add_key(result, column->name, column->type.unit);
		else
			result_table_add_column(result, column->name, column->type.unit)->adds_up =
				true;
	}
	return fields;
}

struct result_table *key_sums_compute(struct record_source *source, cell_converter *cell_of_value,
				      GError **error)
{
	const struct table *table = source->scan.table;
	g_autoptr(scoped_result_table) result = result_table_new(table->index);
	g_autoptr(GPtrArray) key_fields = bind_columns(table, true, result);
	g_autoptr(GPtrArray) summed_fields = bind_columns(table, false, result);
	g_autoptr(GArray) cells = g_array_new(false, false, sizeof(struct cell));
	struct key_sums sums = {cell_of_value, key_fields, summed_fields, .sums = cells};
	bool is_read = record_source_visit(source, add_record, &sums, NULL, error);

	for (size_t key = 0; key < sums.keys.count; key++)
		result_table_add_row(result, key_set_key(&sums.keys, key),
				     &g_array_index(cells, struct cell, key * summed_fields->len),
				     summed_fields->len);
	key_set_clear(&sums.keys);
	buffer_clear(&sums.key);
	buffer_clear(&sums.field_text);
	buffer_clear(&sums.cell_text);
	buffer_clear(&sums.scratch);
	return is_read ? g_steal_pointer(&result) : NULL;
}
