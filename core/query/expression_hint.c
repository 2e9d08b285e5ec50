#include "core/query/expression_hint.h"

#include "core/query/comparison.h"
#include "core/query/suggestion.h"

/* A search for a term's value among all the texts that its field can be. */
struct text_search {
	const struct term *term;
	bool is_found;
	struct suggestion suggestion;
};

static void offer(struct text_search *search, const char *text)
{
	if (search->is_found || !text)
		return;
	search->is_found = comparison_matches_text(search->term, text);
	suggestion_consider(&search->suggestion, text, text);
}

/* Offers the labels of a field. Any field but an enumeration or a number could hold the text. */
static void offer_labels(struct text_search *search, const struct node *node)
{
	const struct labels *labels = node->class->labels;
	enum field_kind kind = node->class->kind;

	for (size_t i = 0; labels && i < labels->count; i++)
		offer(search, labels->names[i]);
	for (size_t i = 0; kind >= FIELD_ARRAY && i < node->child_count; i++)
		offer_labels(search, &node->children[i]);
	if (!labels && node_is_leaf(node) &&
	    (search->term->is_numeric || (kind != FIELD_INTEGER && kind != FIELD_FLOAT)))
		search->is_found = true;
}

static void report(const struct text_search *search, const char *subject, const char *noun,
		   struct buffer *out)
{
	if (search->is_found)
		return;
	buffer_printf(out, "No %s %s `%s`", subject, search->term->is_glob ? "matches" : "is named",
		      search->term->text);
	suggestion_put(&search->suggestion, noun, out);
	buffer_puts(out, ".\n");
}

static void hint_label(struct text_search *search, const struct field_name *name,
		       const GPtrArray *classes, struct buffer *out)
{
	g_autofree char *subject = g_strdup_printf("label of `%s`", search->term->field);

	FOR_EACH (struct event_class, class, classes) {
		g_autofree struct field_path *path =
			search->is_found ? NULL : field_name_bind(name, class);

		if (path)
			offer_labels(search, path->node);
	}
	report(search, subject, "label", out);
}

/* `name` and `stream` hide the fields of the trace that have those names. */
static void hint_hidden_field(const struct term *term, const char *name, const GPtrArray *classes,
			      struct buffer *out)
{
	FOR_EACH (struct event_class, class, classes) {
		g_autofree struct field_path *path =
			field_name_bind(&(struct field_name){.path = name}, class);

		if (path) {
			buffer_printf(out,
				      "The event class `%s` has a field `%s` of its own. To test "
				      "that field, write `%s.%s=%s`.\n",
				      event_class_label(class), name, scope_name(path->scope), name,
				      term->text);
			return;
		}
	}
}

/* Gives the hint for a column whose possible texts the metadata or the files tell. */
static void hint_listed_text(struct text_search *search, const struct column *column,
			     const struct trace_set *trace_set, const GPtrArray *classes,
			     struct buffer *out)
{
	g_autoptr(GPtrArray) texts = column->list_texts(trace_set);
	const char *space = strrchr(column->noun, ' ');

	FOR_EACH (const char, text, texts)
		offer(search, text);
	report(search, column->noun, space ? space + 1 : column->noun, out);

	/* A typing mistake explains the term well enough. */
	const char *nearest = search->suggestion.nearest;
	bool is_typo = *nearest && !strstr(nearest, search->term->text);

	if (!search->is_found && !is_typo && *column->name != '@')
		hint_hidden_field(search->term, column->name, classes, out);
}

/* A search among records, for one that has a field and, if there is a term, its text. */
struct record_search {
	struct record_field *field;
	struct text_search *text;
	bool has_record, has_field, is_done;
	int64_t last_number; /* of the text that was offered last, in a column that has numbers */
	struct buffer scratch, copy;
};

