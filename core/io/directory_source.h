/*
 * The source for a directory of the file system. It reads with pread(), because a mapped file that
 * shrinks kills the process. It has no lock, and borrows descriptors from descriptor_cache.h.
 */
#pragma once

#include "core/io/source.h"

extern const struct source_type directory_source_type;
