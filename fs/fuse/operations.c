#include "fs/fuse/operations.h"

#include <errno.h>
#include <unistd.h>

#define FOREVER_SECONDS 1e9
#define FOLLOWED_NAME_SECONDS 1.0
#define READ_HINT_BYTES (128 * KIB)
/*
 * The first pass over a file this large does not stay in the page cache. Most such files are read
 * once; pages that are used again at once cost less than fresh ones, and push nothing else out.
 */
#define STREAMED_BYTES (128 * MIB)
#define DOT_ENTRIES 2

/* An open file, or a directory that is being listed. */
struct handle {
	struct content *content;
	struct course course;
	struct trail trail;
	bool is_first_pass;
	GList link;
};

static struct server *server_of(fuse_req_t request)
{
	return fuse_req_userdata(request);
}

static bool follows(const struct server *server)
{
	return server->session->options->follows;
}

static struct stat attributes(const struct server *server, struct inode inode, uint64_t size)
{
	mode_t type = kinds[inode.kind].type;
	struct timespec time = server->session->modified;

	/* One link tells `find` that a directory's subdirectories are not counted. */
	return (struct stat){.st_ino = inode_number(inode),
			     .st_mode = type | (type == S_IFREG	  ? 0444
						: type == S_IFDIR ? 0555
								  : 0777),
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

static double attribute_seconds(const struct server *server)
{
	return follows(server) ? 0 : FOREVER_SECONDS;
}

static bool known_size(const struct server *server, struct inode inode, uint64_t *size)
{
	g_auto(scoped_buffer) target = {0};

	if (kinds[inode.kind].type == S_IFLNK)
		tree_read_link(server->session, inode, &target);
	*size = target.length;
	return kinds[inode.kind].type != S_IFREG ||
	       contents_known_size(server->contents, inode, size);
}

/* False if the size is not known; the kernel then asks again before it uses it. */
static bool describe(const struct server *server, struct inode inode,
		     struct fuse_entry_param *entry)
{
	uint64_t size;
	bool is_sized = known_size(server, inode, &size);

	*entry = (struct fuse_entry_param){.ino = inode_number(inode),
					   .attr = attributes(server, inode, size),
					   .attr_timeout = is_sized ? attribute_seconds(server) : 0,
					   .entry_timeout = follows(server) ? FOLLOWED_NAME_SECONDS
									    : FOREVER_SECONDS};
	return is_sized;
}

/* It never waits for a size, since that would stall the whole directory. */
static void on_lookup(fuse_req_t request, fuse_ino_t parent, const char *name)
{
	struct server *server = server_of(request);
	SESSION_SCOPE(server->session);
	g_autoptr(GError) error = NULL;
	struct fuse_entry_param entry;
	struct inode child;

	if (!tree_lookup(server->session, inode_of_number(server->session, parent), name, &child,
			 &error)) {
		fuse_reply_err(request, error->code);
		return;
	}
	describe(server, child, &entry);
	if (fuse_reply_entry(request, &entry))
		selection_unref(server->session->selections, child.selection, 1);
	if (child.kind == KIND_EVENTS)
		sweeper_note_selection(server->sweeper);
}

static void on_forget(fuse_req_t request, fuse_ino_t number, uint64_t lookups)
{
	struct session *session = server_of(request)->session;

	selection_unref(session->selections, inode_of_number(session, number).selection, lookups);
	fuse_reply_none(request);
}

static void reply_attributes(fuse_req_t request, struct inode inode, uint64_t size)
{
	struct stat state = attributes(server_of(request), inode, size);

	fuse_reply_attr(request, &state, attribute_seconds(server_of(request)));
}

static void answer_getattr(fuse_req_t request, struct content *content)
{
	reply_attributes(request, content->inode, content_size(content));
}

static void on_getattr(fuse_req_t request, fuse_ino_t number,
		       G_GNUC_UNUSED struct fuse_file_info *info)
{
	struct server *server = server_of(request);
	SESSION_SCOPE(server->session);
	struct inode inode = inode_of_number(server->session, number);
	uint64_t size;

	if (known_size(server, inode, &size))
		reply_attributes(request, inode, size);
	else
		errands_answer(server->errands, contents_take(server->contents, inode), request,
			       answer_getattr);
}

static void on_readlink(fuse_req_t request, fuse_ino_t number)
{
	struct session *session = server_of(request)->session;
	SESSION_SCOPE(session);
	g_auto(scoped_buffer) target = {0};

	tree_read_link(session, inode_of_number(session, number), &target);
	fuse_reply_readlink(request, buffer_string(&target));
}

/* The lock also shows ThreadSanitizer the order that the kernel keeps. */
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
	content_unref(handle->content);
	g_free(handle);
}

static void answer_open(fuse_req_t request, struct content *content)
{
	struct server *server = server_of(request);
	struct handle *handle = g_new(struct handle, 1);
	bool is_file = kinds[content->inode.kind].type == S_IFREG;
	struct fuse_file_info info = {.fh = (uintptr_t)handle,
				      .keep_cache = is_file && !follows(server),
				      .direct_io = is_file && follows(server)};

	content_ref(content);
	*handle = (struct handle){.content = content,
				  .is_first_pass = info.keep_cache &&
						   content_size(content) >= STREAMED_BYTES &&
						   !content->has_been_swept,
				  .link.data = handle};
	pthread_mutex_lock(&server->lock);
	g_queue_push_tail_link(&server->handles, &handle->link);
	pthread_mutex_unlock(&server->lock);
	if (fuse_reply_open(request, &info))
		close_handle(server, handle);
}

static void on_open(fuse_req_t request, fuse_ino_t number, struct fuse_file_info *info)
{
	struct server *server = server_of(request);
	SESSION_SCOPE(server->session);
	struct inode inode = inode_of_number(server->session, number);

	if (kinds[inode.kind].type == S_IFDIR && !kinds[inode.kind].fill)
		fuse_reply_open(request, info);
	else
		errands_answer(server->errands, contents_take(server->contents, inode), request,
			       answer_open);
}

static void on_release(fuse_req_t request, G_GNUC_UNUSED fuse_ino_t number,
		       struct fuse_file_info *info)
{
	close_handle(server_of(request), handle_of(server_of(request), info));
	fuse_reply_err(request, 0);
}

static void reply_bytes(void *request, const struct iovec *parts, int count)
{
	fuse_reply_iov(request, parts, count);
}

static void on_read(fuse_req_t request, G_GNUC_UNUSED fuse_ino_t number, size_t size, off_t offset,
		    struct fuse_file_info *info)
{
	struct server *server = server_of(request);
	SESSION_SCOPE(server->session);
	struct handle *handle = handle_of(server, info);
	struct content *content = handle->content;

