/*
 * The rows of columns/, count-by/ and stats/ in every selection.
 * The directories list as empty, so that `find` and `grep -r` end.
 */
#include "core/query/expression_hint.h"
#include "core/query/projection.h"
#include "fs/tree/answers.h"
#include "render/reports/plot.h"
#include "render/reports/top_records.h"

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

/* A row with no name of its own is named by a list of fields. Otherwise this returns NULL. */
static const char *listed_fields(const struct tree_node *node)
{
	return node->type->name ? NULL : node->stem;
}

static void hint_fields(const struct tree_node *node, struct buffer *out)
{
	g_auto(GStrv) names = g_strsplit(listed_fields(node) ? node->stem : "", ",", 0);

	if (node->field)
		hint_field(node, node->field, out);
	for (char **name = names; *name; name++)
		hint_field(node, g_strstrip(*name), out);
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

static struct event_file *open_groups(const struct tree_node *node, GError **error)
{
	return answers_open_table(node, (struct table_question){listed_fields(node), node->field},
				  error);
}

static const struct node_type group_entries[] = {
	{.suffix = answers_table_suffix,
	 .match = match_fields,
	 .check = check_fields,
	 .hint = hint_fields,
	 .open_events = open_groups,
	 .is_snapshot = true},
	{0},
};

static const struct node_type field_entries[] = {
	{"by", .entries = group_entries},
	{"histogram.svg", .fill = answers_fill_cached_report, .report = plot_put_histogram},
	{"over-time.svg", .fill = answers_fill_cached_report, .report = plot_put_heat_map},
	{"summary", .suffix = answers_table_suffix, .open_events = open_groups, .hint = hint_fields,
	 .is_snapshot = true},
	{"top.txt", .fill = answers_fill_cached_report, .report = top_records_put,
	 .hint = hint_fields},
	{0},
};

static bool match_measured_field(struct tree_node *node)
{
	node->field = node->name;
	return match_fields(node);
}

static bool check_measured_field(const struct tree_node *node, GError **error)
{
	if (strchr(node->name, ','))
		return error_invalid(error, "stats/ takes one field; the keys go below it, as in "
					    "stats/FIELD/by/KEYS.tsv");
	return projection_check(node->selection->table, node->name, error);
}

static const struct node_type stats_entries[] = {
	{.match = match_measured_field, .check = check_measured_field, .entries = field_entries},
	{0},
};

const struct node_type answer_nodes[] = {
	{"columns", IN_SELECTION, .entries = columns_entries},
	{"count-by", IN_SELECTION, .entries = group_entries},
	{"stats", IN_SELECTION, .entries = stats_entries},
	{0},
};
