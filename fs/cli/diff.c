/*
 * `ctffs diff A B [PATH]` compares the tables of two traces. It opens a session for each.
 */
#include "core/query/key_sums.h"
#include "core/query/result_diff.h"
#include "fs/cli/commands.h"
#include "fs/cli/gate.h"
#include "fs/cli/output.h"
#include "fs/tree/answers.h"
#include "fs/tree/event_nodes.h"
#include "render/events/record_table_format.h"
#include "render/reports/summary.h"
#include "render/value/cell_format.h"

#define CLASS_TABLE "classes.tsv"

/* One of the two traces. */
struct side {
	struct options options;
	struct session *session;
	struct tree *tree;
};

static bool open_side(struct side *side, const struct options *options, const char *trace)
{
	g_autoptr(GError) error = NULL;

	side->options = *options;
	side->options.trace = trace;
	side->session = session_new(&side->options);
	side->tree = tree_new(side->session);
	if (!session_load(side->session, &error))
		message_fail("%s", error->message);
	return !error;
}

static void close_side(struct side *side)
{
	g_clear_pointer(&side->tree, tree_free);
	g_clear_pointer(&side->session, session_free);
}

static bool has_keys(const struct table *table)
{
	for (size_t i = 0; i < table->columns->len; i++)
		if (table_column(table, i)->is_key)
			return true;
	return false;
}

/* Returns NULL, and may set no error, if the file is not a table whose rows can be joined. */
static struct result_table *rows_of_file(const struct event_file *file, GError **error)
{
	if (file->spec.format != &record_table_format || file->spec.arguments)
		return NULL;
	if (file->spec.table)
		return shared_ref(file->spec.table);
	if (!has_keys(file->spec.selection->table))
		return NULL;

	g_autoptr(scoped_record_source) source = selection_source(file->spec.selection);

	return key_sums_compute(source, cell_format_of_value, error);
}

/* Returns the rows of the file at a path, and gets its style. An error names the trace. */
static struct result_table *open_table(const struct side *side, const char *path,
				       enum table_style *style, GError **error)
{
	g_autoptr(GError) failure = NULL;
	g_autoptr(scoped_tree_node) node = tree_resolve(side->tree, path, &failure);
	struct event_file *file =
		node && node->type->open_events ? node->type->open_events(node, &failure) : NULL;
	struct result_table *table = file ? rows_of_file(file, &failure) : NULL;

	if (table) {
		*style = file->spec.item;
		output_report_hint(node);
	} else if (!failure) {
		error_invalid(&failure, "this is no table with keys; diff takes " CLASS_TABLE
					", threads.tsv, names.tsv, why.tsv, and the tables of "
					"count-by/ and stats/");
	}
	g_clear_pointer(&file, event_file_free);
	if (failure)
		g_propagate_prefixed_error(error, g_steal_pointer(&failure),
					   "in %s: ", side->options.trace);
	return table;
}

static bool write_output(G_GNUC_UNUSED void *context, const void *data, size_t size, GError **error)
{
	return output_write(data, size, error);
}

static bool print_comparison(struct session *session, const struct result_table *a,
			     const struct result_table *b, enum table_style style, GError **error)
{
	struct event_file_spec spec = {&record_table_format,
				       .table = &result_diff(a, b, style == TABLE_ALIGNED)->table,
				       .name = NO_INDEX, .item = style};
	struct event_file *file = event_file_new(session, &spec);
	bool is_printed = event_file_print_to(file, write_output, NULL, error);

	event_file_free(file);
	return is_printed;
}

/* The counts of classes.tsv are those of count-by/name.tsv beside it. */
static char *path_of_table(const char *path)
{
	g_autofree char *name = g_path_get_basename(path), *directory = g_path_get_dirname(path);

	return g_str_equal(name, CLASS_TABLE)
		       ? g_build_filename(directory, "count-by/name.tsv", NULL)
		       : g_strdup(path);
}

/* A loss makes counts and CPU times too small, and leaves no mark on their rows. */
static bool trace_tolerates_losses(const struct side *side)
{
	const struct trace_set *trace_set = side->session->trace_set;
	g_autoptr(scoped_tree_node) node = tree_resolve(side->tree, "events", NULL);
	g_auto(scoped_event_counts) kept = {0};
	const char *name = side->options.trace;
	struct loss lost = summary_total_loss(trace_set->losses);
	int128 events = lost.events, packets = lost.packets;

	return (!events || (node && event_nodes_count(node, &kept, NULL))) &&
	       gate_tolerates_losses(name, events, events + kept.events, "events") &&
	       gate_tolerates_losses(name, packets, packets + trace_set->packets->len, "packets");
}

