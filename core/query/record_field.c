#include "core/query/record_field.h"

#include "core/util/round_numbers.h"

/* This stands in `paths` for a class that lacks the field. */
static struct field_path no_path;

static struct record_field *field_new(const struct table *table, char *text, struct field_name name)
{
	size_t class_count = name.column ? 0 : table->index->trace_set->class_count;
	struct record_field *field =
		g_malloc0(sizeof(*field) + class_count * sizeof(*field->paths));

	field->text = text;
	field->name = name;
	field->table = table;
	field->class_count = class_count;
	field->bound = (struct bound_column){name.source == FROM_RECORD ? table : table->events,
					     name.column};
	if (name.column && name.column->type.unit == UNIT_ELAPSED)
		field->bound.origin = index_first_time(table->index);
	if (name.column && name.source == FROM_RECORD && !name.step)
		field->number = name.column->number;
	field->is_integer = field->number && name.column->type.kind == VALUE_INTEGER;
	return field;
}

struct record_field *record_field_new(const struct table *table, const char *name)
{
	char *text = g_strdup(name);

	return field_new(table, text, field_name_parse(table, text));
}

struct record_field *record_field_of_column(const struct table *table, const struct column *column)
{
	char *text = g_strdup(column->heading ? column->heading : column->name);

	return field_new(table, text, (struct field_name){text, FROM_RECORD, column});
}

void record_field_free(struct record_field *field)
{
	if (!field)
		return;
	for (size_t i = 0; i < field->class_count; i++)
		if (field->paths[i] != &no_path)
			g_free(field->paths[i]);
	g_free(field->text);
	g_free(field);
}

/* Two threads may bind a class at once. The first to finish wins. */
static COLD struct field_path *bind_class(struct record_field *field, struct event_class *class)
{
	struct field_path *made = field_name_bind(&field->name, class), *known = NULL;
	struct field_path *stored = made ? made : &no_path;

	if (atomic_compare_exchange_strong(&field->paths[class->number], &known, stored))
		return stored;
	g_free(made);
	return known;
}

const struct field_path *record_field_path(struct record_field *field, struct event_class *class)
{
	if (class->number >= field->class_count)
		return NULL;

	struct field_path *path =
		atomic_load_explicit(&field->paths[class->number], memory_order_acquire);

	if (UNLIKELY(!path))
		path = bind_class(field, class);
	return path == &no_path ? NULL : path;
}

bool record_field_may_be_in(struct record_field *field, struct event_class *class)
{
	const struct column *column = field->name.column;

	if (!column)
		return record_field_path(field, class);
	if (column->of_class)
		return column->of_class(class).kind != VALUE_ABSENT;
	return !column->may_be_in || column->may_be_in(field->bound.table, class);
}

static struct value read_own(struct record_field *field, const struct record *record,
			     struct buffer *scratch)
{
	if (field->name.column)
		return field->name.column->read(&field->bound, record, scratch);

	const struct decoder *decoder = &record->cursor->decoder;
	const struct field_path *path = record_field_path(field, decoder->class);
	struct field found;

	if (!path || !field_path_find(path, decoder, &found))
		return ABSENT_VALUE;
	return value_of_field(found, scratch);
}

static struct value read_side(struct record_field *field, const struct record *record,
			      enum event_side side, struct buffer *scratch)
{
	struct record event;

	if (!field->table->type->find_event(record, side, &event))
		return ABSENT_VALUE;
	return read_own(field, &event, scratch);
}

static struct value difference(struct value begin, struct value end, enum value_unit unit)
{
	if (begin.kind == VALUE_INTEGER && end.kind == VALUE_INTEGER)
		return value_of_integer(end.integer - begin.integer, unit);
	if (begin.kind == VALUE_FLOAT && end.kind == VALUE_FLOAT)
		return (struct value){VALUE_FLOAT, .real = end.real - begin.real};
	return ABSENT_VALUE;
}

static bool means_rise(const struct record_field *field, const struct node *node)
{
	if (field->name.source == FROM_EITHER_EVENT)
		return node && field->table->type->is_counter(node);
	return field->name.source == FROM_DIFFERENCE;
}

static struct value read_events(struct record_field *field, const struct record *record,
				struct buffer *scratch)
{
	enum field_source source = field->name.source;
	struct value begin = source == FROM_END_EVENT
				     ? ABSENT_VALUE
				     : read_side(field, record, SIDE_BEGIN, scratch);

	if (source == FROM_BEGIN_EVENT ||
	    (begin.kind != VALUE_ABSENT && !means_rise(field, begin.field.node)))
		return begin;

	struct value end = read_side(field, record, SIDE_END, scratch);

	if (means_rise(field, begin.field.node) || means_rise(field, end.field.node))
		return difference(begin, end, record_field_unit(field));
	return end;
}

struct value record_field_find(struct record_field *field, const struct record *record,
			       struct buffer *scratch)
{
	struct value value = field->name.source == FROM_RECORD
				     ? read_own(field, record, scratch)
				     : read_events(field, record, scratch);

	if (field->name.step && value.kind == VALUE_INTEGER)
		value.integer = round_down_to_step(value.integer, field->name.step);
	return value;
}

static struct value_type type_in_class(const struct record_field *field, const struct node *node)
{
	struct value_type type = value_type_of_node(node);

	if (!means_rise(field, node))
		return type;
	if (type.kind == VALUE_FLOAT)
		return (struct value_type){VALUE_FLOAT, .bits = 64};
	return (struct value_type)INTEGER_TYPE(UNIT_NONE);
}

struct value_type record_field_type(struct record_field *field)
{
	struct value_type type =
		field->name.column ? field->name.column->type : (struct value_type){0};

	type.unit = record_field_unit(field);
	if (field->name.column)
		return type;

	g_autoptr(GPtrArray) classes = trace_set_event_classes(field->table->index->trace_set);

	FOR_EACH (struct event_class, class, classes)
		if (record_field_path(field, class))
			value_type_join(
				&type, type_in_class(field, record_field_path(field, class)->node));
	return type;
}
