/*
 * The `debug_info` structure that `babeltrace2 --debug-info` adds as the last member of the common
 * context. Its rules differ from those of symbols.h; doc/symbols.md compares the two.
 *
 * Both functions are thread-safe, and the caller owns the buffers.
 */
#pragma once

#include "core/symbols/symbols.h"

enum debug_info_member {
	DEBUG_INFO_BIN,
	DEBUG_INFO_FUNC,
	DEBUG_INFO_SRC,
	DEBUG_INFO_MEMBER_COUNT
};

/* Returns whether the events of this compiled class get the structure. */
bool debug_info_applies(const struct program *program);
/* Replaces the content of each buffer with the text of that member, which may be empty. */
void debug_info_get(struct symbols *symbols, const struct stream_cursor *cursor,
		    struct buffer members[DEBUG_INFO_MEMBER_COUNT]);
