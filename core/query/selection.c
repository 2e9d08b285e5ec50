#include "core/query/selection.h"

#include "core/query/expression_check.h"
#include "core/query/expression_hint.h"
#include "core/query/time_hint.h"
#include "core/util/cancellation.h"
#include "core/util/control_characters.h"
#include "core/util/error.h"

#define MAX_PARTS 1000000

struct lossy_count {
	const struct record_source *source;
	uint64_t lossy, all;
};

/* A loop and not a recursion, since a path can be deep. */
static void selection_free(void *object)
{
	for (struct selection *selection = object, *parent; selection; selection = parent) {
		parent = selection->parent;
		expression_free(selection->expression);
		index_free(selection->part_index);
		shared_unref(selection->table);
		pthread_mutex_destroy(&selection->lock);
		g_free(selection->text);
		g_free(selection->syntax_error);
		g_free(selection->fault.text);
		g_free(selection->hint.text);
		g_free(selection);
		if (parent && --parent->shared.references)
			break;
	}
}

struct selection *selection_of_table(struct selection *parent, enum selector selector,
				     const char *path, struct table *table)
{
	struct selection *selection = g_new0(struct selection, 1);

	shared_init(&selection->shared, selection_free);
	pthread_mutex_init(&selection->lock, NULL);
	selection->selector = selector;
	selection->text = g_strdup(path);
	selection->table = table;
	if (parent) {
		selection->parent = shared_ref(parent);
		selection->notation = parent->notation;
	}
	return selection;
}

struct selection *selection_of_all_events(struct table *events, struct time_notation notation)
{
	struct selection *selection =
		selection_of_table(NULL, SELECT_TABLE, "events", shared_ref(events));

	selection->notation = notation;
	return selection;
}

