/*
 * Finds the compilation unit and the function that hold an address. The search of libdw itself
 * needs .debug_aranges, which Clang does not write, and walks a whole unit for each address.
 *
 * The caller owns the index, and the Dwarf must outlive it. It has no lock.
 */
#pragma once

#include "core/symbols/elf_file.h"

/* No walk goes deeper than this into the tree of a unit. */
#define MAX_DIE_DEPTH 256

/* The file name belongs to the Dwarf. */
struct source_line {
	const char *file; /* NULL if the place is unknown */
	uint64_t line;
};

struct dwarf_index *dwarf_index_new(const struct elf_file *file);
void dwarf_index_free(struct dwarf_index *index);

/* Finds the function that holds an address, and was not inlined there. */
bool dwarf_index_function(struct dwarf_index *index, uint64_t address, Dwarf_Die *function);
/* Returns the row of the line table that holds an address, and sets `*row_address` to its start. */
struct source_line dwarf_index_line(struct dwarf_index *index, uint64_t address,
				    uint64_t *row_address);
/* Returns the place from which an inlined function was called. */
struct source_line dwarf_index_call_site(Dwarf_Die *inlined);
