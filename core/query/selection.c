#include "core/query/selection.h"

#include "core/query/expression_check.h"
#include "core/query/field_name.h"
#include "core/query/predicate.h"
#include "core/util/cancellation.h"
#include "core/util/control_characters.h"

#define MAX_PARTS 1000000

struct selections {
	struct query_context context;
	struct time_notation notation;
	struct selection everything;
	pthread_mutex_t lock;
};

struct selections *selections_new(struct event_index *index, struct time_notation notation)
{
	struct selections *set = g_new0(struct selections, 1);

	set->context.index = index;
	set->notation = notation;
	pthread_mutex_init(&set->lock, NULL);
	return set;
}

void selections_free(struct selections *set)
{
	pthread_mutex_destroy(&set->lock);
	g_free(set);
}

struct query_context *selections_context(struct selections *set)
{
	return &set->context;
}

struct selection *selections_everything(struct selections *set)
{
	return &set->everything;
}

static bool parse_part(struct selection *selection, const struct trace_set *trace_set,
		       GError **error)
{
	g_auto(GStrv) numbers = g_strsplit(selection->text, "-of-", 2);
	guint64 part, count;

	if (g_strv_length(numbers) != 2 ||
	    !g_ascii_string_to_unsigned(numbers[1], 10, 1, MAX_PARTS, &count, NULL) ||
	    !g_ascii_string_to_unsigned(numbers[0], 10, 1, count, &part, NULL))
		return expression_error_at(
			error, selection->text, 0,
			"expected K-of-N, as in 3-of-64, with K from 1 to N and N at most %d",
			MAX_PARTS);
	if (trace_set->options.follow)
		return error_invalid(error, "a trace that is still growing cannot be divided into "
					    "parts; open it without -o follow");
	selection->packets = index_part_range(trace_set, part, count);
	return true;
}

struct selection *selection_narrow(struct selections *set, struct selection *parent,
				   enum selector selector, const char *text)
{
	struct selection *selection = g_new0(struct selection, 1);
	g_autoptr(GError) error = NULL;

	selection->parent = parent;
	selection->selector = selector;
	selection->text = g_strdup(text);
	selection->span_kind = parent->span_kind;
	selection->references = 1;
	selection_ref(set, parent);
	if (selector == NARROW_BY_TIME)
		time_window_parse(&selection->window, text, set->notation, &error);
	else if (selector == NARROW_WHERE)
		selection->expression = expression_parse(text, &error);
	else if (selector == NARROW_TO_PART)
		parse_part(selection, set->context.index->trace_set, &error);
	else if (set->context.interface)
		selection->span_kind = set->context.interface->find_span_kind(text, &error);
	else
		error_invalid(&error, "spans are not available here");
	if (error)
		selection->syntax_error = g_strdup(error->message);
	return selection;
}

void selection_ref(G_GNUC_UNUSED struct selections *set, struct selection *selection)
{
	selection->references++;
}

void selection_unref(G_GNUC_UNUSED struct selections *set, struct selection *selection,
		     uint64_t count)
{
	for (; selection->parent && atomic_fetch_sub(&selection->references, count) == count;
	     count = 1) {
		struct selection *parent = selection->parent;

		expression_free(selection->expression);
		index_free(selection->part_index);
		g_free(selection->text);
		g_free(selection->syntax_error);
		g_free(selection->fault.text);
		g_free(selection->hint.text);
		g_free(selection);
		selection = parent;
	}
}

/* Returns the name under `spans/` of the spans that a selection holds, or NULL. */
static const char *span_name_of(const struct selection *selection)
{
	for (; selection->parent; selection = selection->parent)
		if (selection->selector == NARROW_TO_SPANS)
			return selection->text;
	return NULL;
}

/* Returns a copy of what `find` gives, and calls it only once for each generation of the trace. */
static char *recall(struct selections *set, struct selection *selection,
		    struct remembered_text *memory,
		    char *(*find)(struct selections *set, const struct selection *selection))
{
	uint64_t generation = set->context.index->trace_set->generation;

	{
		LOCK_SCOPE(&set->lock);

		if (memory->is_known && memory->generation == generation)
			return g_strdup(memory->text);
	}

	char *text = find(set, selection);
	LOCK_SCOPE(&set->lock);

	if (!operation_is_cancelled()) {
		g_free(memory->text);
		*memory = (struct remembered_text){true, generation, g_strdup(text)};
	}
	return text;
}

static char *find_fault(struct selections *set, const struct selection *selection)
{
	const struct query_context *context = &set->context;
	g_autoptr(GError) error = NULL;

	if (selection->selector == NARROW_WHERE)
		expression_check(selection->expression, context, selection->span_kind, &error);
	else if (selection->selector == NARROW_TO_SPANS)
		context->interface->check_spans(context->analysis, selection->text, &error);
	return error ? g_strdup(error->message) : NULL;
}

