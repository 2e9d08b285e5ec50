#include "core/query/record_field.h"

struct record_field {
	char *text;
	struct field_name name;
	bool is_of_spans;
	struct derived_context context;
	size_t class_count;
	/* There is one for each class. It is NULL until the class is first seen. */
	_Atomic(struct field_path *) paths[];
};

/* This stands in `paths` for a class that lacks the field. */
static struct field_path no_path;

struct record_field *record_field_bind(const struct query_context *context, const char *name,
				       bool is_of_spans)
{
	size_t class_count = context->index->trace_set->class_count;
	struct record_field *field =
		g_malloc0(sizeof(*field) + class_count * sizeof(*field->paths));

	field->text = g_strdup(name);
	field->name = field_name_parse(field->text, is_of_spans);
	field->is_of_spans = is_of_spans;
	field->class_count = class_count;
	field->context.query = context;
	if (field->name.derived && field->name.derived->type.unit == UNIT_ELAPSED)
		field->context.first_time = index_first_time(context->index);
	return field;
}

struct record_field *record_field_new(struct record_source *source, const char *name,
				      GError **error)
{
	if (!field_name_check(name, source->span_kind, source->context, error))
		return NULL;

	struct record_field *field = record_field_bind(source->context, name, source->span_kind);

	source->needs |= record_field_needs(field);
	return field;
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

const char *record_field_name(const struct record_field *field)
{
	return field->text;
}

const struct field_name *record_field_parsed_name(const struct record_field *field)
{
	return &field->name;
}

static bool is_of_whole_span(const struct record_field *field)
{
	return field->is_of_spans && field->name.side == SIDE_EITHER && field->name.derived &&
	       field->name.derived->of_span;
}

unsigned record_field_needs(const struct record_field *field)
{
	if (is_of_whole_span(field))
		return 0;
	return (field->name.derived ? field->name.derived->needs : 0) |
	       (field->is_of_spans ? RECORD_NEEDS_EVENT : 0);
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
	struct field_path *path =
		atomic_load_explicit(&field->paths[class->number], memory_order_acquire);

	if (UNLIKELY(!path))
		path = bind_class(field, class);
	return path == &no_path ? NULL : path;
}

bool record_field_may_be_in(struct record_field *field, struct event_class *class)
{
	const struct derived_field *derived = field->name.derived;

	if (!derived || derived->paths)
		return record_field_path(field, class);
	if (derived->of_class)
		return derived->of_class(class).kind != VALUE_ABSENT;
	return !(derived->needs & RECORD_NEEDS_SYMBOLS) ||
	       field->context.query->interface->class_has_symbols(class);
}

static struct value read_event(struct record_field *field, const struct record *event,
			       struct buffer *scratch)
{
	const struct derived_field *derived = field->name.derived;

	if (derived && derived->of_event)
		return derived->of_event(&field->context, event);

	const struct decoder *decoder = &event->cursor->decoder;

	if (derived && derived->of_class)
		return derived->of_class(decoder->class);

	const struct field_path *path = record_field_path(field, decoder->class);
	struct field found;

	if (!path || !field_path_find(path, decoder, &found))
		return (struct value){VALUE_ABSENT};

	struct value value = value_of_field(found, scratch);

	/* A derived field is a plain integer, whatever base or labels the trace gives it. */
	if (derived)
		return value.kind == VALUE_INTEGER ? value_of_integer(value.integer, UNIT_NONE)
						   : (struct value){VALUE_ABSENT};
	return value;
}

static struct value read_span_event(struct record_field *field, const struct span_event *event,
				    struct buffer *scratch)
{
	if (!event->cursor)
		return (struct value){VALUE_ABSENT};
	return read_event(field, &(struct record){event->cursor, &event->thread, NULL}, scratch);
}

static struct value read_span(struct record_field *field, const struct span *span,
			      struct buffer *scratch)
{
	struct value value = {VALUE_ABSENT};

	if (is_of_whole_span(field))
		return field->name.derived->of_span(&field->context, span);
	if (field->name.side != SIDE_END)
		value = read_span_event(field, &span->begin, scratch);
	if (field->name.side != SIDE_BEGIN && value.kind == VALUE_ABSENT)
		value = read_span_event(field, &span->end, scratch);
	return value;
}

struct value record_field_read(struct record_field *field, const struct record *record,
			       struct buffer *scratch)
{
	struct value value = field->is_of_spans ? read_span(field, record->span, scratch)
						: read_event(field, record, scratch);
	nanos step = field->name.step;

	if (step && value.kind == VALUE_INTEGER) {
		nanos remainder = value.integer % step;

		value.integer -= remainder < 0 ? remainder + step : remainder;
	}
	return value;
}

struct value_type record_field_type(struct record_field *field)
{
	if (field->name.derived)
		return field->name.derived->type;

	g_autoptr(GPtrArray) classes =
		trace_set_event_classes(field->context.query->index->trace_set);
	struct value_type type = {VALUE_ABSENT};

	FOR_EACH (struct event_class, class, classes)
		if (record_field_path(field, class))
			value_type_join(&type,
					value_type_of_node(record_field_path(field, class)->node));
	return type;
}

/* This condition lets through every event of the classes that may have a field. */
struct field_condition {
	struct event_condition condition;
	struct record_field *field;
};

static bool class_has_field(struct event_condition *condition, struct event_class *class)
{
	return record_field_may_be_in(
		CONTAINER_OF(condition, struct field_condition, condition)->field, class);
}

static void field_condition_free(struct event_condition *condition)
{
	g_free(CONTAINER_OF(condition, struct field_condition, condition));
}

void record_source_require_field(struct record_source *source, struct record_field *field)
{
	if (source->span_kind)
		return;

	struct field_condition *made = g_new(struct field_condition, 1);

	*made = (struct field_condition){{NULL, class_has_field, field_condition_free}, field};
	filter_add_condition(record_source_filter(source), &made->condition);
}
