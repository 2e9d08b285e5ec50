#include "fs/fuse/invalidate.h"

#include <poll.h>
#include <stdlib.h>

#include "core/util/timer_thread.h"

/* Inodes are dropped this many at a time, so that /proc is seldom read. */
#define INODES_PER_ROUND (MAX_INODES / 4)
/* This many bytes stay cached behind a reader. It is more than the kernel reads ahead. */
#define KEPT_BYTES (2 * MIB)
#define MIN_DROPPED_BYTES MIB

struct pages {
	uint64_t inode, offset, size;
};

struct invalidator {
	struct fuse_session *fuse;
	struct inode_table *inodes;
	const char *mount_point;
	struct timer_thread *timer;
	atomic_bool is_busy, is_stopping;
	pthread_mutex_t lock;
	GQueue pages;
};

static bool drop_pages(struct invalidator *invalidator)
{
	pthread_mutex_lock(&invalidator->lock);

	g_autofree struct pages *pages = g_queue_pop_head(&invalidator->pages);

	pthread_mutex_unlock(&invalidator->lock);
	if (pages)
		fuse_lowlevel_notify_inval_inode(invalidator->fuse, pages->inode,
						 (off_t)pages->offset, (off_t)pages->size);
	return pages;
}

/* Returns the set of the working directories in the mount, each as its path from the root. */
static GHashTable *find_working_directories(const char *mount_point)
{
	GHashTable *paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autofree char *prefix = g_build_filename(mount_point, "/", NULL);
	g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);

	for (const char *process; processes && (process = g_dir_read_name(processes));) {
		g_autofree char *link = g_build_filename("/proc", process, "cwd", NULL);
		g_autofree char *path =
			g_ascii_isdigit(*process) ? g_file_read_link(link, NULL) : NULL;

		if (path && g_str_has_prefix(path, prefix))
			g_hash_table_add(paths, g_strdup(path + strlen(prefix)));
	}
	return paths;
}

static bool is_working_directory(const struct tree_node *node, GHashTable *working_directories)
{
	g_auto(scoped_buffer) path = {0};

	if (!tree_node_is_directory(node) || !g_hash_table_size(working_directories))
		return false;
	tree_node_put_path(node, &path);
	return g_hash_table_contains(working_directories, buffer_string(&path));
}

/* A working directory is spared, because getcwd() fails in a directory whose name was dropped. */
static bool drop_names(struct invalidator *invalidator)
{
	struct inode_table *inodes = invalidator->inodes;

	if (!inodes || inode_table_count(inodes) <= MAX_INODES)
		return false;

	g_autoptr(GHashTable) spared = find_working_directories(invalidator->mount_point);

	for (size_t i = 0; i < INODES_PER_ROUND && !invalidator->is_stopping; i++) {
		g_autoptr(scoped_tree_node) node = inode_table_take_oldest(inodes);

		if (!node)
			break;
		if (is_working_directory(node, spared))
			inode_table_touch(inodes, node);
		else
			fuse_lowlevel_notify_inval_entry(invalidator->fuse,
							 inode_table_number(inodes, node->parent),
							 node->name, strlen(node->name));
	}
	return true;
}

static int send_notices(void *data)
{
	struct invalidator *invalidator = data;

	invalidator->is_busy = true;
	while (!invalidator->is_stopping && (drop_pages(invalidator) || drop_names(invalidator)))
		;
	invalidator->is_busy = false;
	return SLEEP_FOREVER;
}

struct invalidator *invalidator_start(struct fuse_session *fuse, struct inode_table *inodes,
				      const char *mount_point)
{
	struct invalidator *invalidator = g_new0(struct invalidator, 1);

	invalidator->fuse = fuse;
	invalidator->inodes = inodes;
	invalidator->mount_point = mount_point;
	pthread_mutex_init(&invalidator->lock, NULL);
	invalidator->timer = timer_thread_start(send_notices, invalidator, SLEEP_FOREVER, -1);
	return invalidator;
}

void invalidator_stop(struct invalidator *invalidator)
{
	struct pollfd device = {fuse_session_fd(invalidator->fuse), POLLIN, 0};
	struct fuse_buf request = {0};

	/* A notice may be waiting for a lock of the kernel's that an unanswered request holds. */
	for (invalidator->is_stopping = true; invalidator->is_busy;)
		if (poll(&device, 1, 10) > 0 &&
		    fuse_session_receive_buf(invalidator->fuse, &request) > 0)
			fuse_session_process_buf(invalidator->fuse, &request);
	free(request.mem);
	timer_thread_stop(invalidator->timer);
	g_queue_clear_full(&invalidator->pages, g_free);
	pthread_mutex_destroy(&invalidator->lock);
	g_free(invalidator);
}

void invalidator_limit_inodes(struct invalidator *invalidator)
{
	if (invalidator->timer && inode_table_count(invalidator->inodes) > MAX_INODES)
		timer_thread_wake(invalidator->timer);
}

/* Drops the start of a range, up to `end`. The caller holds the lock. */
static void queue_drop(struct invalidator *invalidator, uint64_t inode, struct read_range *range,
		       uint64_t end)
{
	struct pages pages = {inode, range->from, end - range->from};

	range->from = end;
	g_queue_push_tail(&invalidator->pages, g_memdup2(&pages, sizeof(pages)));
	timer_thread_wake(invalidator->timer);
}

void invalidator_drop_rest(struct invalidator *invalidator, uint64_t inode,
			   struct read_range *range)
{
	LOCK_SCOPE(&invalidator->lock);

	if (range->to - range->from >= MIN_DROPPED_BYTES && invalidator->timer)
		queue_drop(invalidator, inode, range, range->to);
}

bool invalidator_drop_behind(struct invalidator *invalidator, uint64_t inode,
			     struct read_range *range, uint64_t offset)
{
	LOCK_SCOPE(&invalidator->lock);

	if (offset < range->from || offset > range->to + KEPT_BYTES)
		*range = (struct read_range){offset, offset};
	range->to = MAX(range->to, offset);
	if (range->to - range->from < KEPT_BYTES + MIN_DROPPED_BYTES || !invalidator->timer)
		return false;
	queue_drop(invalidator, inode, range, range->to - KEPT_BYTES);
	return true;
}
