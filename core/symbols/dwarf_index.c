#include "core/symbols/dwarf_index.h"

#include <dwarf.h>

#include "core/util/arena.h"

struct unit {
	Dwarf_Die die;
	GArray *functions; /* code ranges with their DIEs, read on first use */
};

struct dwarf_index {
	const char *directory;
	GPtrArray *units;
	GArray *unit_ranges;
	struct arena arena;
};

/* Adds the ranges of a DIE. The linker moves code that it has discarded to address 0. */
static void add_ranges(GArray *ranges, Dwarf_Die *die, void *value)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = libdw.dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		if (start && start < end)
			code_ranges_add(ranges, start, end, value);
}

static void unit_free(void *data)
{
	struct unit *unit = data;

	g_clear_pointer(&unit->functions, g_array_unref);
	g_free(unit);
}

struct dwarf_index *dwarf_index_new(const struct elf_file *file)
{
	struct dwarf_index *index = g_new0(struct dwarf_index, 1);
	Dwarf_Die die;

	index->directory = file->directory;
	index->units = g_ptr_array_new_with_free_func(unit_free);
	index->unit_ranges = code_ranges_new();
	for (Dwarf_CU *cu = NULL;
	     !libdw.dwarf_get_units(file->dwarf, cu, &cu, NULL, NULL, &die, NULL);) {
		struct unit *unit = g_new0(struct unit, 1);

		unit->die = die;
		g_ptr_array_add(index->units, unit);
		add_ranges(index->unit_ranges, &die, unit);
	}
	code_ranges_sort(index->unit_ranges);
	return index;
}

void dwarf_index_free(struct dwarf_index *index)
{
	if (!index)
		return;
	g_ptr_array_unref(index->units);
	g_array_unref(index->unit_ranges);
	arena_clear(&index->arena);
	g_free(index);
}

/* Adds the functions below a DIE. They may be inside namespaces, classes and other functions. */
static void add_functions(struct dwarf_index *index, GArray *functions, Dwarf_Die *parent,
			  unsigned depth)
{
	Dwarf_Die die;

	if (depth > MAX_DIE_DEPTH || libdw.dwarf_child(parent, &die))
		return;
	do {
		if (libdw.dwarf_tag(&die) == DW_TAG_subprogram &&
		    (libdw.dwarf_hasattr(&die, DW_AT_low_pc) ||
		     libdw.dwarf_hasattr(&die, DW_AT_ranges)))
			add_ranges(functions, &die, arena_copy(&index->arena, &die, sizeof(die)));
		add_functions(index, functions, &die, depth + 1);
	} while (!libdw.dwarf_siblingof(&die, &die));
}

static const char *text_of(Dwarf_Die *die, unsigned name, const char *otherwise)
{
	Dwarf_Attribute attribute;
	const char *text = libdw.dwarf_formstring(libdw.dwarf_attr(die, name, &attribute));

	return text ? text : otherwise;
}

static bool is_special_file(const char *directory, const char *name)
{
	g_autofree char *path = g_build_filename(*name == '/' ? "/" : directory, name, NULL);

	return g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

/* libdw opens a unit's .dwo file itself, at one of two paths, and would hang on a FIFO. */
static bool may_open_split_unit(const struct dwarf_index *index, Dwarf_Die *unit)
{
	const char *name = text_of(unit, DW_AT_dwo_name, text_of(unit, DW_AT_GNU_dwo_name, NULL));

	if (!name || is_special_file(index->directory, name))
		return false;

	g_autofree char *as_built =
		g_build_filename(*name == '/' ? "" : text_of(unit, DW_AT_comp_dir, ""), name, NULL);

	return !is_special_file(index->directory, as_built);
}

static void read_functions(struct dwarf_index *index, struct unit *unit)
{
	Dwarf_Die split = {0};
	uint8_t type = 0;

	/* With -gsplit-dwarf, the unit is a skeleton and its functions are in a .dwo file. */
	if (may_open_split_unit(index, &unit->die))
		libdw.dwarf_cu_info(unit->die.cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
	unit->functions = code_ranges_new();
	add_functions(index, unit->functions,
		      type == DW_UT_skeleton && split.addr ? &split : &unit->die, 0);
	code_ranges_sort(unit->functions);
}

static struct unit *find_unit(const struct dwarf_index *index, uint64_t address)
{
	const struct code_range *range = code_ranges_find(index->unit_ranges, address);

	return range ? range->value : NULL;
}

bool dwarf_index_function(struct dwarf_index *index, uint64_t address, Dwarf_Die *function)
{
	struct unit *unit = find_unit(index, address);

	if (unit && !unit->functions)
		read_functions(index, unit);

	const struct code_range *range = unit ? code_ranges_find(unit->functions, address) : NULL;

	if (range)
		*function = *(const Dwarf_Die *)range->value;
	return range;
}

struct source_line dwarf_index_line(struct dwarf_index *index, uint64_t address,
				    uint64_t *row_address)
{
	struct unit *unit = find_unit(index, address);
	Dwarf_Line *row = unit ? libdw.dwarf_getsrc_die(&unit->die, address) : NULL;
	int line;

	if (!row || libdw.dwarf_lineaddr(row, row_address) || libdw.dwarf_lineno(row, &line))
		return (struct source_line){0};
	return (struct source_line){libdw.dwarf_linesrc(row, NULL, NULL), (unsigned)line};
}

struct source_line dwarf_index_call_site(Dwarf_Die *inlined)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, line;
	Dwarf_Files *files;
	Dwarf_Die unit;

	if (libdw.dwarf_formudata(libdw.dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) ||
	    libdw.dwarf_formudata(libdw.dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) ||
	    libdw.dwarf_getsrcfiles(libdw.dwarf_diecu(inlined, &unit, NULL, NULL), &files, NULL))
		return (struct source_line){0};
	return (struct source_line){libdw.dwarf_filesrc(files, file, NULL, NULL), line};
}
