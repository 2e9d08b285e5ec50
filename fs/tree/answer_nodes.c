/*
 * The rows of columns/, count-by/ and stats/ in every selection, and of threads.tsv at the root.
 * The directories list as empty, so that `find` and `grep -r` end.
 */
#include "fs/tree/answers.h"
#include "fs/tree/event_nodes.h"
#include "render/events/record_table.h"
#include "render/events/table_writer.h"

/* A name that starts with a dot is a shell or an editor looking for a file of its own. */
static bool match_fields(struct tree_node *node)
{
	return *node->name != '.';
}

static bool check_fields(const struct tree_node *node, GError **error)
{
	return record_table_check_fields(node->session->selections, node->selection, node->stem,
					 error);
}

static struct event_file *open_columns(const struct tree_node *node, G_GNUC_UNUSED GError **error)
{
	return answers_open_records(node, node->stem);
}

static const struct node_type columns_entries[] = {
	{.suffix = event_nodes_suffix,
	 .match = match_fields,
	 .check = check_fields,
	 .open_events = open_columns},
	{0},
};

static struct event_file *open_counts(const struct tree_node *node, GError **error)
{
	return answers_open_table(node, (struct table_question){.keys = node->stem}, error);
}

static const struct node_type count_by_entries[] = {
	{.suffix = table_writer_suffix,
	 .match = match_fields,
	 .check = check_fields,
	 .open_events = open_counts,
	 .is_snapshot = true},
	{0},
};

/* The node is stats/FIELD/by/KEYS. */
static struct event_file *open_statistics_by(const struct tree_node *node, GError **error)
{
	return answers_open_table(
		node, (struct table_question){node->stem, node->parent->parent->name}, error);
}

static const struct node_type by_entries[] = {
	{.suffix = table_writer_suffix,
	 .match = match_fields,
	 .check = check_fields,
	 .open_events = open_statistics_by,
	 .is_snapshot = true},
	{0},
};

static struct event_file *open_summary(const struct tree_node *node, GError **error)
{
	return answers_open_table(node, (struct table_question){.value = node->parent->name},
				  error);
}

static bool fill_top(const struct tree_node *node, struct buffer *out, GError **error)
{
	return answers_put_field_report(node, node->parent->name, FIELD_TOP_RECORDS, out, error);
}

static bool fill_histogram(const struct tree_node *node, struct buffer *out, GError **error)
{
	return answers_put_field_report(node, node->parent->name, FIELD_HISTOGRAM, out, error);
}

static bool fill_heat_map(const struct tree_node *node, struct buffer *out, GError **error)
{
	return answers_put_field_report(node, node->parent->name, FIELD_HEAT_MAP, out, error);
}

static const struct node_type field_entries[] = {
	{"by", .entries = by_entries},
	{"histogram.svg", .fill = fill_histogram, .is_snapshot = true},
	{"over-time.svg", .fill = fill_heat_map, .is_snapshot = true},
	{"summary", .suffix = table_writer_suffix, .open_events = open_summary,
	 .is_snapshot = true},
	{"top.txt", .fill = fill_top, .is_snapshot = true},
	{0},
};

static bool check_measured_field(const struct tree_node *node, GError **error)
{
	if (strchr(node->name, ','))
		return error_invalid(error, "stats/ takes one field; the keys go below it, as in "
					    "stats/FIELD/by/KEYS.tsv");
	return record_table_check_fields(node->session->selections, node->selection, node->name,
					 error);
}

static const struct node_type stats_entries[] = {
	{.match = match_fields, .check = check_measured_field, .entries = field_entries},
	{0},
};

const struct node_type answer_nodes[] = {
	{"columns", IN_SELECTION, .entries = columns_entries},
	{"count-by", IN_SELECTION, .entries = count_by_entries},
	{"stats", IN_SELECTION, .entries = stats_entries},
	{"threads", IN_ROOT, .suffix = table_writer_suffix, .open_events = answers_open_threads,
	 .is_snapshot = true},
	{0},
};