/* Not every table counts the lossy spans of each row, so those of the selection count too. */
static bool tolerates_losses(const struct side *side, const char *path)
{
	g_autoptr(scoped_tree_node) node = tree_resolve(side->tree, path, NULL);
	const char *column = node ? node->selection->table->lossy_column : NULL;

	if (!column)
		return trace_tolerates_losses(side);

	g_autoptr(scoped_result_table) counts =
		answers_group(node->selection, (struct table_question){column}, NULL);
	int128 lossy = 0, all = 0;

	for (size_t row = 0; counts && row < counts->rows->len; row++) {
		struct cell cells[2];

		result_table_read_row(counts, row, cells);
		lossy += cell_is_integer(cells) && cells[0].integer ? cells[1].integer : 0;
		all += cells[1].integer;
	}
	return counts && gate_tolerates_losses(side->options.trace, lossy, all, "spans");
}

static enum exit_status compare_path(const struct side sides[2], const char *path)
{
	const GPtrArray *tests = sides[0].options.gates;
	g_autoptr(GError) error = NULL;
	g_autofree char *table_path = path_of_table(path);
	enum table_style style = TABLE_TSV;
	g_autoptr(scoped_result_table) a = open_table(&sides[0], table_path, &style, &error);

	if (a && !gate_check(tests, a))
		return STATUS_USAGE;

	g_autoptr(scoped_result_table) b =
		a ? open_table(&sides[1], table_path, &style, &error) : NULL;

	if (!b || !print_comparison(sides[0].session, a, b, style, &error))
		return output_path_error(path, error);
	if (!tests->len || (gate_passes(tests, a, b) && tolerates_losses(&sides[0], table_path) &&
			    tolerates_losses(&sides[1], table_path)))
		return STATUS_DONE;
	return STATUS_GATE_FAILED;
}

static bool print_line(const char *before, const char *text)
{
	g_autofree char *line = g_strconcat(before, text, "\n", NULL);
	g_autoptr(GError) error = NULL;

	if (!output_write(line, strlen(line), &error))
		message_fail("%s", error->message);
	return !error;
}

static bool compare_kind(const struct side sides[2], const struct span_kind *kind)
{
	bool in_a = span_kind_is_declared(kind, sides[0].session->analyses->system->tracers);
	bool in_b = span_kind_is_declared(kind, sides[1].session->analyses->system->tracers);
	g_autofree char *path = g_strdup_printf("spans/%s/names.txt", kind->name);

	if (!in_a && !in_b)
		return true;
	if (!print_line("\n", path))
		return false;
	if (in_a && in_b)
		return compare_path(sides, path) == STATUS_DONE;
	return print_line(in_a ? "Only A" : "Only B", " has the events for these spans.");
}

static bool compare_all(const struct side sides[2])
{
	static const char classes[] = "events/count-by/name.txt";
	bool is_done = print_line("", classes) && compare_path(sides, classes) == STATUS_DONE;

	for (size_t i = 0; is_done && span_kinds[i]; i++)
		is_done = compare_kind(sides, span_kinds[i]);
	return is_done;
}

/* Says what a trace lost or lacks, since that can be the whole of a difference. */
static bool report_problems(const struct side *side)
{
	uint64_t errors = session_count_errors(side->session, false);

	if (side->session->trace_set->losses->len)
		message_fail("%s: warning: the tracer lost events; see its problems.txt",
			     side->options.trace);
	if (errors)
		message_fail(
			"%s: the trace is damaged, so events may be lacking; see its problems.txt",
			side->options.trace);
	return !errors;
}

enum exit_status diff_run(const struct options *options)
{
	struct side sides[2] = {0};
	const char *path = options->operands[1];
	enum exit_status status = STATUS_FAULT;

	if (!gate_check(options->gates, NULL))
		return STATUS_USAGE;
	if (open_side(&sides[0], options, options->trace) &&
	    open_side(&sides[1], options, options->operands[0]))
		status = path		      ? compare_path(sides, path)
			 : compare_all(sides) ? STATUS_DONE
					      : STATUS_FAULT;

	bool is_compared = status == STATUS_DONE || status == STATUS_GATE_FAILED;

	for (size_t i = 0; i < G_N_ELEMENTS(sides); i++) {
		if (is_compared && !report_problems(&sides[i]) && status == STATUS_DONE)
			status = STATUS_FAULT;
		close_side(&sides[i]);
	}
	return status;
}
