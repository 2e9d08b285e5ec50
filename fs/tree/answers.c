#include "fs/tree/answers.h"

#include "core/analysis/groups.h"
#include "core/analysis/span.h"
#include "fs/tree/answer_cache.h"
#include "fs/tree/event_nodes.h"
#include "render/events/record_table.h"
#include "render/events/record_table_format.h"
#include "render/reports/flame_graph.h"
#include "render/reports/folded_stacks.h"
#include "render/reports/plot.h"
#include "render/reports/result_format.h"
#include "render/reports/thread_table.h"
#include "render/reports/top_records.h"

static struct result_table *load_table(const struct tree_node *node,
				       const struct record_source *source)
{
	g_auto(scoped_buffer) saved = {0};

	if (!answer_cache_load(node, source, &saved))
		return NULL;

	struct varint_reader in = varint_reader(saved.data, saved.length);

	return result_table_load(&in);
}

static void store_table(const struct tree_node *node, const struct record_source *source,
			const struct result_table *table)
{
	g_auto(scoped_buffer) saved = {0};

	if (!table || !answer_cache_wants(node, table->cells.length))
		return;
	result_table_save(table, &saved);
	answer_cache_store(node, source, &saved);
}

static void free_table(void *table)
{
	result_table_free(table);
}

/* The file takes over the table. With no table there is no file. */
static struct event_file *open_result(const struct tree_node *node, struct result_table *table)
{
	struct event_file_spec spec = {.format = &result_format,
				       .name = NO_INDEX,
				       .item = node->format,
				       .context = table,
				       .free_context = free_table};

	return table ? event_file_new(node->session, &spec) : NULL;
}

struct unfinished_counting {
	struct groups *groups;
	GError *error;
};

static void count_unfinished(void *context, struct bytes name, uint64_t count)
{
	struct unfinished_counting *counting = context;

	if (!counting->error)
		groups_add_unfinished(counting->groups, name, count, &counting->error);
}

static bool add_unfinished(struct groups *groups, struct record_source *source, GError **error)
{
	struct unfinished_counting counting = {groups};
	bool is_read = span_count_unfinished(source, count_unfinished, &counting, error);

	if (counting.error)
		g_propagate_error(is_read ? error : NULL, counting.error);
	return is_read && !counting.error;
}

static struct result_table *group(struct record_source *source, struct group_query query,
				  GError **error)
{
	g_autoptr(scoped_groups) groups = groups_new(query);

	if (!groups_read(groups, source, error) ||
	    (query.counts_spans && !add_unfinished(groups, source, error)))
		return NULL;
	return groups_finish(groups, error);
}

/* Binds the one field whose numbers are wanted. The source then skips the classes that lack it. */
static struct record_table *bind_value(struct record_source *source, const char *field,
				       GError **error)
{
	struct record_table *bound = record_table_of_fields(source, field, error);

	if (bound && !source->span_kind)
		record_source_require_field(source, bound->fields[0]);
	return bound;
}

struct event_file *answers_open_table(const struct tree_node *node, struct table_question question,
				      GError **error)
{
	g_autoptr(scoped_record_source) source = event_nodes_source(node);
	g_autoptr(scoped_record_table) keys = NULL;
	g_autoptr(scoped_record_table) value = NULL;

	if ((question.keys && !(keys = record_table_of_fields(source, question.keys, error))) ||
	    (question.value && !(value = bind_value(source, question.value, error))))
		return NULL;

	struct result_table *table = load_table(node, source);
	struct group_query query = {.keys = keys ? keys->fields : NULL,
				    .key_count = keys ? keys->column_count : 0,
				    .cell_of_value = cell_format_of_value,
				    .value = value ? value->fields[0] : NULL,
				    .counts_spans = question.counts_spans};

	if (!table) {
		table = group(source, query, error);
		store_table(node, source, table);
	}
	return open_result(node, table);
}

struct event_file *answers_open_threads(const struct tree_node *node, GError **error)
{
	struct result_table *table = load_table(node, NULL);

	if (!table) {
		table = thread_table_new(node->session->selections, error);
		store_table(node, NULL, table);
	}
	return open_result(node, table);
}

struct event_file *answers_open_records(const struct tree_node *node, const char *fields)
{
	struct event_file_spec spec = event_nodes_spec(node);
	enum table_style style = table_writer_style_of(spec.format->suffix);

	/* Any other format, such as Parquet, makes the record table itself. */
	if (style < TABLE_STYLE_COUNT) {
		spec.format = &record_table_format;
		spec.item = style;
	}
	spec.arguments = fields;
	return event_file_new(node->session, &spec);
}

/* A picture's title is its path. */
static char *title_of(const struct tree_node *node)
{
	g_auto(scoped_buffer) path = {0};

	tree_node_put_path(node, &path);
	return g_strdup(buffer_string(&path));
}

static bool put_field_report(const struct tree_node *node, struct record_source *source,
			     struct record_field *field, enum field_report report,
			     struct buffer *out, GError **error)
{
	struct session *session = node->session;

	if (report == FIELD_TOP_RECORDS)
		return top_records_put(
			out, source,
			(struct top_query){field, session->options->style, session->symbols},
			error);

	g_autofree char *title = title_of(node);
	struct plot_query query = {field, title, index_first_time(session->index)};

	return report == FIELD_HISTOGRAM ? plot_put_histogram(out, source, query, error)
					 : plot_put_heat_map(out, source, query, error);
}

bool answers_put_field_report(const struct tree_node *node, const char *field,
			      enum field_report report, struct buffer *out, GError **error)
{
	g_autoptr(scoped_record_source) source = event_nodes_source(node);
	g_autoptr(scoped_record_table) value = bind_value(source, field, error);

	if (!value)
		return false;
	if (report == FIELD_TOP_RECORDS)
		top_records_add_needs(source, node->session->options->style);
	if (answer_cache_load(node, source, out))
		return true;
	if (!put_field_report(node, source, value->fields[0], report, out, error))
		return false;
	answer_cache_store(node, source, out);
	return true;
}

bool answers_put_flame_graph(const struct tree_node *node, struct buffer *out, GError **error)
{
	g_autoptr(scoped_record_source) source = event_nodes_source(node);
	g_autofree char *title = title_of(node);
	struct call_tree tree = {0};

	if (answer_cache_load(node, source, out))
		return true;

	bool is_computed = call_tree_compute(&tree, source, error);

	if (is_computed) {
		flame_graph_put(out, &tree, title);
		answer_cache_store(node, source, out);
	}
	call_tree_clear(&tree);
	return is_computed;
}

static void free_call_tree(void *tree)
{
	call_tree_clear(tree);
	g_free(tree);
}

struct event_file *answers_open_folded_stacks(const struct tree_node *node, GError **error)
{
	g_autoptr(scoped_record_source) source = event_nodes_source(node);
	struct event_file_spec spec = {.format = &folded_stacks_format,
				       .name = NO_INDEX,
				       .context = g_new0(struct call_tree, 1),
				       .free_context = free_call_tree};

	if (call_tree_compute(spec.context, source, error))
		return event_file_new(node->session, &spec);
	free_call_tree(spec.context);
	return NULL;
}