static bool parse_part(struct selection *selection, GError **error)
{
	const struct trace_set *trace_set = selection->table->index->trace_set;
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

struct selection *selection_narrow(struct selection *parent, enum selector selector,
				   const char *text)
{
	struct selection *selection =
		selection_of_table(parent, selector, text, shared_ref(parent->table));
	g_autoptr(GError) error = NULL;

	if (selector == NARROW_BY_TIME)
		time_window_parse(&selection->window, text, selection->notation, &error);
	else if (selector == NARROW_WHERE)
		selection->expression = expression_parse(text, &error);
	else
		parse_part(selection, &error);
	if (error)
		selection->syntax_error = g_strdup(error->message);
	return selection;
}

/* Returns a copy of what `find` gives, and calls it only once for each generation of the trace. */
static char *recall(struct selection *selection, struct remembered_text *memory,
		    char *(*find)(struct selection *selection))
{
	uint64_t generation = selection->table->index->trace_set->generation;

	{
		LOCK_SCOPE(&selection->lock);

		if (memory->is_known && memory->generation == generation)
			return g_strdup(memory->text);
	}

	char *text = find(selection);
	LOCK_SCOPE(&selection->lock);

	if (!operation_is_cancelled()) {
		g_free(memory->text);
		*memory = (struct remembered_text){true, generation, g_strdup(text)};
	}
	return text;
}

static char *find_fault(struct selection *selection)
{
	const struct table *table = selection->table;
	g_autoptr(GError) error = NULL;

	if (selection->selector == NARROW_WHERE)
		expression_check(selection->expression, table, &error);
	else if (selection->selector == SELECT_TABLE && table->type->check)
		table->type->check(table, &error);
	return error ? g_strdup(error->message) : NULL;
}

char *selection_fault(struct selection *selection)
{
	if (!selection->parent || selection->syntax_error)
		return g_strdup(selection->syntax_error);
	/* A tracer that is followed may declare a missing class or field later. */
	return recall(selection, &selection->fault, find_fault);
}

static char *find_hint(struct selection *selection)
{
	struct table *table = selection->table;
	g_auto(scoped_buffer) hint = {0}, printable = {0};

	if (selection->selector == NARROW_BY_TIME)
		time_window_hint(selection->text, selection->notation, table->index, &hint);
	else if (selection->selector == NARROW_WHERE)
		expression_hint(selection->expression, table, &hint);
	else if (selection->selector == SELECT_TABLE && table->type->hint)
		table->type->hint(table, &hint);
	control_escape_file(&printable, hint.data, hint.length);
	return printable.length ? g_strdup(buffer_string(&printable)) : NULL;
}

static void count_if_lossy(void *context, const struct record *record)
{
	struct lossy_count *count = context;

	count->lossy += record_source_is_lossy(count->source, record);
	count->all++;
}

static void hint_lossy(struct selection *selection, GString *hints)
{
	const struct table *table = selection->table;

	if (!table->lossy_column || !table->type->may_be_lossy(table))
		return;

	g_autoptr(scoped_record_source) source = selection_source(selection);
	struct lossy_count count = {source};

	if (record_source_visit(source, count_if_lossy, &count, NULL, NULL) && count.lossy)
		g_string_append_printf(
			hints,
			"Missing events may have made %" PRIu64 " of these %" PRIu64
			" %ss false. They are listed with %s=1, but statistics and "
			"pictures leave them out. The long ones are the likeliest to go.\n",
			count.lossy, count.all, table->noun, table->lossy_column);
}

char *selection_hint(struct selection *selection)
{
	g_autoptr(GString) hints = g_string_new(NULL);

	for (struct selection *step = selection; step->parent; step = step->parent) {
		g_autofree char *fault = selection_fault(step);

		if (fault)
			return NULL;

		g_autofree char *hint = recall(step, &step->hint, find_hint);

		if (hint && !strstr(hints->str, hint))
			g_string_prepend(hints, hint);
	}
	hint_lossy(selection, hints);
	return hints->len ? g_strdup(hints->str) : NULL;
}

/* A window is resolved once, so that it keeps its meaning while a followed trace grows. */
static struct time_range resolved_time_range(struct selection *selection)
{
	pthread_mutex_lock(&selection->lock);

	struct time_window window = selection->window;

	pthread_mutex_unlock(&selection->lock);
	time_window_resolve(&window, selection->table->index);

	LOCK_SCOPE(&selection->lock);

	if (!time_window_is_resolved(&selection->window))
		selection->window = window;
	return time_window_range(&selection->window);
}

/* All the files of a part share one index, and so one scan of its packets. */
static struct event_index *part_index_of(struct selection *selection)
{
	LOCK_SCOPE(&selection->lock);

	if (!selection->part_index)
		selection->part_index =
			index_new_part(selection->table->index, NULL, selection->packets);
	return selection->part_index;
}

static void apply_step(struct selection *step, struct record_source *source)
{
	if (step->selector == NARROW_WHERE)
		record_source_narrow_where(source, step->expression);
	else if (step->selector == NARROW_BY_TIME)
		record_source_narrow_time(source, resolved_time_range(step));
	else if (step->selector == NARROW_TO_PART)
		filter_narrow_packets(record_source_filter(source), step->packets);
	if (step->selector == NARROW_TO_PART && source->scan.index)
		source->part_index = part_index_of(step);
}

struct record_source *selection_source(struct selection *selection)
{
	struct record_source *source = record_source_new(selection->table);
	g_autoptr(GPtrArray) steps = g_ptr_array_new();
	g_auto(scoped_buffer) path = {0};

	selection_describe(selection, &path);
	source->path = g_strdup(buffer_string(&path));
	for (; selection->selector != SELECT_TABLE; selection = selection->parent)
		g_ptr_array_add(steps, selection);
	/* The order matters where a window cuts rows, which a later expression then tests. */
	for (size_t i = steps->len; i--;)
		apply_step(steps->pdata[i], source);
	return source;
}

void selection_describe(const struct selection *selection, struct buffer *out)
{
	static const char *const directories[] = {[NARROW_BY_TIME] = "by-time/",
						  [NARROW_WHERE] = "where/",
						  [NARROW_TO_PART] = "parts/",
						  [SELECT_TABLE] = "",
						  [SELECT_LIKE_PARENT] = ""};

	for (; selection->parent; selection = selection->parent)
		buffer_printf(out, "/%s%s", directories[selection->selector], selection->text);
}
