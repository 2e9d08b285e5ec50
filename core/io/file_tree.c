#include "core/io/file_tree.h"

#include <errno.h>

/* Linux follows as many links in one path. */
#define MAX_LINKS_FOLLOWED 40

static guint hash_node(const void *key)
{
	const struct file_node *node = key;

	return g_str_hash(node->name) + node->parent->number * 2654435761U;
}

static gboolean nodes_equal(const void *first, const void *second)
{
	const struct file_node *a = first, *b = second;

	return a->parent == b->parent && !strcmp(a->name, b->name);
}

void file_tree_init(struct file_tree *tree)
{
	*tree = (struct file_tree){.root = {.parent = &tree->root, .name = ""},
				   .nodes = g_hash_table_new(hash_node, nodes_equal),
				   .count = 1};
}

void file_tree_clear(struct file_tree *tree)
{
	g_hash_table_unref(tree->nodes);
	arena_clear(&tree->arena);
}

struct file_node *file_tree_child(const struct file_tree *tree, const struct file_node *directory,
				  const char *name)
{
	struct file_node key = {.parent = (struct file_node *)directory, .name = name};

	return g_hash_table_lookup(tree->nodes, &key);
}

static const char *keep_text(struct file_tree *tree, const char *text)
{
	tree->text_bytes += strlen(text);
	return arena_strdup(&tree->arena, text);
}

static struct file_node *find_or_add_child(struct file_tree *tree, struct file_node *directory,
					   const char *name)
{
	struct file_node *node = file_tree_child(tree, directory, name);

	/* A later member wins, so whatever had this name before becomes a directory. */
	directory->type = FILE_NODE_DIRECTORY;
	if (node)
		return node;
	node = arena_new(&tree->arena, struct file_node, 1);
	node->parent = directory;
	node->next_sibling = directory->first_child;
	node->name = keep_text(tree, name);
	node->number = tree->count++;
	directory->first_child = node;
	g_hash_table_add(tree->nodes, node);
	return node;
}

const char *file_tree_relative_path(const char *path)
{
	const char *start = path;

	for (const char *at = path; *at; at += strspn(at, "/")) {
		size_t length = strcspn(at, "/");

		at += length;
		if (length == 2 && at[-2] == '.' && at[-1] == '.')
			start = at;
	}
	return start + strspn(start, "/");
}

static struct file_node *add_leaf(struct file_tree *tree, const char *path,
				  enum file_node_type type)
{
	g_autofree char *copy = g_strdup(file_tree_relative_path(path));
	struct file_node *node = &tree->root;
	char *rest;

	for (char *name = strtok_r(copy, "/", &rest); name; name = strtok_r(NULL, "/", &rest))
		if (strcmp(name, ".") != 0)
			node = find_or_add_child(tree, node, name);
	if (node == &tree->root || node->first_child)
		return NULL;
	node->type = type;
	return node;
}

struct file_node *file_tree_add_file(struct file_tree *tree, const char *path, void *member)
{
	struct file_node *node = add_leaf(tree, path, FILE_NODE_FILE);

	if (node)
		node->member = member;
	return node;
}

struct file_node *file_tree_add_link(struct file_tree *tree, const char *path, const char *target)
{
	struct file_node *node = add_leaf(tree, path, FILE_NODE_LINK);

	if (node)
		node->link_target = keep_text(tree, target);
	return node;
}

/* An absolute path starts at the root of the tree. One that leaves the tree leads nowhere. */
static const struct file_node *walk(const struct file_tree *tree, const struct file_node *node,
				    const char *path, unsigned *links_left)
{
	g_autofree char *copy = g_strdup(path);
	char *rest;

	node = *path == '/' ? &tree->root : node;
	for (char *name = strtok_r(copy, "/", &rest); name && node;
	     name = strtok_r(NULL, "/", &rest)) {
		if (!strcmp(name, ".."))
			node = node == &tree->root ? NULL : node->parent;
		else if (strcmp(name, ".") != 0)
			node = file_tree_child(tree, node, name);
		if (!node || node->type != FILE_NODE_LINK)
			continue;
		if (!*links_left || !*node->link_target)
			return NULL;
		--*links_left;
		node = walk(tree, node->parent, node->link_target, links_left);
	}
	return node;
}

const struct file_node *file_tree_follow(const struct file_tree *tree, const struct file_node *node)
{
	if (node->type != FILE_NODE_LINK)
		return node;
	return walk(tree, node->parent, node->name, &(unsigned){MAX_LINKS_FOLLOWED});
}

const struct file_node *file_tree_find(const struct file_tree *tree, const char *path)
{
	return walk(tree, &tree->root, path, &(unsigned){MAX_LINKS_FOLLOWED});
}

const struct file_node *file_tree_require(const struct file_tree *tree, const char *path,
					  GError **error)
{
	const struct file_node *node = file_tree_find(tree, path);

	if (!node)
		error_set(error, ERROR_IO, "%s", g_strerror(ENOENT));
	return node;
}

char *file_tree_path(const struct file_node *node)
{
	GString *path = g_string_new(node->name);

	for (node = node->parent; node != node->parent; node = node->parent)
		g_string_prepend(g_string_prepend_c(path, '/'), node->name);
	return g_string_free(path, false);
}