static void search_record(void *context, const struct record *record)
{
	struct record_search *search = context;
	struct record_field *field = search->field;
	int64_t number =
		field->number && search->text ? field->number(&field->bound, record) : NO_VALUE;

	if (search->is_done ||
	    (number != NO_VALUE && search->has_record && number == search->last_number))
		return;

	struct value value = record_field_read(field, record, &search->scratch);

	search->last_number = number;
	search->has_record = true;
	search->has_field |= value.kind != VALUE_ABSENT;
	if (search->text && value.kind == VALUE_TEXT) {
		search->copy.length = 0;
		buffer_append(&search->copy, value.text.data, value.text.size);
		offer(search->text, buffer_string(&search->copy));
	}
	search->is_done = search->text ? search->text->is_found : search->has_field;
}

static void explain_column(const struct record_field *field, struct buffer *out)
{
	const struct column *column = field->name.column;
	g_auto(scoped_buffer) lines = {0};

	if (column && column->explain)
		column->explain(field->bound.table, column, &lines);
	if (!strstr(buffer_string(out), buffer_string(&lines)))
		buffer_append(out, lines.data, lines.length);
}

static void hint_from_records(struct record_source *source, const char *name,
			      struct text_search *text, struct buffer *out)
{
	g_autoptr(scoped_record_field) field = record_source_bind(source, name, NULL);
	struct record_search search = {field, text};
	const char *noun = source->scan.table->noun;

	if (field && source->scan.index) {
		record_source_require_field(source, field);
		search.has_record = true;
	}
	if (field && record_source_visit(source, search_record, &search, &search.is_done, NULL)) {
		if (search.has_record && !search.has_field) {
			buffer_printf(out, "None of these %ss has `%s`.\n", noun, name);
			explain_column(field, out);
		} else if (text && g_str_equal(name, "name")) {
			g_autofree char *subject = g_strdup_printf("%s of this kind", noun);

			report(text, subject, "name", out);
		} else if (text && !text->is_found) {
			buffer_printf(out, "No %s has `%s` as its `%s`", noun, text->term->text,
				      name);
			suggestion_put(&text->suggestion, "value", out);
			buffer_puts(out, ".\n");
		}
	}
	buffer_clear(&search.scratch);
	buffer_clear(&search.copy);
}

void expression_hint_key(const char *name, struct record_source *source, struct buffer *out)
{
	hint_from_records(source, name, NULL, out);
}

/* Returns false, after a line that says so, if no class can have a column of events. */
static bool hint_absent(struct record_field *field, const GPtrArray *classes, struct buffer *out)
{
	bool is_anywhere = !classes->len;

	FOR_EACH (struct event_class, class, classes)
		is_anywhere = is_anywhere || record_field_may_be_in(field, class);
	if (!is_anywhere)
		buffer_printf(out, "No event class of this trace has `%s`%s.\n", field->text,
			      record_field_needs(field) & RECORD_NEEDS_SYMBOLS
				      ? ", which needs LTTng-UST's `ip` and `vpid` contexts"
				      : "");
	return is_anywhere;
}

static void hint_term(const struct term *term, struct table *table, const GPtrArray *classes,
		      struct buffer *out)
{
	g_autoptr(scoped_record_field) field = record_field_new(table, term->field);
	const struct column *column = field->name.column;
	struct text_search search = {term, false, suggestion_start(term->text)};
	bool is_equality = term->operation <= OP_NOT_EQUAL;

	if (!column) {
		if (is_equality && comparison_wants_label(term))
			hint_label(&search, &field->name, classes, out);
	} else if (table_is_of_events(field->bound.table)) {
		if (hint_absent(field, classes, out) && is_equality && column->list_texts)
			hint_listed_text(&search, column, table->index->trace_set, classes, out);
		explain_column(field, out);
	} else if (column->type.unit == UNIT_NONE) {
		g_autoptr(scoped_record_source) source = record_source_new(table);

		hint_from_records(source, term->field,
				  term->operation == OP_EQUAL && column->type.kind == VALUE_TEXT
					  ? &search
					  : NULL,
				  out);
	}
}

void expression_hint(const struct expression *expression, struct table *table, struct buffer *out)
{
	g_autoptr(GPtrArray) classes = trace_set_event_classes(table->index->trace_set);

	FOR_EACH (const struct term, term, expression->comparisons)
		hint_term(term, table, classes, out);
}
