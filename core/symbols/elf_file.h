/*
 * One ELF file, as libelf and libdw read it. It is read into memory and never mapped, so a file
 * that is replaced or cut short meanwhile does no harm.
 *
 * The caller owns the file, and everything in it lives as long as it does. It has no lock.
 */
#pragma once

#include "core/symbols/code_ranges.h"
#include "core/symbols/libdw.h"

struct elf_file {
	Elf *elf;
	int descriptor; /* open until elf_file_read() has run */
	char *build_id; /* in lower-case hexadecimal, or NULL */
	const char *debug_link;
	uint32_t debug_link_crc;
	char *directory;	/* with links resolved; relative paths in the file start here */
	uint64_t first_address; /* of the first loadable segment, as linked */
	/* The file into which dwz moved shared DWARF, and its build ID; or both NULL. */
	const char *supplement_link;
	char *supplement_id;

	/* elf_file_read() sets the rest. */
	Dwarf *dwarf; /* NULL if the file has none that can be used */
	struct elf_file *supplement;
	GArray *functions; /* code ranges with the names of the function symbols */
	bool is_stripped;  /* The functions are only those of the dynamic symbol table. */
};

/* Opens a regular file, and reads only what identifies it. */
struct elf_file *elf_file_open(const char *path, GError **error);
void elf_file_free(struct elf_file *file);

typedef struct elf_file scoped_elf_file;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(scoped_elf_file, elf_file_free)

/* Returns whether the file has the checksum that a debug link states. */
bool elf_file_has_crc(const struct elf_file *file, uint32_t crc);
/*
 * Reads the symbols and the DWARF, and closes the descriptor. It takes over `supplement`, an unread
 * file or NULL. A file that lacks its supplement gets no DWARF, since libdw would then seek one
 * itself and check nothing.
 */
void elf_file_read(struct elf_file *file, struct elf_file *supplement);
