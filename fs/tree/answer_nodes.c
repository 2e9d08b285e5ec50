/*
 * The rows of columns/, count-by/ and stats/ in every selection.
 * The directories list as empty, so that `find` and `grep -r` end.
 */
#include "core/query/expression_hint.h"
#include "core/query/projection.h"
#include "fs/tree/answers.h"

/* A name that starts with a dot is a shell or an editor looking for a file of its own. */
static bool match_fields(struct tree_node *node)
{
	return *node->name != '.';
}

static bool check_fields(const struct tree_node *node, GError **error)
{
	return projection_check(node->selection->table, node->stem, error);
}

static void hint_field(const struct tree_node *node, const char *name, struct buffer *out)
{
	g_autoptr(scoped_record_source) source = selection_source(node->selection);

	expression_hint_key(name, source, out);
}

static void hint_fields(const struct tree_node *node, struct buffer *out)
{
	g_auto(GStrv) names = g_strsplit(node->stem, ",", 0);

	for (char **name = names; *name; name++)
		hint_field(node, g_strstrip(*name), out);
}

static void hint_measured_field(const struct tree_node *node, struct buffer *out)
{
	hint_field(node, node->parent->name, out);
}

static struct event_file *open_columns(const struct tree_node *node, G_GNUC_UNUSED GError **error)
{
	return answers_open_records(node, node->stem);
}

static const struct node_type columns_entries[] = {
	{.suffix = answers_table_suffix,
	 .match = match_fields,
	 .check = check_fields,
	 .hint = hint_fields,
	 .open_events = open_columns},
	{0},
};

static struct event_file *open_counts(const struct tree_node *node, GError **error)
{
	return answers_open_table(node, (struct table_question){.keys = node->stem}, error);
}

static const struct node_type count_by_entries[] = {
	{.suffix = answers_table_suffix,
	 .match = match_fields,
	 .check = check_fields,
	 .hint = hint_fields,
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

static void hint_keys_and_field(const struct tree_node *node, struct buffer *out)
{
	hint_field(node, node->parent->parent->name, out);
	hint_fields(node, out);
}

static const struct node_type by_entries[] = {
	{.suffix = answers_table_suffix,
	 .match = match_fields,
	 .check = check_fields,
	 .hint = hint_keys_and_field,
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
	{"summary", .suffix = answers_table_suffix, .open_events = open_summary,
	 .hint = hint_measured_field, .is_snapshot = true},
	{"top.txt", .fill = fill_top, .hint = hint_measured_field, .is_snapshot = true},
	{0},
};

static bool check_measured_field(const struct tree_node *node, GError **error)
{
	if (strchr(node->name, ','))
		return error_invalid(error, "stats/ takes one field; the keys go below it, as in "
					    "stats/FIELD/by/KEYS.tsv");
	return projection_check(node->selection->table, node->name, error);
}

static const struct node_type stats_entries[] = {
	{.match = match_fields, .check = check_measured_field, .entries = field_entries},
	{0},
};

const struct node_type answer_nodes[] = {
	{"columns", IN_SELECTION, .entries = columns_entries},
	{"count-by", IN_SELECTION, .entries = count_by_entries},
	{"stats", IN_SELECTION, .entries = stats_entries},
	{0},
};
