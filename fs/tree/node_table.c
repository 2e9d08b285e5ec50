#include "fs/tree/node_table.h"

#define FNV_OFFSET_BASIS UINT64_C(0xcbf29ce484222325)
#define FNV_PRIME UINT64_C(0x100000001b3)

/* Continues the 64-bit FNV-1a hash of the parent's path with a slash and the name. */
static uint64_t hash_path(const struct tree_node *parent, const char *name)
{
	uint64_t hash = (parent->path_hash ^ FNV_OFFSET_BASIS ^ '/') * FNV_PRIME;

	for (; *name; name++)
		hash = (hash ^ (uint8_t)*name) * FNV_PRIME;
	return hash;
}

static guint hash_node(const void *node)
{
	return g_int64_hash(&((const struct tree_node *)node)->path_hash);
}

/* A wrong name may become right while a trace is followed, and it then has another type. */
static gboolean is_same_node(const void *first, const void *second)
{
	const struct tree_node *a = first, *b = second;

	return a->parent == b->parent && a->type == b->type && !strcmp(a->name, b->name);
}

void node_table_init(struct node_table *table)
{
	pthread_mutex_init(&table->lock, NULL);
	table->nodes = g_hash_table_new(hash_node, is_same_node);
}

void node_table_clear(struct node_table *table)
{
	g_hash_table_unref(table->nodes);
	pthread_mutex_destroy(&table->lock);
}

struct tree_node *node_table_new_node(struct tree_node *parent, const struct node_type *type,
				      const char *name, size_t stem_length)
{
	size_t name_size = strlen(name) + 1;
	struct tree_node *node = g_malloc0(sizeof(*node) + name_size + stem_length + 1);
	char *strings = (char *)(node + 1);
	bool starts_place = type->holds && type->holds != IN_SELECTION;

	*node = (struct tree_node){.type = type,
				   .session = parent->session,
				   .parent = parent,
				   .name = memcpy(strings, name, name_size),
				   .stem = memcpy(strings + name_size, name, stem_length),
				   .place = starts_place ? type->holds : parent->place,
				   .selection = parent->selection,
				   .class_name = parent->class_name,
				   .file = parent->file,
				   .packet = parent->packet,
				   .field = parent->field,
				   .data = parent->data,
				   .table = parent->table,
				   .path_hash = hash_path(parent, name),
				   .references = 1};
	return node;
}

void node_table_discard(struct tree_node *node)
{
	if (node->type->free_data && node->data != node->parent->data)
		node->type->free_data(node->data);
	if (node->selection != node->parent->selection)
		shared_unref(node->selection);
	g_free(node);
}

struct tree_node *node_table_add(struct tree_node *node)
{
	struct node_table *table = node->table;

	pthread_mutex_lock(&table->lock);

	struct tree_node *existing = g_hash_table_lookup(table->nodes, node);

	if (existing) {
		existing->references++;
	} else {
		node->parent->references++;
		g_hash_table_add(table->nodes, node);
	}
	pthread_mutex_unlock(&table->lock);
	if (!existing)
		return node;
	node_table_discard(node);
	return existing;
}

struct tree_node *tree_node_ref(struct tree_node *node)
{
	LOCK_SCOPE(&node->table->lock);

	node->references++;
	return node;
}

/* Returns whether that was the last reference. The tree itself holds one to the root. */
static bool drop_reference(struct tree_node *node)
{
	LOCK_SCOPE(&node->table->lock);

	return !--node->references && g_hash_table_remove(node->table->nodes, node);
}

void tree_node_unref(struct tree_node *node)
{
	while (drop_reference(node)) {
		struct tree_node *parent = node->parent;

		node_table_discard(node);
		node = parent;
	}
}
