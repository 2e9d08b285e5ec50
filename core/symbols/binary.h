/*
 * A program or library of the traced machine, and the files on this machine that describe it: the
 * binary itself, and perhaps a separate debug file and a supplement made by dwz. Files are sought
 * where GDB seeks them, and one whose build ID or checksum differs from the trace's is never used.
 *
 * The caller owns a binary, and guards it: no function here is thread-safe.
 */
#pragma once

#include "core/symbols/address_map.h"
#include "core/symbols/dwarf_index.h"
#include "core/symbols/symbol_options.h"

struct binary {
	struct binary_id id;
	const struct symbol_options *options;
	const char *mount_point; /* No file below it is touched, since that could deadlock. */
	char *local_path;	 /* under the sysroot */

	/* binary_read() sets the rest. Each pointer may be NULL. */
	bool is_read, is_peeked;
	uint64_t first_address; /* of the first loadable segment, as linked */
	struct elf_file *file, *debug_file;
	struct dwarf_index *dwarf;
	GArray *functions; /* code ranges with the names of the best symbol table */
	GStringChunk *nm_names;
};

/* The strings of `id`, the options and the mount point must outlive the binary. */
struct binary *binary_new(const struct binary_id *id, const struct symbol_options *options,
			  const char *mount_point);
/* Reads the ELF file or the output of nm that `-o symbols=` names. */
struct binary *binary_from_symbols_file(const struct symbol_options *options,
					const char *mount_point, GError **error);
void binary_free(struct binary *binary);

/* Fails if the file at the binary's path is absent or is not the one that was traced. */
bool binary_verify(const struct binary *binary, GError **error);
/* Returns `first_address` without reading the binary, or 0 if its own file is absent. */
uint64_t binary_peek_first_address(struct binary *binary);
/* Reads whatever files there are. Only the first call does anything. */
void binary_read(struct binary *binary);
/* Appends a text that changes if any file that binary_read() would consider is changed. */
void binary_describe_files(const struct binary *binary, struct buffer *out);

/* The last two need binary_read(). */

/*
 * Finds the function and the source line at an address of the file. With `follows_inlining`, the
 * function is the innermost one that is not a wrapper of LTTng's. The caller frees the name, which
 * is NULL if it is unknown.
 */
char *binary_locate(struct binary *binary, uint64_t address, bool follows_inlining,
		    struct source_line *source);
/* Returns whether a function begins at an address of the file. */
bool binary_starts_function(struct binary *binary, uint64_t address);
