#include "core/decode/field_path.h"

const enum scope field_path_scopes[4] = {SCOPE_PAYLOAD, SCOPE_SPECIFIC_CONTEXT,
					 SCOPE_COMMON_CONTEXT, SCOPE_PACKET_CONTEXT};

static const struct node *follow(const struct node *node, const char *path, GArray *steps);

static const struct node *enter(const struct node *child, uint64_t step, const char *rest,
				GArray *steps)
{
	g_array_append_val(steps, step);

	const struct node *found = follow(child, rest, steps);

	if (!found)
		g_array_set_size(steps, steps->len - 1);
	return found;
}

/* Follows a path that starts with `[N]` or `.N`. */
static const struct node *enter_by_number(const struct node *node, const char *path, GArray *steps)
{
	char *end;
	uint64_t number = g_ascii_strtoull(path + 1, &end, 10);
	bool is_array = node->class->kind == FIELD_ARRAY;

	if (!g_ascii_isdigit(path[1]) || (*path == '[' && *end++ != ']') ||
	    (!is_array && number >= node->child_count))
		return NULL;
	return enter(&node->children[is_array ? 0 : number], number, end, steps);
}

/* A name may contain dots, so the path is never split. Each name is compared with its start. */
static const struct node *follow(const struct node *node, const char *path, GArray *steps)
{
	const struct node *found = NULL;

	if (!*path)
		return node;
	if (node->class->kind == FIELD_OPTIONAL)
		return enter(node->children, 0, path, steps);
	if (*path != '.' && *path != '[')
		return NULL;
	for (size_t i = 0; i < node->child_count && *path == '.' && !found; i++) {
		const char *name = node_name(&node->children[i]);

		if (name && g_str_has_prefix(path + 1, name))
			found = enter(&node->children[i], i, path + 1 + strlen(name), steps);
	}
	if (!found && (node->class->kind == FIELD_ARRAY || node->class->kind == FIELD_VARIANT))
		return enter_by_number(node, path, steps);
	return found;
}

static struct field_path *field_path_in(const struct program *program, enum scope scope,
					const char *path)
{
	g_autoptr(GArray) steps = g_array_new(false, false, sizeof(uint64_t));
	const struct node *node =
		program->roots[scope] ? follow(program->roots[scope], path, steps) : NULL;

	if (!node)
		return NULL;

	struct field_path *field_path =
		g_malloc(sizeof(*field_path) + steps->len * sizeof(uint64_t));

	*field_path = (struct field_path){scope, node, steps->len};
	for (size_t i = 0; i < steps->len; i++)
		field_path->steps[i] = g_array_index(steps, uint64_t, i);
	return field_path;
}

struct field_path *field_path_new(const struct program *program, const char *path)
{
	g_autofree char *bare = g_strconcat(".", path, NULL);
	struct field_path *field_path = NULL;

	for (size_t i = 0; i < G_N_ELEMENTS(field_path_scopes) && !field_path; i++) {
		const char *prefix = scope_name(field_path_scopes[i]);

		if (g_str_has_prefix(path, prefix) && path[strlen(prefix)] == '.')
			field_path =
				field_path_in(program, field_path_scopes[i], path + strlen(prefix));
	}
	for (size_t i = 0; i < G_N_ELEMENTS(field_path_scopes) && !field_path; i++)
		field_path = field_path_in(program, field_path_scopes[i], bare);
	return field_path;
}

bool field_path_find(const struct field_path *field_path, const struct decoder *decoder,
		     struct field *field)
{
	*field = decoder_scope(decoder, field_path->scope);
	for (size_t i = 0; i < field_path->length; i++) {
		enum field_kind kind = field->node->class->kind;
		uint64_t step = field_path->steps[i];

		if (kind == FIELD_ARRAY ? step >= field_length(*field)
					: kind >= FIELD_VARIANT && field_choice(*field) != step)
			return false;
		*field = kind == FIELD_ARRAY ? field_element(*field, step)
					     : field_member(*field, step);
	}
	return true;
}
