#include "fs/fuse/operations.h"

#include <syslog.h>
#include <unistd.h>

#include "fs/fuse/attributes.h"
#include "fs/fuse/backward_reader.h"
#include "fs/fuse/loop.h"

/*
 * The first pass over a file does not stay in the page cache if the mount would then have put this
 * much there. Most files are read once, and reusing a few pages costs less than filling fresh ones
 * and pushes nothing else out.
 */
#define MAX_FIRST_PASS_BYTES (16 * MIB)
/* Every listing starts with "." and "..". */
#define DOT_ENTRIES 2

/* A handle is an open file, or an open directory whose listing had to be prepared. */
struct handle {
	struct cached_file *file;
	struct read_ahead read_ahead;
	struct backward_reader backward_reader;
	struct read_range cached_range;
	bool is_streamed;
	GList link;
};

static struct server *server_of(fuse_req_t request)
{
	return fuse_req_userdata(request);
}

/* A daemon has no standard error, so it writes to the system log. */
static void log_failure(const struct tree_node *node, uint64_t offset, const GError *error)
{
	g_auto(scoped_buffer) path = {0};

	tree_node_put_path(node, &path);

	g_autofree char *line = read_errors_add(node->session->read_errors, buffer_string(&path),
						offset, error->message);

	if (line && node->session->options->is_foreground)
		message_fail("%s", line);
	else if (line)
		syslog(LOG_ERR, "%s: %s", node->session->path, line);
}

static void reply_failure(const struct deferred_reply *reply, const struct tree_node *node,
			  const GError *error)
{
	if (!g_error_matches(error, CTFFS_ERROR, ERROR_CANCELLED))
		log_failure(node, reply->offset, error);
	fuse_reply_err(reply->request, error_to_errno(error));
}

/* Answers once the node's file is ready. */
static void defer(struct server *server, struct tree_node *node, const struct deferred_reply *reply)
{
	g_autoptr(scoped_cached_file) file = file_cache_get(server->files, node);

	deferred_replies_answer(server->deferred_replies, file, reply);
}

/* A lookup never waits for a size, since that would stall the whole directory. */
static void reply_entry(fuse_req_t request, struct tree_node *directory, const char *name)
{
	struct server *server = server_of(request);
	g_autoptr(GError) error = NULL;
	g_autoptr(scoped_tree_node) node = tree_lookup(directory, name, &error);
	uint64_t size;

	if (!node) {
		fuse_reply_err(request, error_to_errno(error));
		return;
	}

	bool is_sized = attributes_known_size(server, node, &size);
	struct fuse_entry_param entry = attributes_describe_entry(server, node, is_sized, size);

	if (fuse_reply_entry(request, &entry))
		inode_table_forget(server->inodes, entry.ino, 1);
	invalidator_limit_inodes(server->invalidator);
}

static void answer_lookup(const struct deferred_reply *reply, struct cached_file *directory,
			  const GError *error)
{
	if (error)
		reply_failure(reply, directory->node, error);
	else
		reply_entry(reply->request, directory->node, reply->name);
}

static void on_lookup(fuse_req_t request, fuse_ino_t parent, const char *name)
{
	struct server *server = server_of(request);
	SESSION_SCOPE(server->session);
	g_autoptr(scoped_tree_node) directory =
		tree_node_ref(inode_table_node(server->inodes, parent));

	if (directory->type->lookup_needs_listing)
		defer(server, directory,
		      &(struct deferred_reply){request, answer_lookup, .name = name});
	else
		reply_entry(request, directory, name);
}

static void on_forget(fuse_req_t request, fuse_ino_t number, uint64_t lookups)
{
	inode_table_forget(server_of(request)->inodes, number, lookups);
	fuse_reply_none(request);
}

static void reply_attributes(fuse_req_t request, const struct tree_node *node, fuse_ino_t number,
			     uint64_t size)
{
	struct stat state = attributes_of_node(server_of(request), node, number, size);

	fuse_reply_attr(request, &state, attributes_timeout(node));
}

static void answer_getattr(const struct deferred_reply *reply, struct cached_file *file,
			   const GError *error)
{
	if (error)
		reply_failure(reply, file->node, error);
	else
		reply_attributes(reply->request, file->node, reply->inode, cached_file_size(file));
}

static void on_getattr(fuse_req_t request, fuse_ino_t number,
		       G_GNUC_UNUSED struct fuse_file_info *info)
{
	struct server *server = server_of(request);
	SESSION_SCOPE(server->session);
	g_autoptr(scoped_tree_node) node = tree_node_ref(inode_table_node(server->inodes, number));
	uint64_t size;

	if (attributes_known_size(server, node, &size))
		reply_attributes(request, node, number, size);
	else
		defer(server, node,
		      &(struct deferred_reply){request, answer_getattr, .inode = number});
}

