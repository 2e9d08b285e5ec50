#include "fs/fuse/inode_table.h"

#include "core/util/lru_cache.h"
#include "fs/fuse/libfuse.h"

struct inode {
	/* The entry is pinned once the kernel has been asked to forget the inode. */
	struct lru_entry entry;
	uint64_t number;
	uint64_t lookups;
	struct tree_node *node;
};

struct inode_table {
	struct tree_node *root; /* The kernel never forgets the root, so it is in neither table. */
	pthread_mutex_t lock;
	struct lru_cache by_node;
	GHashTable *by_number;
};

static void free_inode(struct lru_entry *entry, G_GNUC_UNUSED void *owner)
{
	struct inode *inode = CONTAINER_OF(entry, struct inode, entry);

	tree_node_unref(inode->node);
	g_free(inode);
}

struct inode_table *inode_table_new(struct tree *tree)
{
	struct inode_table *table = g_new(struct inode_table, 1);

	table->root = tree_root(tree);
	pthread_mutex_init(&table->lock, NULL);
	lru_init(&table->by_node, NULL, NULL, free_inode, NULL);
	table->by_number = g_hash_table_new(g_int64_hash, g_int64_equal);
	return table;
}

void inode_table_free(struct inode_table *table)
{
	g_hash_table_unref(table->by_number);
	lru_clear(&table->by_node);
	pthread_mutex_destroy(&table->lock);
	tree_node_unref(table->root);
	g_free(table);
}

static struct inode *find_by_node(const struct inode_table *table, const struct tree_node *node)
{
	struct lru_entry *entry = lru_find(&table->by_node, node);

	return entry ? CONTAINER_OF(entry, struct inode, entry) : NULL;
}

struct tree_node *inode_table_node(struct inode_table *table, uint64_t number)
{
	LOCK_SCOPE(&table->lock);
	const struct inode *inode = g_hash_table_lookup(table->by_number, &number);

	return inode ? inode->node : table->root;
}

static uint64_t free_number(const struct inode_table *table, const struct tree_node *node)
{
	uint64_t number = node->path_hash;

	while (number <= FUSE_ROOT_ID || g_hash_table_contains(table->by_number, &number))
		number++;
	return number;
}

uint64_t inode_table_number(struct inode_table *table, const struct tree_node *node)
{
	LOCK_SCOPE(&table->lock);
	const struct inode *inode = find_by_node(table, node);

	if (node == table->root)
		return FUSE_ROOT_ID;
	return inode ? inode->number : free_number(table, node);
}

/* A directory is never older than its entries, since the kernel would forget them along with it. */
static void touch_path(struct inode_table *table, const struct tree_node *node)
{
	for (; node->parent; node = node->parent) {
		struct inode *inode = find_by_node(table, node);

		if (!inode)
			continue;
		if (!inode->entry.pins)
			lru_pin(&table->by_node, &inode->entry);
		lru_unpin(&table->by_node, &inode->entry);
	}
}

void inode_table_touch(struct inode_table *table, const struct tree_node *node)
{
	LOCK_SCOPE(&table->lock);

	touch_path(table, node);
}

uint64_t inode_table_add_lookup(struct inode_table *table, struct tree_node *node)
{
	g_autoptr(scoped_tree_node) reference = tree_node_ref(node);
	LOCK_SCOPE(&table->lock);
	struct inode *inode = find_by_node(table, node);

	if (!inode) {
		inode = g_new0(struct inode, 1);
		inode->number = free_number(table, node);
		inode->node = g_steal_pointer(&reference);
		lru_insert(&table->by_node, &inode->entry, node, 0);
		g_hash_table_insert(table->by_number, &inode->number, inode);
	}
	inode->lookups++;
	touch_path(table, node);
	return inode->number;
}

/* Returns the inode if the kernel no longer holds it. The caller must then free it. */
static struct inode *drop_lookups(struct inode_table *table, uint64_t number, uint64_t lookups)
{
	LOCK_SCOPE(&table->lock);
	struct inode *inode = g_hash_table_lookup(table->by_number, &number);

	if (!inode)
		return NULL;
	inode->lookups -= lookups;
	if (inode->lookups)
		return NULL;
	g_hash_table_remove(table->by_number, &number);
	lru_remove(&table->by_node, &inode->entry);
	return inode;
}

void inode_table_forget(struct inode_table *table, uint64_t number, uint64_t lookups)
{
	struct inode *inode = drop_lookups(table, number, lookups);

	if (inode)
		free_inode(&inode->entry, NULL);
}

size_t inode_table_count(struct inode_table *table)
{
	LOCK_SCOPE(&table->lock);

	return table->by_node.idle.length;
}

struct tree_node *inode_table_take_oldest(struct inode_table *table)
{
	LOCK_SCOPE(&table->lock);
	struct lru_entry *oldest = lru_oldest(&table->by_node);

	if (!oldest)
		return NULL;
	lru_pin(&table->by_node, oldest);
	return tree_node_ref(CONTAINER_OF(oldest, struct inode, entry)->node);
}
