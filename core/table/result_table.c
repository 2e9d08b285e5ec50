#include "core/table/result_table.h"

#include <math.h>

#define ROWS_PER_CHUNK 2048

struct result_row {
	struct row row;
	struct cell *cells;
};

static struct result_table *result_of(struct table *table)
{
	return CONTAINER_OF(table, struct result_table, table);
}

COLUMN_READER(result_table_read_cell)
{
	const struct cell *cell =
		&CONTAINER_OF(record->row, struct result_row, row)->cells[bound->column->slot];

	return cell_value(cell, bound->column->type.unit);
}

void result_table_start_scan(struct result_table *table, struct table_scan *scan)
{
	scan->state = table;
	scan->chunk_count = (table->rows->len + ROWS_PER_CHUNK - 1) / ROWS_PER_CHUNK;
}

static bool open_scan(struct table_scan *scan, G_GNUC_UNUSED GError **error)
{
	result_table_start_scan(shared_ref(scan->table), scan);
	return true;
}

bool result_table_read(const struct table_scan *scan, size_t chunk, record_visitor *visit,
		       void *context, G_GNUC_UNUSED GError **error)
{
	const struct result_table *table = scan->state;
	g_autofree struct cell *cells = g_new(struct cell, table->table.columns->len);
	struct result_row row = {{NO_VALUE, NO_VALUE}, cells};
	size_t first = chunk * ROWS_PER_CHUNK;

	for (; row.row.number < MIN(ROWS_PER_CHUNK, table->rows->len - first); row.row.number++) {
		result_table_read_row(table, first + row.row.number, cells);
		visit(context, &(struct record){.row = &row.row});
	}
	return true;
}

static void clear(struct table *table)
{
	buffer_clear(&result_of(table)->cells);
	g_array_unref(result_of(table)->rows);
	arena_clear(&result_of(table)->names);
}

struct result_table *result_table_new(struct event_index *index)
{
	static const struct table_type type = {
		.open = open_scan, .read = result_table_read, .clear = clear};
	struct result_table *table = table_new(sizeof(*table), &type, "row", index, NULL);

	table->rows = g_array_new(false, false, sizeof(uint32_t));
	return table;
}

static struct column *column_at(struct result_table *table, size_t number)
{
	return &g_array_index(table->table.columns, struct column, number);
}

struct column *result_table_add_column(struct result_table *table, const char *name,
				       enum value_unit unit)
{
	const char *copy = arena_strdup(&table->names, name);
	struct column column = {
		copy, copy, {.unit = unit}, result_table_read_cell, table->table.columns->len};

	table_add_columns(&table->table, &column, 1);
	return column_at(table, column.slot);
}

void result_table_add_key(struct result_table *table, const char *name, enum value_unit unit)
{
	result_table_add_column(table, name, unit)->is_key = true;
	table->key_count++;
}

void result_table_add_row(struct result_table *table, struct bytes keys, const struct cell *cells,
			  size_t count)
{
	uint32_t start = table->cells.length;

	g_array_append_val(table->rows, start);
	buffer_append(&table->cells, keys.data, keys.size);
	for (size_t i = 0; i < count; i++)
		cell_pack(&cells[i], &table->cells);
}

static struct varint_reader cells_from(const struct result_table *table, uint32_t start)
{
	return varint_reader(table->cells.data + start, table->cells.length - start);
}

struct bytes result_table_read_row(const struct result_table *table, size_t row, struct cell *cells)
{
	struct varint_reader in = cells_from(table, g_array_index(table->rows, uint32_t, row));
	struct bytes keys = {in.at, 0};

	for (size_t i = 0; i < table->table.columns->len; i++) {
		cells[i] = cell_unpack(&in);
		if (i < table->key_count)
			keys.size = in.at - keys.data;
	}
	return keys;
}

void result_table_find_types(struct result_table *table)
{
	g_autofree struct cell *cells = g_new(struct cell, table->table.columns->len);

	for (size_t row = 0; row < table->rows->len; row++) {
		result_table_read_row(table, row, cells);
		for (size_t i = 0; i < table->table.columns->len; i++) {
			struct value_type *type = &column_at(table, i)->type;
			struct value value = cell_value(&cells[i], type->unit);
			bool is_wide = cell_is_integer(&cells[i]) &&
				       value.integer != (int64_t)value.integer;

			value_type_join(type, (struct value_type){value.kind, value.unit,
								  64 + is_wide, true});
		}
	}
}

