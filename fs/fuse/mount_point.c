#include "fs/fuse/mount_point.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool locate_missing(struct mount_point *point, const char *given, GError **error)
{
	g_autofree char *path = g_strdup(given);

	for (size_t length = strlen(path); length > 1 && path[length - 1] == '/';)
		path[--length] = '\0';

	g_autofree char *name = g_path_get_basename(path), *parent = g_path_get_dirname(path);
	g_autofree char *real = realpath(parent, NULL);

	if (!*given || !real || access(real, W_OK))
		return error_invalid(error, "the mount point cannot be made: %s",
				     g_strerror(*given ? errno : ENOENT));
	point->path = g_build_filename(real, name, NULL);
	return true;
}

static bool is_mounted_on(const char *path, const struct stat *state)
{
	g_autofree char *parent = g_build_filename(path, "..", NULL);
	struct stat above;

	return !stat(parent, &above) &&
	       (above.st_dev != state->st_dev || above.st_ino == state->st_ino);
}

static bool holds_files(const char *path)
{
	g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);

	return directory && g_dir_read_name(directory);
}

bool mount_point_check(struct mount_point *point, const char *given, bool allows_nonempty,
		       GError **error)
{
	struct stat state;

	if (stat(given, &state)) {
		if (errno == ENOTCONN)
			return error_invalid(
				error, "the mount point is busy: a dead mount is on it, which "
				       "`fusermount3 -u` removes");
		return errno == ENOENT ? locate_missing(point, given, error)
				       : error_invalid(error, "%s", g_strerror(errno));
	}
	if (!S_ISDIR(state.st_mode))
		return error_invalid(error, "the mount point is not a directory");
	if (is_mounted_on(given, &state))
		return error_invalid(error,
				     "the mount point is busy: something is mounted on it already");
	if (!allows_nonempty && holds_files(given))
		return error_invalid(error,
				     "the mount point is busy: it holds files, which a mount would "
				     "hide; -o nonempty allows that");
	point->path = realpath(given, NULL);
	return point->path || error_invalid(error, "%s", g_strerror(errno));
}

bool mount_point_make(struct mount_point *point, GError **error)
{
	point->is_made = !mkdir(point->path, 0777);
	return point->is_made || errno == EEXIST ||
	       error_invalid(error, "the mount point cannot be made: %s", g_strerror(errno));
}

void mount_point_unmake(const struct mount_point *point)
{
	if (point->is_made)
		rmdir(point->path);
}