char *selection_fault(struct selections *set, struct selection *selection)
{
	if (!selection->parent || selection->syntax_error)
		return g_strdup(selection->syntax_error);
	/* A tracer that is followed may declare a missing class or field later. */
	return recall(set, selection, &selection->fault, find_fault);
}

static char *find_hint(struct selections *set, const struct selection *selection)
{
	g_auto(scoped_buffer) hint = {0}, printable = {0};

	if (selection->selector == NARROW_BY_TIME)
		time_window_hint(selection->text, set->notation, set->context.index, &hint);
	else if (selection->selector == NARROW_WHERE)
		expression_hint(selection->expression, &set->context, span_name_of(selection),
				&hint);
	control_escape_file(&printable, hint.data, hint.length);
	return printable.length ? g_strdup(buffer_string(&printable)) : NULL;
}

char *selection_hint(struct selections *set, struct selection *selection)
{
	g_autoptr(GString) hints = g_string_new(NULL);

	for (; selection->parent; selection = selection->parent) {
		g_autofree char *fault = selection_fault(set, selection);

		if (fault)
			return NULL;

		g_autofree char *hint = recall(set, selection, &selection->hint, find_hint);

		if (hint)
			g_string_prepend(hints, hint);
	}
	return hints->len ? g_strdup(hints->str) : NULL;
}

bool selection_check_field(struct selections *set, const struct selection *selection,
			   const char *name, GError **error)
{
	return field_name_check(name, selection->span_kind, &set->context, error);
}

/* A window is resolved once, so that it keeps its meaning while a followed trace grows. */
static struct time_range resolved_time_range(struct selections *set, struct selection *selection)
{
	pthread_mutex_lock(&set->lock);

	struct time_window window = selection->window;

	pthread_mutex_unlock(&set->lock);
	time_window_resolve(&window, set->context.index);
	LOCK_SCOPE(&set->lock);

	if (!time_window_is_resolved(&selection->window))
		selection->window = window;
	return time_window_range(&selection->window);
}

/* All the files of a part share one index, and so one scan of its packets. */
static struct event_index *part_index_of(struct selections *set, struct selection *selection)
{
	LOCK_SCOPE(&set->lock);

	if (!selection->part_index)
		selection->part_index =
			index_new_part(set->context.index, NULL, selection->packets);
	return selection->part_index;
}

static void add_expression(struct record_source *source, const struct expression *expression)
{
	bool is_of_spans = source->type == RECORDS_SPANS;
	struct predicate *predicate = predicate_new(expression, source->context, is_of_spans);
	unsigned needs = predicate_needs(predicate);

	source->needs |= needs & ~RECORD_NEEDS_EVENT;
	source->predicate_needs |= needs;
	if (is_of_spans) {
		g_ptr_array_add(source->predicates, predicate);
		return;
	}
	filter_add_condition(source->filter, predicate_as_condition(predicate));
	if (needs & RECORD_NEEDS_THREAD)
		g_ptr_array_add(source->predicates,
				predicate_new(expression, source->context, false));
}

static struct record_source *make_source(struct selections *set, struct selection *selection,
					 enum record_type type, unsigned needs)
{
	struct record_source *source = record_source_new(set->context.index, NULL);
	g_auto(scoped_buffer) path = {0};

	selection_describe(selection, &path);
	source->path = g_strdup(buffer_string(&path));
	source->context = &set->context;
	source->type = type;
	source->needs = needs;
	for (; selection->parent; selection = selection->parent) {
		if (selection->selector == NARROW_TO_SPANS)
			continue;

		struct filter *filter = record_source_filter(source);

		if (selection->selector == NARROW_WHERE)
			add_expression(source, selection->expression);
		else if (selection->selector == NARROW_BY_TIME)
			filter_narrow_time(filter, resolved_time_range(set, selection));
		else
			filter_narrow_packets(filter, selection->packets);
		if (selection->selector == NARROW_TO_PART && type == RECORDS_EVENTS)
			source->part_index = part_index_of(set, selection);
	}
	return source;
}

struct record_source *selection_source(struct selections *set, struct selection *selection,
				       unsigned needs)
{
	struct record_source *source = make_source(
		set, selection, selection->span_kind ? RECORDS_SPANS : RECORDS_EVENTS, needs);

	source->span_kind = selection->span_kind;
	source->span_name = g_strdup(span_name_of(selection));
	return source;
}

struct record_source *selection_source_of_ending_spans(struct selections *set,
						       struct selection *selection,
						       const struct span_kind *kind, unsigned needs)
{
	struct record_source *source =
		make_source(set, selection, RECORDS_SPANS_BY_END_EVENT, needs);

	source->span_kind = kind;
	return source;
}

void selection_describe(const struct selection *selection, struct buffer *out)
{
	static const char *const directories[] = {[NARROW_BY_TIME] = "by-time",
						  [NARROW_WHERE] = "where",
						  [NARROW_TO_PART] = "parts",
						  [NARROW_TO_SPANS] = "spans"};

	for (; selection->parent; selection = selection->parent)
		buffer_printf(out, "/%s/%s", directories[selection->selector], selection->text);
}
