#include "render/events/columns.h"

#include "render/value/json_value.h"

const char *const fixed_columns[FIXED_COLUMN_COUNT] = {"time_ns", "elapsed_ns", "time",	 "name",
						       "stream",  "packet",	"offset"};

struct columns *columns_new(void)
{
	struct columns *columns = g_new0(struct columns, 1);

	columns->names = g_ptr_array_new_with_free_func(g_free);
	columns->numbers = g_hash_table_new(g_str_hash, g_str_equal);
	columns->by_class =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
	return columns;
}

void columns_free(struct columns *columns)
{
	g_hash_table_unref(columns->by_class);
	g_hash_table_unref(columns->numbers);
	g_ptr_array_unref(columns->names);
	g_free(columns);
}

static bool is_fixed_column(const char *name)
{
	for (size_t i = 0; i < FIXED_COLUMN_COUNT; i++)
		if (!strcmp(name, fixed_columns[i]))
			return true;
	return false;
}

/* Returns false if another field of the class has the column, as when a name holds a dot. */
static bool take_column(struct columns *columns, GPtrArray *nodes, const char *name,
			const struct node *node)
{
	size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(columns->numbers, name));

	if (!number && columns->is_settled)
		return true;
	if (!number) {
		g_ptr_array_add(columns->names, g_strdup(name));
		number = columns->names->len;
		g_hash_table_insert(columns->numbers, columns->names->pdata[number - 1],
				    GSIZE_TO_POINTER(number));
	}
	if (nodes->len < number)
		g_ptr_array_set_size(nodes, (int)number);
	if (nodes->pdata[number - 1])
		return false;
	nodes->pdata[number - 1] = (void *)node;
	return true;
}

static void bind_members(struct columns *columns, GPtrArray *nodes, const struct node *parent,
			 struct buffer *path)
{
	size_t length = path->length;

	for (size_t i = 0; parent && i < parent->child_count; i++, path->length = length) {
		const struct node *node = &parent->children[i];

		if (!json_shows_member(node))
			continue;
		buffer_puts(path, !length && is_fixed_column(node_name(node)) ? "payload."
				  : node->is_shadowed			      ? SHADOWED_PREFIX
									      : "");
		buffer_puts(path, node_name(node));
		if (node->class->kind == FIELD_STRUCT || node->class->kind == FIELD_UNION) {
			buffer_putc(path, '.');
			bind_members(columns, nodes, node, path);
			continue;
		}
		while (!take_column(columns, nodes, buffer_string(path), node))
			buffer_putc(path, '#');
	}
}

static void bind_scope(struct columns *columns, struct event_class *class, enum scope scope)
{
	GPtrArray *nodes = g_hash_table_lookup(columns->by_class, class);
	g_auto(scoped_buffer) path = {0};

	if (!nodes)
		g_hash_table_insert(columns->by_class, class, nodes = g_ptr_array_new());
	if (scope != SCOPE_PAYLOAD)
		buffer_printf(&path, "%s.", scope_name(scope));
	bind_members(columns, nodes, program_for_class(class)->roots[scope], &path);
}

void columns_bind(struct columns *columns, const GPtrArray *classes, uint32_t name)
{
	static const enum scope scopes[] = {SCOPE_PACKET_CONTEXT, SCOPE_COMMON_CONTEXT,
					    SCOPE_SPECIFIC_CONTEXT, SCOPE_PAYLOAD};

	g_hash_table_remove_all(columns->by_class);
	for (size_t i = 0; i < G_N_ELEMENTS(scopes); i++)
		FOR_EACH (struct event_class, class, classes)
			if (class->name_number == name && !program_for_class(class)->error)
				bind_scope(columns, class, scopes[i]);
	columns->is_settled = true;
}

const struct node *columns_node(const struct columns *columns, const struct event_class *class,
				size_t column)
{
	const GPtrArray *nodes = g_hash_table_lookup(columns->by_class, class);

	return nodes && column < nodes->len ? nodes->pdata[column] : NULL;
}
