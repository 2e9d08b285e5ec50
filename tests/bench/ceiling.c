/*
 * This FUSE server has one file, `bytes`, which is ready in memory. A read of it shows what the
 * kernel's part of a read costs. Like ctffs, it tells the kernel to drop the pages behind a reader.
 * Usage: ceiling SIZE MOUNTPOINT
 */
#include <errno.h>

#include "fs/fuse/invalidate.h"
#include "fs/fuse/loop.h"

#define FILE_INODE 2
#define FOREVER_SECONDS 1e9

static off_t file_bytes;
static char ready[2 * MIB];
static struct invalidator *invalidator;
static struct read_range read_range;

static struct stat attributes(fuse_ino_t inode)
{
	return (struct stat){.st_ino = inode,
			     .st_nlink = 1,
			     .st_size = file_bytes,
			     .st_blksize = 128 * KIB,
			     .st_mode = inode == FILE_INODE ? S_IFREG | 0444 : S_IFDIR | 0555};
}

static void on_lookup(fuse_req_t request, G_GNUC_UNUSED fuse_ino_t parent, const char *name)
{
	if (strcmp(name, "bytes") != 0)
		fuse_reply_err(request, ENOENT);
	else
		fuse_reply_entry(request,
				 &(struct fuse_entry_param){FILE_INODE, 0, attributes(FILE_INODE),
							    FOREVER_SECONDS, FOREVER_SECONDS});
}

static void on_getattr(fuse_req_t request, fuse_ino_t inode,
		       G_GNUC_UNUSED struct fuse_file_info *info)
{
	struct stat state = attributes(inode);

	fuse_reply_attr(request, &state, FOREVER_SECONDS);
}

static void on_read(fuse_req_t request, G_GNUC_UNUSED fuse_ino_t inode, size_t size, off_t offset,
		    G_GNUC_UNUSED struct fuse_file_info *info)
{
	invalidator_drop_behind(invalidator, FILE_INODE, &read_range, offset);
	fuse_reply_buf(request, ready,
		       offset < file_bytes
			       ? MIN(MIN(size, sizeof(ready)), (size_t)(file_bytes - offset))
			       : 0);
}

static void on_init(G_GNUC_UNUSED void *data, struct fuse_conn_info *connection)
{
	loop_configure(connection);
}

int main(int argc, char **argv)
{
	static const struct fuse_lowlevel_ops operations = {
		.init = on_init, .lookup = on_lookup, .getattr = on_getattr, .read = on_read};
	struct fuse_args arguments = FUSE_ARGS_INIT(1, argv);
	struct fuse_session *fuse =
		fuse_session_new(&arguments, &operations, sizeof(operations), NULL);

	if (argc != 3 || !fuse || fuse_session_mount(fuse, argv[2]) || fuse_daemonize(false))
		return 1;
	file_bytes = g_ascii_strtoll(argv[1], NULL, 10);
	memset(ready, '\n', sizeof(ready));
	invalidator = invalidator_start(fuse, NULL, argv[2]);
	loop_run(fuse);
	fuse_session_unmount(fuse);
	return 0;
}