static void on_readlink(fuse_req_t request, fuse_ino_t number)
{
	struct server *server = server_of(request);
	SESSION_SCOPE(server->session);
	const struct tree_node *node = inode_table_node(server->inodes, number);
	g_auto(scoped_buffer) target = {0};

	node->type->link(node, &target);
	fuse_reply_readlink(request, buffer_string(&target));
}

/* The kernel orders an open before its reads. Taking the lock shows ThreadSanitizer that order. */
static struct handle *handle_of(struct server *server, const struct fuse_file_info *info)
{
	LOCK_SCOPE(&server->lock);

	return (struct handle *)(uintptr_t)info->fh;
}

static void close_handle(struct server *server, struct handle *handle)
{
	if (!handle)
		return;
	pthread_mutex_lock(&server->lock);
	g_queue_unlink(&server->handles, &handle->link);
	pthread_mutex_unlock(&server->lock);
	cached_file_close(handle->file);
	g_free(handle);
}

static void answer_open(const struct deferred_reply *reply, struct cached_file *file,
			const GError *error)
{
	if (error) {
		reply_failure(reply, file->node, error);
		return;
	}

	struct server *server = server_of(reply->request);
	struct handle *handle = g_new(struct handle, 1);
	struct fuse_file_info info = {.fh = (uintptr_t)handle,
				      .keep_cache = tree_node_is_file(file->node) &&
						    !attributes_may_change(file->node),
				      .direct_io = tree_node_is_file(file->node) &&
						   server->session->trace_set->options.follow};

	*handle = (struct handle){.file = cached_file_ref(file),
				  .is_streamed = info.keep_cache && !file->has_been_streamed &&
						 server->kept_bytes + cached_file_size(file) >=
							 MAX_FIRST_PASS_BYTES,
				  .link.data = handle};
	handle->backward_reader.drops_passed = handle->is_streamed;
	pthread_mutex_lock(&server->lock);
	g_queue_push_tail_link(&server->handles, &handle->link);
	pthread_mutex_unlock(&server->lock);
	if (fuse_reply_open(reply->request, &info))
		close_handle(server, handle);
}

static void on_open(fuse_req_t request, fuse_ino_t number, struct fuse_file_info *info)
{
	struct server *server = server_of(request);
	SESSION_SCOPE(server->session);
	g_autoptr(scoped_tree_node) node = tree_node_ref(inode_table_node(server->inodes, number));

	inode_table_touch(server->inodes, node);
	if (tree_node_is_directory(node) && (!node->type->fill || !tree_node_check(node, NULL)))
		fuse_reply_open(request, info);
	else
		defer(server, node,
		      &(struct deferred_reply){request, answer_open, .inode = number});
}

static void on_release(fuse_req_t request, fuse_ino_t number, struct fuse_file_info *info)
{
	struct server *server = server_of(request);
	struct handle *handle = handle_of(server, info);

	if (handle && handle->is_streamed && handle->file->has_been_streamed)
		invalidator_drop_rest(server->invalidator, number, &handle->cached_range);
	close_handle(server, handle);
	fuse_reply_err(request, 0);
}

static void reply_bytes(void *request, const struct iovec *parts, int count)
{
	fuse_reply_iov(request, parts, count);
}

static void answer_read(const struct deferred_reply *reply, struct cached_file *file,
			const GError *error)
{
	struct read_request read = {reply->offset, reply->size, reply_bytes, reply->request};
	g_autoptr(GError) read_error = NULL;

	if (!error && !attributes_may_change(file->node))
		backward_reader_note(&reply->handle->backward_reader,
				     server_of(reply->request)->fuse, reply->inode, file,
				     &reply->handle->read_ahead, reply->offset, reply->size);
	if (error || !cached_file_read(file, &reply->handle->read_ahead, read, &read_error))
		reply_failure(reply, file->node, error ? error : read_error);
}

static void on_read(fuse_req_t request, fuse_ino_t number, size_t size, off_t offset,
		    struct fuse_file_info *info)
{
	struct server *server = server_of(request);
	SESSION_SCOPE(server->session);
	struct handle *handle = handle_of(server, info);

	if (!handle->is_streamed)
		server->kept_bytes += size;
	else if (invalidator_drop_behind(server->invalidator, number, &handle->cached_range,
					 offset))
		handle->file->has_been_streamed = true;
	deferred_replies_answer(server->deferred_replies, handle->file,
				&(struct deferred_reply){request, answer_read, number, handle,
							 offset, .size = size});
}

