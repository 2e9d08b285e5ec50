#include "core/symbols/debug_info.h"

#include <dwarf.h>

#include "core/symbols/symbols_internal.h"
#include "core/util/number_format.h"

bool debug_info_applies(const struct program *program)
{
	return lttng_ust_gets_debug_info(program);
}

/* Finds a function as babeltrace2 does, which is only among the children of a unit. */
static bool find_top_level_function(struct binary *binary, uint64_t address, Dwarf_Die *function)
{
	Dwarf_Die unit, child;

	if (!dwarf_index_function(binary->dwarf, address, function) ||
	    libdw.dwarf_child(libdw.dwarf_diecu(function, &unit, NULL, NULL), &child))
		return false;
	while (child.addr != function->addr)
		if (libdw.dwarf_siblingof(&child, &child))
			return false;
	return true;
}

/*
 * Returns the line as babeltrace2 finds it. That is the call site of the outermost inlined call,
 * although its search passes over the first child of each block. Without such a call, it is the
 * row of the line table that starts at the very address.
 */
static struct source_line find_line(struct binary *binary, uint64_t address, Dwarf_Die *function)
{
	uint64_t row_address = 0;
	struct source_line row = dwarf_index_line(binary->dwarf, address, &row_address);
	bool is_inside = false;
	Dwarf_Die die;

	if (function && libdw.dwarf_child(function, &die))
		return (struct source_line){0};
	for (bool has_die = function; has_die; has_die = !libdw.dwarf_siblingof(&die, &die)) {
		is_inside = libdw.dwarf_haspc(&die, address) > 0;
		if (is_inside && libdw.dwarf_tag(&die) == DW_TAG_inlined_subroutine)
			return dwarf_index_call_site(&die);
		if (is_inside && libdw.dwarf_haschildren(&die) > 0 && libdw.dwarf_child(&die, &die))
			break;
	}
	return !is_inside && row_address == address ? row : (struct source_line){0};
}

static void resolve_with_dwarf(struct symbols *symbols, struct binary *binary,
			       struct address_answer *answer)
{
	uint64_t address = answer->file_address;
	Dwarf_Die function;
	Dwarf_Addr start;
	bool has_function = find_top_level_function(binary, address, &function);

	if (has_function && !libdw.dwarf_lowpc(&function, &start)) {
		answer->symbol.function = libdw.dwarf_diename(&function);
		answer->function_offset = address - start;
	}
	answer->symbol.source = symbols_source_text(
		symbols, find_line(binary, address, has_function ? &function : NULL));
}

static void resolve_with_symbol_table(const GArray *functions, struct address_answer *answer)
{
	const struct code_range *symbol = code_ranges_nearest(functions, answer->file_address);

	if (symbol) {
		answer->symbol.function = symbol->value;
		answer->function_offset = answer->file_address - symbol->start;
	}
}

static void resolve(struct symbols *symbols, struct binary *binary, const struct mapping *mapping,
		    struct address_answer *answer)
{
	uint64_t address = answer->binary_offset + (answer->is_pic ? mapping->base : 0);
	/*
	 * babeltrace2 takes build IDs and debug links only from the state dump. It also keeps its
	 * first answer for an address, and it meets the load event's own `ip` before the build ID.
	 */
	bool knows_identity = mapping && mapping->is_from_state_dump && address != mapping->load_ip;
	bool finds_debug_file =
		!mapping || (knows_identity && (binary->id.build_id || binary->id.debug_link));

	if (knows_identity && binary->id.build_id && !binary->file)
		return;
	answer->symbol.binary = symbols_shown_path(symbols, binary->local_path);
	if (binary->dwarf && (!binary->debug_file || finds_debug_file))
		resolve_with_dwarf(symbols, binary, answer);
	else if (!mapping || (binary->file && !binary->file->is_stripped))
		resolve_with_symbol_table(mapping ? binary->file->functions : binary->functions,
					  answer);
}

/* Appends an offset as the format `%#x` writes it. */
static void put_offset(struct buffer *out, char sign, uint64_t offset)
{
	buffer_putc(out, sign);
	buffer_puts(out, offset ? "0x" : "");

	char *digits = buffer_reserve(out, NUMBER_ROOM);
	char *end = put_hex_digits(digits, offset, hex_length(offset));

	for (; digits < end; digits++)
		*digits |= 'a' - 'A'; /* The decimal digits have this bit already. */
	buffer_commit(out, end);
}

void debug_info_get(struct symbols *symbols, const struct stream_cursor *cursor,
		    struct buffer members[DEBUG_INFO_MEMBER_COUNT])
{
	static const struct lookup_rules rules = {true, resolve};
	uint64_t ip;

	for (size_t i = 0; i < DEBUG_INFO_MEMBER_COUNT; i++)
		members[i].length = 0;
	if (!symbols_event_ip(symbols, cursor, &ip))
		return;

	const struct address_answer *answer = symbols_look_up(symbols, &rules, cursor, ip);

	if (answer->symbol.binary) {
		buffer_puts(&members[DEBUG_INFO_BIN], answer->symbol.binary);
		put_offset(&members[DEBUG_INFO_BIN], answer->is_pic ? '+' : '@',
			   answer->binary_offset);
	}
	if (answer->symbol.function) {
		buffer_puts(&members[DEBUG_INFO_FUNC], answer->symbol.function);
		put_offset(&members[DEBUG_INFO_FUNC], '+', answer->function_offset);
	}
	if (answer->symbol.source)
		buffer_puts(&members[DEBUG_INFO_SRC], answer->symbol.source);
}
