/*
 * The interface between a file of the tree and the code that knows what its bytes look like.
 *
 * A file is made of these parts, in this order. Any of them may be empty.
 *
 *   header   The format's prepare() writes it, and it is kept in memory.
 *   blocks   Each holds the records of one chunk of the file's source, or of a run of chunks.
 *   pieces   These hold no records. The format makes each from its number, as a long report does.
 *   footer   It is made from the place and the report of every block, and is kept.
 *
 * Blocks and pieces are rendered on any thread, in any order, and more than once; each must come
 * out the same every time. That gives parallel rendering, seeking and bounded memory.
 *
 * A block may hold one gap, for the few bytes that depend on the blocks before it: the delta of
 * the first line of text, the comma between two JSON objects, the sequence number of a CTF packet.
 * A block in which no byte is written and no gap is left is not part of the file.
 *
 * The caller owns a format_file and its writers, and the format owns the `state` of each. There
 * is no lock here: only prepare() may change a format_file, and no block is rendered meanwhile.
 */
#pragma once

#include "core/io/spill_buffer.h"
#include "core/query/record_source.h"
#include "render/events/drain.h"
#include "render/value/text_style.h"
#include "render/value/time_format.h"

struct symbols;

/* What a format knows about one whole file. */
struct format_file {
	const struct format *format;
	/* The node that chose the format passes it these three; see struct event_file_spec. */
	const char *arguments;
	uint32_t item;
	void *context;
	struct text_style style;
	bool shows_windows; /* the line of a span ends with its directory of `events/by-time/` */
	struct symbols *symbols;
	struct event_index *index;
	struct record_source *source; /* NULL in a file with no selection */
	/* The source is narrowed to each of these, unless it is NO_INDEX or NULL. */
	uint32_t name;
	const struct packet *packet;
	nanos first_time; /* of the tree's first event, if the format asks for it */

	/* The format's prepare() sets these. They start zeroed. */
	struct buffer header;
	size_t chunks_per_block; /* The value 0 means 1. */
	size_t piece_count;
	void *state;
};

/* All that a block can learn from the blocks before it. */
struct block_place {
	uint64_t offset; /* in bytes, from the start of the file */
	uint64_t number; /* of the blocks before this one */
	/* The last `last_stamp` that an earlier block set, or else NO_STAMP. */
	nanos previous_stamp;
};

/* What the footer learns about one block. */
struct block_report {
	struct block_place place;
	uint64_t size;
	GBytes *report; /* what the block wrote to the `report` of its writer */
};

struct block_gap {
	bool is_left;
	size_t offset; /* from the start of the block */
	nanos value;
};

/* A writer renders one block, on one thread. */
struct format_writer {
	struct buffer *out; /* empty when the block begins */
	const struct format_file *file;
	size_t first_chunk; /* the number in the source of the block's first chunk */
	void *state;	    /* `writer_state_size` bytes, zeroed at first */
	/* The format may set this to its last line's time, for the next block's first delta. */
	nanos last_stamp;
	/* The format may write here whatever its footer needs to know about this block. */
	struct buffer report;
	/* In a format with measure_record(), that function adds the length of each record here. */
	uint64_t measured;

	/* A format with `uses_drain` hands long output to this, unless it is NULL. */
	struct drain *drain;

	/* The format may use these freely. */
	struct second_cache second;
	struct buffer scratch, cell, trial;

	/* These belong to format_writer_leave_gap(). */
	const struct block_place *place; /* NULL while the place is not known */
	struct block_gap gap;
};

/* Every function of a format may be NULL. */
struct format {
	/* The name identifies the format in the cache on disk. */
	const char *name;
	const char *suffix;
	bool needs_first_time;
	/* The file shows damage itself, so reading it succeeds however damaged the trace is. */
	bool shows_damage;
	/* The lengths that the scan counts with text_sizer are those of this format. */
	bool is_sized_by_scan;
	/* The file has only a header and pieces, and a refresh can add pieces but changes none. */
	bool appends_pieces;
	/* The format uses the writer's drain, and of a block's place only `previous_stamp`. */
	bool uses_drain;

	/*
	 * Called before anything is rendered, and again after each refresh of the trace set, unless
	 * the format has a footer, or pieces without `appends_pieces`: such a file cannot grow, so
	 * its node must be a snapshot. It may add to the needs of the source. It may also prepare
	 * and read the source, and take long.
	 */
	bool (*prepare)(struct format_file *file, GError **error);
	void (*free_state)(void *state);
	/* Estimates the bytes that the state holds, for the cache of files that are not open. */
	size_t (*state_memory)(const void *state);

	size_t writer_state_size;
	void (*begin_block)(struct format_writer *writer);
	/* The context is the writer. A format without this function has no blocks. */
	record_visitor *put_record;
	/* Called even for a block that has no records. */
	bool (*end_block)(struct format_writer *writer, GError **error);
	/* Frees what the writer's state holds. It is called even after a failure. */
	void (*clear_writer)(struct format_writer *writer);
	/* Appends the bytes of the gap that a block left with `value`. */
	void (*fill_gap)(const struct format_file *file, const struct block_place *place,
			 nanos value, struct buffer *out);
	/* Replaces put_record() when only the size is wanted, and must leave the same gap. */
	record_visitor *measure_record;

	bool (*put_piece)(const struct format_file *file, size_t number, struct buffer *out,
			  GError **error);
	/* With this, a piece need not be rendered to be measured. */
	uint64_t (*piece_size)(const struct format_file *file, size_t number);
	bool (*put_footer)(const struct format_file *file, const struct block_report *blocks,
			   size_t block_count, struct spill_buffer *out, GError **error);
};

void format_file_clear(struct format_file *file);

/* Starts a block. With `place`, the block's gap is filled at once; `place` may be NULL. */
void format_writer_begin(struct format_writer *writer, const struct format_file *file,
			 size_t first_chunk, const struct block_place *place, struct buffer *out);
bool format_writer_end(struct format_writer *writer, GError **error);
void format_writer_clear(struct format_writer *writer);

/* Puts the block's one gap at the present end of `out`. fill_gap() will be given `value`. */
void format_writer_leave_gap(struct format_writer *writer, nanos value);
