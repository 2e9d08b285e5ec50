#include "fs/cli/diff.h"

#include "core/analysis/result_diff.h"
#include "core/analysis/span.h"
#include "fs/cli/output.h"
#include "render/reports/result_format.h"

#define CLASS_TABLE "classes.tsv"

/* This is one of the two traces. */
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

/* Returns the file at a path if it shows a result table. An error names the trace. */
static struct event_file *open_table(const struct side *side, const char *path, GError **error)
{
	g_autoptr(GError) failure = NULL;
	g_autoptr(scoped_tree_node) node = tree_resolve(side->tree, path, &failure);
	struct event_file *file = NULL;

	if (node && node->type->open_events && node->type->is_snapshot)
		file = node->type->open_events(node, &failure);
	if (file && file->spec.format == &result_format) {
		output_report_hint(node);
		return file;
	}
	g_clear_pointer(&file, event_file_free);
	if (!failure)
		error_invalid(&failure,
			      "this is no table with keys; diff takes " CLASS_TABLE
			      ", threads.tsv, names.tsv, and the tables of count-by/ and stats/");
	g_propagate_prefixed_error(error, g_steal_pointer(&failure),
				   "in %s: ", side->options.trace);
	return NULL;
}

static bool write_output(G_GNUC_UNUSED void *context, const void *data, size_t size, GError **error)
{
	return output_write(data, size, error);
}

static bool print_comparison(const struct event_file *a, const struct event_file *b, GError **error)
{
	bool is_brief = a->spec.item == TABLE_ALIGNED;
	g_autoptr(scoped_result_table) table =
		result_diff(a->spec.context, b->spec.context, is_brief);
	struct event_file_spec spec = {
		.format = &result_format, .name = NO_INDEX, .item = a->spec.item, .context = table};
	struct event_file *file = event_file_new(a->session, &spec);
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

static bool compare_path(const struct side sides[2], const char *path)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *table_path = path_of_table(path);
	struct event_file *a = open_table(&sides[0], table_path, &error);
	struct event_file *b = a ? open_table(&sides[1], table_path, &error) : NULL;

	if (!b || !print_comparison(a, b, &error))
		output_path_error(path, error);
	g_clear_pointer(&a, event_file_free);
	g_clear_pointer(&b, event_file_free);
	return !error;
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
	bool in_a = span_kind_is_declared(kind, sides[0].session->trace_set);
	bool in_b = span_kind_is_declared(kind, sides[1].session->trace_set);
	g_autofree char *path = g_strdup_printf("spans/%s/names.txt", kind->name);

	if (kind->takes_argument || (!in_a && !in_b))
		return true;
	if (!print_line("\n", path))
		return false;
	if (in_a && in_b)
		return compare_path(sides, path);
	return print_line(in_a ? "Only A" : "Only B", " has the events for these spans.");
}

static bool compare_all(const struct side sides[2])
{
	static const char classes[] = "events/count-by/name.txt";
	bool is_done = print_line("", classes) && compare_path(sides, classes);

	for (size_t i = 0; is_done && i < SPAN_KIND_COUNT; i++)
		is_done = compare_kind(sides, &span_kinds[i]);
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
	bool is_done = open_side(&sides[0], options, options->trace) &&
		       open_side(&sides[1], options, options->operands[0]) &&
		       (path ? compare_path(sides, path) : compare_all(sides));

	if (is_done) {
		is_done = report_problems(&sides[0]);
		is_done &= report_problems(&sides[1]);
	}
	close_side(&sides[0]);
	close_side(&sides[1]);
	return is_done ? STATUS_DONE : STATUS_FAULT;
}
