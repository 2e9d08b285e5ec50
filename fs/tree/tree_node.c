#include "fs/tree/tree_node.h"

void tree_node_put_path(const struct tree_node *node, struct buffer *out)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	for (; node->parent; node = node->parent)
		g_ptr_array_add(names, (char *)node->name);
	for (size_t i = names->len; i--;) {
		buffer_puts(out, names->pdata[i]);
		if (i)
			buffer_putc(out, '/');
	}
}

bool tree_node_check(const struct tree_node *node, GError **error)
{
	return !node->type->check || node->type->check(node, error);
}

struct packet *tree_node_find_packet(const struct tree_node *node, const GPtrArray *packets,
				     size_t count)
{
	guint64 number;

	if (!count || (*node->name == '0' && node->name[1]) ||
	    !g_ascii_string_to_unsigned(node->name, 10, 0, count - 1, &number, NULL))
		return NULL;
	return packets->pdata[number];
}

GBytes *tree_node_fill(const struct tree_node *node, GError **error)
{
	g_auto(scoped_buffer) out = {0};

	return node->type->fill(node, &out, error) ? buffer_steal(&out) : NULL;
}
