/*
 * The rows of events/, and of the directories that narrow any selection.
 */
#include "fs/tree/answers.h"
#include "fs/tree/event_nodes.h"
#include "render/reports/class_table.h"
#include "render/reports/timeline.h"

static bool match_class(struct tree_node *node)
{
	node->class_name = file_names_class_number(node->session->names, node->stem);
	return node->class_name != NO_INDEX;
}

static int compare_class_names(const void *a, const void *b, void *trace_set)
{
	return strcmp(trace_set_name(trace_set, ((const struct name_count *)a)->name),
		      trace_set_name(trace_set, ((const struct name_count *)b)->name));
}

/* by-class/ lists the names that occur in the selection, though every declared name opens. */
static bool fill_class_listing(const struct tree_node *node, struct buffer *out, GError **error)
{
	g_auto(scoped_event_counts) counts = {0};

	if (!event_nodes_count(node, &counts, error))
		return false;
	g_array_sort_with_data(counts.names, compare_class_names, node->session->trace_set);
	for (size_t i = 0; i < counts.names->len; i++) {
		uint32_t name = g_array_index(counts.names, struct name_count, i).name;

		buffer_puts(out, file_names_class_stem(node->session->names, name));
		buffer_puts(out, event_nodes_suffix(0));
		buffer_putc(out, '\0');
	}
	return true;
}

static const struct node_type by_class_entries[] = {
	{.suffix = event_nodes_suffix,
	 .match = match_class,
	 .open_events = event_nodes_open,
	 .known_size = event_nodes_known_size},
	{0},
};

static struct event_file *open_class_table(const struct tree_node *node, GError **error)
{
	g_auto(scoped_event_counts) counts = {0};

	if (!event_nodes_count(node, &counts, error))
		return NULL;

	struct result_table *table = class_table_new(node->session->index, &counts);

	table->table.shows_damage = true;
	return answers_open_result(node, table);
}

static bool narrow(struct tree_node *node, enum selector selector)
{
	node->selection = selection_narrow(node->selection, selector, node->name);
	return true;
}

static bool match_time_window(struct tree_node *node)
{
	return narrow(node, NARROW_BY_TIME);
}

static bool match_expression(struct tree_node *node)
{
	return narrow(node, NARROW_WHERE);
}

static bool match_part(struct tree_node *node)
{
	return narrow(node, NARROW_TO_PART);
}

static bool match_hint(struct tree_node *node)
{
	g_autofree char *hint = selection_hint(node->selection);

	return hint;
}

static bool fill_hint(const struct tree_node *node, struct buffer *out, GError **error)
{
	g_autofree char *hint = selection_hint(node->selection);

	if (hint)
		buffer_puts(out, hint);
	return !operation_is_cancelled() || error_cancelled(error);
}

/* These three directories list as empty, so that `find` and `grep -r` end. */
static const struct node_type by_time_entries[] = {
	{.match = match_time_window, SELECTION_DIRECTORY(IN_SELECTION)},
	{0},
};

static const struct node_type where_entries[] = {
	{.match = match_expression,
	 SELECTION_DIRECTORY(IN_SELECTION),
	 .not_found_advice = "a slash within an expression is written %2F"},
	{0},
};

static const struct node_type parts_entries[] = {
	{.match = match_part, SELECTION_DIRECTORY(IN_SELECTION)},
	{0},
};

const struct node_type selection_nodes[] = {
	{"events", IN_ROOT, .holds = IN_EVENTS},
	{"all", IN_EVENTS, .suffix = event_nodes_suffix, .open_events = event_nodes_open,
	 .known_size = event_nodes_known_size},
	{"by-class", IN_EVENTS, .entries = by_class_entries, .fill = fill_class_listing},
	{"classes", IN_EVENTS, .suffix = answers_table_suffix, .open_events = open_class_table,
	 .is_snapshot = true},
	{"timeline.svg", IN_EVENTS, .fill = answers_fill_report, .report = timeline_put},
	{"by-time", IN_SELECTION, .entries = by_time_entries},
	{"where", IN_SELECTION, .entries = where_entries},
	{"parts", IN_SELECTION, .is_unlisted = true, .entries = parts_entries},
	{HINT_NAME, IN_SELECTION, .is_unlisted = true, .match = match_hint, .fill = fill_hint},
	{0},
};
