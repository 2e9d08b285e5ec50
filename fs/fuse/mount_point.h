/*
 * The directory to mount on. It is checked before any long work starts. If it is missing, it is
 * made for the mount and removed afterwards. Only the main thread uses it.
 */
#pragma once

#include "core/util/base.h"

struct mount_point {
	char *path; /* absolute; whoever owns the struct frees it */
	bool is_made;
};

/* Sets `path`, or fails if a mount at `given` would not work or would hide something. */
bool mount_point_check(struct mount_point *point, const char *given, bool allows_nonempty,
		       GError **error);
bool mount_point_make(struct mount_point *point, GError **error);
/* Removes the directory if mount_point_make() has made it. */
void mount_point_unmake(const struct mount_point *point);