/* A row while it is sorted. Most comparisons need only its number, and unpack nothing. */
struct sorted_row {
	double number;
	uint32_t start, number_start;
};

struct row_sorting {
	const struct result_table *table;
	struct row_order order;
};

static struct cell number_at(const struct row_sorting *by, uint32_t start)
{
	struct varint_reader in = cells_from(by->table, start);
	struct cell cell = cell_unpack(&in);

	if (!cell_is_number(&cell) || isnan(cell_number(&cell)))
		return cell_of_double(-INFINITY);
	if (!by->order.ignores_sign)
		return cell;
	return cell_is_integer(&cell) ? cell_of_integer(ABS(cell.integer))
				      : cell_of_double(fabs(cell.real));
}

static int compare_cells(struct varint_reader *a, struct varint_reader *b, size_t count)
{
	int order = 0;

	for (size_t i = 0; i < count && !order; i++) {
		struct cell first = cell_unpack(a), second = cell_unpack(b);

		order = cell_compare(&first, &second);
	}
	return order;
}

static int compare_rows(const void *first, const void *second, void *data)
{
	const struct sorted_row *a = first, *b = second;
	const struct row_sorting *by = data;
	struct varint_reader a_keys = cells_from(by->table, a->start),
			     b_keys = cells_from(by->table, b->start);
	int order = compare_cells(&a_keys, &b_keys, by->order.leading_keys);

	if (!order)
		order = COMPARE(b->number, a->number);
	/* Two integers may differ in bits that a double does not have. */
	if (!order && isfinite(a->number) && fabs(a->number) >= 0x1p53) {
		struct cell a_number = number_at(by, a->number_start),
			    b_number = number_at(by, b->number_start);

		order = cell_compare(&b_number, &a_number);
	}
	if (!order)
		order = compare_cells(&a_keys, &b_keys,
				      by->table->key_count - by->order.leading_keys);
	return order ? order : COMPARE(a->start, b->start);
}

void result_table_sort(struct result_table *table, struct row_order order)
{
	struct row_sorting by = {table, order};
	size_t count = table->rows->len;
	uint32_t *starts = (uint32_t *)(void *)table->rows->data;
	g_autofree struct sorted_row *rows = g_new(struct sorted_row, count + 1);

	for (size_t row = 0; row < count; row++) {
		struct varint_reader in = cells_from(table, starts[row]);

		for (size_t i = 0; i < order.column; i++)
			cell_unpack(&in);
		rows[row].start = starts[row];
		rows[row].number_start = (const char *)in.at - table->cells.data;

		struct cell number = number_at(&by, rows[row].number_start);

		rows[row].number = cell_number(&number);
	}
	qsort_r(rows, count, sizeof(*rows), compare_rows, &by);
	for (size_t row = 0; row < count; row++)
		starts[row] = rows[row].start;
}

void result_table_save(const struct result_table *table, struct buffer *out)
{
	varint_put(out, table->table.columns->len);
	varint_put(out, table->key_count);
	for (size_t i = 0; i < table->table.columns->len; i++) {
		const struct column *column = table_column(&table->table, i);

		varint_put_bytes(out, column->name, strlen(column->name));
		varint_put(out, column->type.unit);
		varint_put(out, column->adds_up);
	}
	for (size_t row = 0; row < table->rows->len; row++) {
		struct varint_reader in =
			cells_from(table, g_array_index(table->rows, uint32_t, row));
		const uint8_t *start = in.at;

		for (size_t i = 0; i < table->table.columns->len; i++)
			cell_unpack(&in);
		buffer_append(out, start, in.at - start);
	}
}

struct result_table *result_table_load(struct event_index *index, struct varint_reader *in)
{
	g_autoptr(scoped_result_table) table = result_table_new(index);
	size_t column_count = varint_get_below(in, UINT16_MAX);

	table->key_count = varint_get_below(in, column_count);
	for (size_t i = 0; i < column_count && !in->broken; i++) {
		size_t size;
		const char *text = varint_get_bytes(in, &size);
		g_autofree char *name = g_strndup(text, size);

		struct column *column = result_table_add_column(
			table, name, varint_get_below(in, UNIT_ELAPSED + 1));

		column->is_key = i < table->key_count;
		column->adds_up = varint_get(in);
	}
	while (in->at < in->end && !in->broken) {
		const uint8_t *start = in->at;

		for (size_t i = 0; i < column_count; i++)
			cell_unpack(in);
		result_table_add_row(table, (struct bytes){start, in->at - start}, NULL, 0);
	}
	return in->broken ? NULL : g_steal_pointer(&table);
}
