#include "fs/tree/answers.h"

#include "core/analyses/call_tree.h"
#include "core/analyses/span_table.h"
#include "core/query/groups.h"
#include "core/query/projection.h"
#include "fs/tree/answer_cache.h"
#include "render/events/parquet/parquet.h"
#include "render/events/record_table_format.h"
#include "render/reports/folded_stacks.h"
#include "render/reports/prose.h"
#include "render/reports/top_records.h"
#include "render/value/cell_format.h"

static struct result_table *load_table(const struct tree_node *node,
				       const struct record_source *source)
{
	g_auto(scoped_buffer) saved = {0};

	if (!answer_cache_load(node, source, &saved))
		return NULL;

	struct varint_reader in = varint_reader(saved.data, saved.length);

	return result_table_load(node->session->index, &in);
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

const char *answers_table_suffix(unsigned format)
{
	return format == TABLE_STYLE_COUNT ? parquet_format.suffix : table_style_suffix(format);
}

static struct event_file_spec spec_of_rows(const struct tree_node *node)
{
	enum table_style style = table_style_of_suffix(node->type->suffix(node->format));

	return (struct event_file_spec){style < TABLE_STYLE_COUNT ? &record_table_format
								  : &parquet_format,
					.name = NO_INDEX, .item = style};
}

struct event_file *answers_open_records(const struct tree_node *node, const char *fields)
{
	struct event_file_spec spec = spec_of_rows(node);

	spec.selection = node->selection;
	spec.arguments = fields;
	return event_file_new(node->session, &spec);
}

struct event_file *answers_open_all(const struct tree_node *node, G_GNUC_UNUSED GError **error)
{
	return answers_open_records(node, NULL);
}

struct event_file *answers_open_result(const struct tree_node *node, struct result_table *table)
{
	struct event_file_spec spec = spec_of_rows(node);

	if (!table)
		return NULL;
	if (spec.format == &parquet_format)
		result_table_find_types(table);
	spec.table = &table->table;
	return event_file_new(node->session, &spec);
}

/* Binds the one field whose numbers are wanted. The source then skips the classes that lack it. */
static struct record_field *bind_value(struct record_source *source, const char *name,
				       GError **error)
{
	struct record_field *field = record_source_bind(source, name, error);

	if (field)
		record_source_require_field(source, field);
	return field;
}

/* The time on a CPU needs the states of threads, which the same pass finds. */
static struct result_table *sum_up_spans(struct selection *selection, struct group_query query,
					 GError **error)
{
	g_autoptr(scoped_selection) unfinished = span_selection_unfinished(selection);
	g_autoptr(scoped_result_table) counts =
		unfinished ? answers_group(unfinished, (struct table_question){"name"}, error)
			   : result_table_new(selection->table->index);
	g_autoptr(scoped_record_field) running = record_source_bind(query.source, "@running", NULL);

	query.counts_lossy = true;
	query.joined = counts;
	query.joined_heading = "unfinished";
	query.summed = running;
	query.summed_heading = "running";
	return counts ? groups_compute(&query, error) : NULL;
}

/* With a node, the answer may come from the cache, and may go there. */
static struct result_table *group(const struct tree_node *node, struct selection *selection,
				  struct table_question question, GError **error)
{
	g_autoptr(scoped_record_source) source = selection_source(selection);
	g_autoptr(GPtrArray) keys = NULL;
	g_autoptr(scoped_record_field) value = NULL;

	if ((question.keys && !(keys = projection_new(source, question.keys, error))) ||
	    (question.value && !(value = bind_value(source, question.value, error))))
		return NULL;

	struct group_query query = {source, keys, cell_format_of_value, value};
	const GPtrArray *gates = node ? node->session->options->gates : NULL;

	/* A gate must know what each row left out. The cache has no such table. */
	query.counts_lossy = gates && gates->len && value && selection->table->lossy_column;
	node = query.counts_lossy ? NULL : node;

	struct result_table *table = node ? load_table(node, source) : NULL;

	if (table)
		return table;
	table = question.sums_up_spans ? sum_up_spans(selection, query, error)
				       : groups_compute(&query, error);
	if (node)
		store_table(node, source, table);
	return table;
}

struct result_table *answers_group(struct selection *selection, struct table_question question,
				   GError **error)
{
	return group(NULL, selection, question, error);
}

struct event_file *answers_open_table(const struct tree_node *node, struct table_question question,
				      GError **error)
{
	return answers_open_result(node, group(node, node->selection, question, error));
}

static bool fill_report(const struct tree_node *node, bool uses_cache, struct buffer *out,
			GError **error)
{
	const struct session *session = node->session;
	const char *name = node->field ? node->field : node->type->field;
	g_autoptr(scoped_record_source) source = selection_source(node->selection);
	g_autoptr(scoped_record_field) field = name ? bind_value(source, name, error) : NULL;
	g_auto(scoped_buffer) title = {0};

	if (name && !field)
		return false;
	if (node->type->report == top_records_put && session->options->style.shows_debug_info)
		source->scan.needs |= RECORD_NEEDS_SYMBOLS;
	if (uses_cache && answer_cache_load(node, source, out))
		return true;
	tree_node_put_path(node, &title);
	prose_put_hosts(&title, session->trace_set);

	struct report_query query = {node->selection,
				     source,
				     field,
				     buffer_string(&title),
				     index_first_time(session->index),
				     session->options->style,
				     session->symbols};

	if (!node->type->report(out, &query, error))
		return false;
	if (uses_cache)
		answer_cache_store(node, source, out);
	return true;
}

bool answers_fill_report(const struct tree_node *node, struct buffer *out, GError **error)
{
	return fill_report(node, false, out, error);
}

bool answers_fill_cached_report(const struct tree_node *node, struct buffer *out, GError **error)
{
	return fill_report(node, true, out, error);
}

static void free_call_tree(void *tree)
{
	call_tree_clear(tree);
	g_free(tree);
}

struct event_file *answers_open_folded_stacks(const struct tree_node *node, GError **error)
{
	struct event_file_spec spec = {.format = &folded_stacks_format,
				       .name = NO_INDEX,
				       .context = g_new0(struct call_tree, 1),
				       .free_context = free_call_tree};

	if (call_tree_compute(spec.context, node->selection, error))
		return event_file_new(node->session, &spec);
	free_call_tree(spec.context);
	return NULL;
}
