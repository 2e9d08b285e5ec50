/*
 * The directory to mount on: checked before any long work, made if it is missing, removed again.
 */
#pragma once

#include "core/util/base.h"

struct mount_point {
	char *path; /* absolute; the owner frees it */
	bool is_made;
};

bool mount_point_check(struct mount_point *point, const char *given, bool allows_nonempty,
		       GError **error);
bool mount_point_make(struct mount_point *point, GError **error);
void mount_point_unmake(const struct mount_point *point);
