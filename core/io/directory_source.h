/*
 * The source for a directory of the file system. It reads with pread(), because a mapped file that
 * shrinks kills the process. It borrows descriptors from descriptor_cache.h.
 *
 * A file that has left its name, as in a rotation, is sought by its inode in the whole directory.
 * The source's lock guards what those searches have found.
 */
#pragma once

#include "core/io/source.h"

extern const struct source_type directory_source_type;