	if (handle->is_first_pass &&
	    sweeper_follow(server->sweeper, content->number, &handle->trail, offset))
		content->has_been_swept = true;
	/* Once it is answered, the file may be closed. */
	content_ref(content);
	if (!content_read(content, &handle->course, offset, size, reply_bytes, request, NULL))
		fuse_reply_err(request, EIO);
	content_unref(content);
}

/* An entry with no number tells the kernel the name only. */
static bool add_entry(fuse_req_t request, struct buffer *out, size_t room, const char *name,
		      struct inode inode, off_t next, bool with_attributes)
{
	struct server *server = server_of(request);
	struct fuse_entry_param entry = {.attr = attributes(server, inode, 0)};
	char *at = buffer_reserve(out, room - out->length);

	if (with_attributes && (next <= DOT_ENTRIES || !describe(server, inode, &entry)))
		entry.ino = 0;

	size_t size = with_attributes ? fuse_add_direntry_plus(request, at, room - out->length,
							       name, &entry, next)
				      : fuse_add_direntry(request, at, room - out->length, name,
							  &entry.attr, next);

	if (size > room - out->length)
		return false;
	if (entry.ino)
		selection_ref(server->session->selections, inode.selection);
	out->length += size;
	return true;
}

static void list(fuse_req_t request, fuse_ino_t number, size_t room, off_t offset,
		 const struct fuse_file_info *info, bool with_attributes)
{
	struct session *session = server_of(request)->session;
	SESSION_SCOPE(session);
	const struct handle *handle = handle_of(server_of(request), info);
	struct inode directory = inode_of_number(session, number), child;
	g_auto(scoped_buffer) out = {0}, name = {0};
	uint64_t position = MAX(offset, DOT_ENTRIES) - DOT_ENTRIES;
	bool has_room = true;

	for (; offset < DOT_ENTRIES && has_room; offset++)
		has_room = add_entry(request, &out, room, offset ? ".." : ".", directory,
				     offset + 1, with_attributes);
	while (has_room && tree_list(session, directory, handle ? &handle->content->bytes : NULL,
				     &position, &child, &name))
		has_room = add_entry(request, &out, room, buffer_string(&name), child,
				     (off_t)position + DOT_ENTRIES, with_attributes);
	fuse_reply_buf(request, out.data, out.length);
}

static void on_readdir(fuse_req_t request, fuse_ino_t number, size_t room, off_t offset,
		       struct fuse_file_info *info)
{
	list(request, number, room, offset, info, false);
}

static void on_readdirplus(fuse_req_t request, fuse_ino_t number, size_t room, off_t offset,
			   struct fuse_file_info *info)
{
	list(request, number, room, offset, info, true);
}

static void on_init(G_GNUC_UNUSED void *server, struct fuse_conn_info *connection)
{
	/* A file's bytes never change, so the kernel need not check before each read. */
	connection->want &= ~(FUSE_CAP_AUTO_INVAL_DATA | FUSE_CAP_SPLICE_READ);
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

void server_start(struct server *server)
{
	server->owner = getuid();
	server->group = getgid();
	pthread_mutex_init(&server->lock, NULL);
	server->contents = contents_new(server->session);
	server->errands = errands_new(server->session);
	server->sweeper = sweeper_start(server->fuse, server->session->selections);
}

void server_stop(struct server *server)
{
	sweeper_stop(server->sweeper);
	errands_free(server->errands);
	while (server->handles.head)
		close_handle(server, server->handles.head->data);
	contents_free(server->contents);
	pthread_mutex_destroy(&server->lock);
}