/* The reply to one request for a directory's entries, while it is being made. */
struct listing {
	fuse_req_t request;
	struct buffer bytes;
	size_t room;
	bool has_attributes;
};

/* Returns false if the entry does not fit. `next` is the offset of the entry after it. */
static bool add_entry(struct listing *listing, const char *name, struct tree_node *node, off_t next)
{
	struct server *server = server_of(listing->request);
	struct fuse_entry_param entry = {
		.attr = attributes_of_node(server, node, inode_table_number(server->inodes, node),
					   0)};
	size_t room = listing->room - listing->bytes.length;
	char *at = buffer_reserve(&listing->bytes, room);
	uint64_t size;

	/* An entry whose `ino` stays 0 tells the kernel only the name, and is no lookup. */
	if (listing->has_attributes && next > DOT_ENTRIES &&
	    inode_table_count(server->inodes) < MAX_INODES &&
	    attributes_known_size(server, node, &size))
		entry = attributes_describe_entry(server, node, true, size);

	size_t length =
		listing->has_attributes
			? fuse_add_direntry_plus(listing->request, at, room, name, &entry, next)
			: fuse_add_direntry(listing->request, at, room, name, &entry.attr, next);

	if (length <= room)
		listing->bytes.length += length;
	else if (entry.ino)
		inode_table_forget(server->inodes, entry.ino, 1);
	return length <= room;
}

static void reply_entries(struct listing *listing, fuse_ino_t number, off_t offset,
			  const struct fuse_file_info *info)
{
	struct server *server = server_of(listing->request);
	SESSION_SCOPE(server->session);
	const struct handle *handle = handle_of(server, info);
	g_autoptr(GBytes) names = handle ? cached_file_bytes(handle->file) : NULL;
	struct tree_node *directory = inode_table_node(server->inodes, number);
	uint64_t position = MAX(offset, DOT_ENTRIES) - DOT_ENTRIES;
	bool has_room = offset > 0 || add_entry(listing, ".", directory, 1);

	if (has_room && offset < DOT_ENTRIES)
		has_room =
			add_entry(listing, "..", directory->parent ? directory->parent : directory,
				  DOT_ENTRIES);
	while (has_room) {
		g_autoptr(scoped_tree_node) entry = tree_next_entry(directory, names, &position);

		has_room = entry &&
			   add_entry(listing, entry->name, entry, (off_t)position + DOT_ENTRIES);
	}
	fuse_reply_buf(listing->request, listing->bytes.data, listing->bytes.length);
	buffer_clear(&listing->bytes);
}

static void on_readdir(fuse_req_t request, fuse_ino_t number, size_t room, off_t offset,
		       struct fuse_file_info *info)
{
	reply_entries(&(struct listing){request, .room = room}, number, offset, info);
}

static void on_readdirplus(fuse_req_t request, fuse_ino_t number, size_t room, off_t offset,
			   struct fuse_file_info *info)
{
	reply_entries(&(struct listing){request, .room = room, .has_attributes = true}, number,
		      offset, info);
}

static void on_init(G_GNUC_UNUSED void *server, struct fuse_conn_info *connection)
{
	/* The bytes of a file never change, so the kernel need not check before each read. */
	connection->want &= ~(FUSE_CAP_AUTO_INVAL_DATA | FUSE_CAP_SPLICE_READ);
	loop_configure(connection);
}

const struct fuse_lowlevel_ops server_operations = {
	.init = on_init,
	.lookup = on_lookup,
	.forget = on_forget,
	.getattr = on_getattr,
	.readlink = on_readlink,
	.open = on_open,
	.read = on_read,
	.release = on_release,
	.opendir = on_open,
	.readdir = on_readdir,
	.readdirplus = on_readdirplus,
	.releasedir = on_release,
};

void server_start(struct server *server, const char *mount_point)
{
	server->owner = getuid();
	server->group = getgid();
	pthread_mutex_init(&server->lock, NULL);
	server->tree = tree_new(server->session);
	server->inodes = inode_table_new(server->tree);
	server->files = file_cache_new(server->session);
	server->deferred_replies = deferred_replies_new(server->session);
	server->invalidator = invalidator_start(server->fuse, server->inodes, mount_point);
}

void server_stop(struct server *server)
{
	invalidator_stop(server->invalidator);
	deferred_replies_free(server->deferred_replies);
	while (server->handles.head)
		close_handle(server, server->handles.head->data);
	file_cache_free(server->files);
	inode_table_free(server->inodes);
	tree_free(server->tree);
	pthread_mutex_destroy(&server->lock);
}
