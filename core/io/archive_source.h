/*
 * The sources for a tar, zip or 7z archive. Each shows the directory that the archive would be
 * unpacked into. Opening one reads the whole archive, and after that it needs no lock.
 */
#pragma once

#include "core/io/source.h"

/* Accepts a regular file whose first bytes are those of an archive. */
extern const struct source_type archive_source_type;
/* Accepts a pipe, and "-" for standard input. */
extern const struct source_type piped_archive_source_type;
