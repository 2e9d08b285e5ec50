#include "fs/fuse/attributes.h"

#define FOREVER_SECONDS 1e9
#define FOLLOWED_NAME_SECONDS 1.0
#define READ_HINT_BYTES (128 * KIB)

static bool follows(const struct tree_node *node)
{
	return node->session->trace_set->options.follow;
}

static mode_t mode_of(const struct tree_node *node)
{
	if (tree_node_is_directory(node))
		return S_IFDIR | 0555;
	return node->type->link ? S_IFLNK | 0777 : S_IFREG | 0444;
}

struct stat attributes_of_node(const struct server *server, const struct tree_node *node,
			       fuse_ino_t number, uint64_t size)
{
	struct timespec time = server->session->modified;

	/* A link count of 1 tells `find` that a directory does not count its subdirectories. */
	return (struct stat){.st_ino = number,
			     .st_mode = mode_of(node),
			     .st_nlink = 1,
			     .st_uid = server->owner,
			     .st_gid = server->group,
			     .st_size = (off_t)size,
			     .st_blksize = READ_HINT_BYTES,
			     .st_blocks = (blkcnt_t)((size + 511) / 512),
			     .st_atim = time,
			     .st_mtim = time,
			     .st_ctim = time};
}

bool attributes_may_change(const struct tree_node *node)
{
	return follows(node) || node->type->shows_read_errors;
}

double attributes_timeout(const struct tree_node *node)
{
	return attributes_may_change(node) ? 0 : FOREVER_SECONDS;
}

bool attributes_known_size(const struct server *server, const struct tree_node *node,
			   uint64_t *size)
{
	g_auto(scoped_buffer) target = {0};

	if (node->type->link)
		node->type->link(node, &target);
	*size = target.length;
	return !tree_node_is_file(node) || file_cache_known_size(server->files, node, size);
}

struct fuse_entry_param attributes_describe_entry(const struct server *server,
						  struct tree_node *node, bool is_sized,
						  uint64_t size)
{
	fuse_ino_t number = inode_table_add_lookup(server->inodes, node);

	return (struct fuse_entry_param){.ino = number,
					 .attr = attributes_of_node(server, node, number, size),
					 .attr_timeout = is_sized ? attributes_timeout(node) : 0,
					 .entry_timeout = follows(node) ? FOLLOWED_NAME_SECONDS
									: FOREVER_SECONDS};
}
