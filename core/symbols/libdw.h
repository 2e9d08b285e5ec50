/*
 * The functions of libdw and libelf that ctffs calls. elf_file_open() loads the library, so they
 * may be called wherever an ELF file is at hand.
 */
#pragma once

#include <elfutils/libdwelf.h>
#include <gelf.h>

#include "core/util/shared_library.h"

/* clang-format off */
#define LIBDW_FUNCTIONS(F) \
	F(dwarf_attr) F(dwarf_attr_integrate) F(dwarf_begin_elf) \
	F(dwarf_child) F(dwarf_cu_info) F(dwarf_diecu) \
	F(dwarf_diename) F(dwarf_end) F(dwarf_filesrc) \
	F(dwarf_formstring) F(dwarf_formudata) F(dwarf_get_units) \
	F(dwarf_getsrc_die) F(dwarf_getsrcfiles) F(dwarf_hasattr) \
	F(dwarf_haschildren) F(dwarf_haspc) F(dwarf_lineaddr) \
	F(dwarf_lineno) F(dwarf_linesrc) F(dwarf_lowpc) \
	F(dwarf_nextcu) F(dwarf_ranges) F(dwarf_setalt) \
	F(dwarf_siblingof) F(dwarf_tag) F(dwelf_elf_gnu_build_id) \
	F(dwelf_elf_gnu_debuglink) F(elf_begin) F(elf_cntl) \
	F(elf_end) F(elf_getdata) F(elf_getshdrstrndx) \
	F(elf_kind) F(elf_nextscn) F(elf_strptr) \
	F(elf_version) F(gelf_getehdr) F(gelf_getphdr) \
	F(gelf_getshdr) F(gelf_getsym)
/* clang-format on */

SHARED_LIBRARY_DECLARE(libdw, LIBDW_FUNCTIONS);
