/*
 * The functions of libarchive that ctffs calls. The library is loaded when an archive is first
 * opened; see shared_library.h.
 */
#pragma once

#include <archive.h>
#include <archive_entry.h>

#include "core/util/shared_library.h"

/* clang-format off */
#define LIBARCHIVE_FUNCTIONS(F) \
	F(archive_entry_filetype) \
	F(archive_entry_hardlink) \
	F(archive_entry_is_encrypted) \
	F(archive_entry_mtime) \
	F(archive_entry_mtime_nsec) \
	F(archive_entry_pathname) \
	F(archive_entry_size) \
	F(archive_entry_size_is_set) \
	F(archive_entry_sparse_count) \
	F(archive_entry_symlink) \
	F(archive_error_string) \
	F(archive_filter_bytes) \
	F(archive_format) \
	F(archive_format_name) \
	F(archive_read_data_block) \
	F(archive_read_free) \
	F(archive_read_has_encrypted_entries) \
	F(archive_read_header_position) \
	F(archive_read_new) \
	F(archive_read_next_header) \
	F(archive_read_open1) \
	F(archive_read_set_callback_data) \
	F(archive_read_set_read_callback) \
	F(archive_read_set_seek_callback) \
	F(archive_read_set_skip_callback) \
	F(archive_read_support_format_7zip) \
	F(archive_read_support_format_tar) \
	F(archive_read_support_format_zip_seekable) \
	F(archive_read_support_format_zip_streamable)
/* clang-format on */

SHARED_LIBRARY_DECLARE(libarchive, LIBARCHIVE_FUNCTIONS);
