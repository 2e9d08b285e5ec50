/*
 * What symbols.c shares with debug_info.c: one lookup of an address, with its memory of recent
 * answers, which each of the two completes by rules of its own.
 */
#pragma once

#include "core/symbols/binary.h"
#include "core/symbols/symbols.h"

struct address_answer {
	struct symbol symbol;
	uint64_t file_address; /* as the binary was linked */
	/* The offsets are those that babeltrace2 prints after the names. */
	uint64_t binary_offset, function_offset;
	bool is_pic;
};

struct lookup_rules {
	bool needs_load_event; /* as in struct address_query */
	/*
	 * Completes the answer for its `file_address`. It runs with the lock held, once the binary
	 * has been read. `mapping` is NULL for the file of `-o symbols=`.
	 */
	void (*resolve)(struct symbols *symbols, struct binary *binary,
			const struct mapping *mapping, struct address_answer *answer);
};

/* The answer belongs to the calling thread, and is good until its next lookup. */
const struct address_answer *symbols_look_up(struct symbols *symbols,
					     const struct lookup_rules *rules,
					     const struct stream_cursor *cursor, uint64_t address);
/* Returns false if the event has no `ip` context. */
bool symbols_event_ip(struct symbols *symbols, const struct stream_cursor *cursor, uint64_t *ip);

/* Both need the lock, and leave out the directories unless the options ask for them. */
const char *symbols_shown_path(const struct symbols *symbols, const char *path);
/* Returns FILE:LINE in a string that the symbols own, or NULL if the place is unknown. */
const char *symbols_source_text(struct symbols *symbols, struct source_line source);
