#include "core/query/field_name.h"

#include "core/query/number_parse.h"
#include "core/query/suggestion.h"
#include "core/util/error.h"

static enum field_source skip_prefix(const char **text)
{
	static const char *const prefixes[] = {[FROM_BEGIN_EVENT] = "begin.",
					       [FROM_END_EVENT] = "end.",
					       [FROM_DIFFERENCE] = "delta."};

	for (enum field_source source = FROM_BEGIN_EVENT; source <= FROM_DIFFERENCE; source++) {
		if (g_str_has_prefix(*text, prefixes[source])) {
			*text += strlen(prefixes[source]);
			return source;
		}
	}
	return FROM_EITHER_EVENT;
}

static bool find_column(const struct table *table, struct field_name *name)
{
	size_t length = strcspn(name->path, ":");
	const struct column *column = table_find_column(table, name->path, length);

	if (column && (!name->path[length] ||
		       (column->type.unit != UNIT_NONE &&
			duration_parse(name->path + length + 1, &name->step) && name->step)))
		name->column = column;
	return name->column;
}

struct field_name field_name_parse(const struct table *table, const char *text)
{
	struct field_name name = {text, FROM_RECORD};

	if (!find_column(table, &name) && table->events && !table_is_of_events(table)) {
		name.source = skip_prefix(&name.path);
		find_column(table->events, &name);
	}
	return name;
}

struct field_path *field_name_bind(const struct field_name *name, struct event_class *class)
{
	if (name->column || program_for_class(class)->error)
		return NULL;
	return field_path_new(program_for_class(class), name->path);
}

/* `path` holds the names from the scope down to the node's parent. */
static void suggest_node(struct suggestion *suggestion, const struct node *node,
			 struct buffer *path)
{
	size_t length = path->length;

	if (node_name(node)) {
		buffer_printf(path, ".%s", node_name(node));

		const char *whole = buffer_string(path), *bare = strchr(whole, '.') + 1;

		suggestion_consider(suggestion, bare, bare);
		suggestion_consider(suggestion, node_name(node), bare);
		suggestion_consider(suggestion, whole, whole);
	}
	for (size_t i = 0; i < node->child_count && node->class->kind != FIELD_ARRAY; i++)
		suggest_node(suggestion, &node->children[i], path);
	path->length = length;
}

static void suggest_fields(struct suggestion *suggestion, const GPtrArray *classes)
{
	g_auto(scoped_buffer) path = {0};

	FOR_EACH (struct event_class, class, classes) {
		const struct program *program = program_for_class(class);

		for (size_t i = 0; i < G_N_ELEMENTS(field_path_scopes) && !program->error; i++) {
			path.length = 0;
			buffer_puts(&path, scope_name(field_path_scopes[i]));
			if (program->roots[field_path_scopes[i]])
				suggest_node(suggestion, program->roots[field_path_scopes[i]],
					     &path);
		}
	}
}

/* Returns the names of the table's own columns, and of the other columns of its events. */
static GPtrArray *column_names(const struct table *table)
{
	GPtrArray *names = g_ptr_array_new();

	for (; table; table = table_is_of_events(table) ? NULL : table->events) {
		for (size_t i = 0; i < table->columns->len; i++) {
			const char *name = table_column(table, i)->name;

			if (name &&
			    !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
				g_ptr_array_add(names, (void *)name);
		}
	}
	return names;
}

static bool report_step(const struct column *column, GError **error)
{
	if (column->type.unit != UNIT_NONE)
		return error_invalid(error,
				     "expected a step after `%s:`, as in %s:100ms; the units "
				     "are " DURATION_UNITS,
				     column->name, column->name);
	return error_invalid(
		error, "`%s` takes no step; only a time or a duration does, as in @elapsed:100ms",
		column->name);
}

static bool report_unknown(const struct table *table, const char *path, const GPtrArray *classes,
			   GError **error)
{
	const struct column *stem = table_find_column(table, path, strcspn(path, ":"));
	g_autoptr(GPtrArray) columns = column_names(table);
	struct suggestion suggestion = suggestion_start(path);
	bool is_column = *path == '@' || !table->events;
	g_auto(scoped_buffer) text = {0};

	if (stem)
		return report_step(stem, error);
	suggest_fields(&suggestion, classes);
	FOR_EACH (const char, name, columns) {
		suggestion_consider(&suggestion, name, name);
		suggestion_consider(&suggestion, name + (*name == '@'), name);
	}
	if (is_column)
		buffer_printf(&text, "these %ss have no field `%s`", table->noun, path);
	else
		buffer_printf(&text, "no event class has a field `%s`", path);
	suggestion_put(&suggestion, "name", &text);
	if (is_column && !*suggestion.nearest) {
		buffer_puts(&text, "; they have");
		FOR_EACH (const char, name, columns)
			buffer_printf(&text, " %s", name);
	}
	return error_invalid(error, "%s", buffer_string(&text));
}

bool field_name_check(const struct table *table, const char *text, GError **error)
{
	struct field_name name = field_name_parse(table, text);

	if (name.column)
		return true;

	g_autoptr(GPtrArray) classes = table->events
					       ? trace_set_event_classes(table->index->trace_set)
					       : g_ptr_array_new();

	FOR_EACH (struct event_class, class, classes) {
		g_autofree struct field_path *path = field_name_bind(&name, class);

		if (path)
			return true;
	}
	return report_unknown(table, name.path, classes, error);
}
