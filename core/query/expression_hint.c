/*
 * Explains the comparisons of an expression that can never match. Each one gets a line.
 */
#include "core/query/comparison.h"
#include "core/query/expression_check.h"
#include "core/query/record_field.h"
#include "core/query/suggestion.h"

/* This is a search for a term's value among all the texts that its field can be. */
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

static void hint_span_name(struct text_search *search, const struct query_context *context,
			   const char *span_name, struct buffer *out)
{
	g_autoptr(GPtrArray) names =
		context->interface->list_span_names(context->analysis, span_name);

	if (!names)
		return;
	FOR_EACH (const char, name, names)
		offer(search, name);
	report(search, "span of this kind", "name", out);
}

/* Gives the hint for a derived field whose possible values the metadata or the files tell. */
static void hint_derived_text(struct text_search *search, const char *name,
			      const struct trace_set *trace_set, const GPtrArray *classes,
			      struct buffer *out)
{
	if (!strcmp(name, "name")) {
		FOR_EACH (const struct event_class, class, classes)
			offer(search, event_class_label(class));
		report(search, "event class", "class", out);
	} else if (!strcmp(name, "stream")) {
		FOR_EACH (const struct stream_file, file, trace_set->files)
			offer(search, file->name);
		report(search, "stream", "stream", out);
	} else if (!strcmp(name, "@host")) {
		FOR_EACH (const struct event_class, class, classes)
			offer(search, class->stream_class->schema->hostname);
		report(search, "host", "host", out);
	} else if (!strcmp(name, "@trace")) {
		FOR_EACH (const struct trace, trace, trace_set->traces)
			offer(search, derived_trace_name(trace));
		report(search, "trace", "trace", out);
	}

	/* A slip of the hand explains the term well enough. */
	const char *nearest = search->suggestion.nearest;
	bool is_slip = *nearest && !strstr(nearest, search->term->text);

	if (!search->is_found && !is_slip && *name != '@')
		hint_hidden_field(search->term, name, classes, out);
}

/* Returns false, after a line that says so, if no class can have the derived field. */
static bool hint_absent(const struct term *term, const struct field_name *name,
			const struct query_context *context, const GPtrArray *classes,
			struct buffer *out)
{
	if (name->derived->of_span && !name->derived->paths)
		return true;

	struct record_field *field = record_field_bind(context, name->path, false);
	bool is_anywhere = !classes->len;

	FOR_EACH (struct event_class, class, classes)
		is_anywhere = is_anywhere || record_field_may_be_in(field, class);
	record_field_free(field);
	if (!is_anywhere)
		buffer_printf(out, "No event class of this trace has `%s`%s.\n", term->field,
			      name->derived->needs & RECORD_NEEDS_SYMBOLS
				      ? ", which needs LTTng-UST's `ip` and `vpid` contexts"
				      : "");
	return is_anywhere;
}

void expression_hint(const struct expression *expression, const struct query_context *context,
		     const char *span_name, struct buffer *out)
{
	const struct trace_set *trace_set = context->index->trace_set;
	g_autoptr(GPtrArray) classes = trace_set_event_classes(trace_set);
	const char *thread_field = NULL;

	FOR_EACH (const struct term, term, expression->comparisons) {
		struct field_name name = field_name_parse(term->field, span_name);
		struct text_search search = {term, false, suggestion_start(term->text)};

		if (name.derived && (name.derived->needs & RECORD_NEEDS_THREAD))
			thread_field = name.derived->name;
		if ((name.derived && !hint_absent(term, &name, context, classes, out)) ||
		    term->operation > OP_NOT_EQUAL)
			continue;
		if (!name.derived && comparison_wants_label(term))
			hint_label(&search, &name, classes, out);
		else if (span_name && !strcmp(term->field, "name"))
			hint_span_name(&search, context, span_name, out);
		else if (name.derived)
			hint_derived_text(&search, name.derived->name, trace_set, classes, out);
	}
	if (thread_field)
		context->interface->explain_unknown_threads(context->analysis, thread_field, out);
}
