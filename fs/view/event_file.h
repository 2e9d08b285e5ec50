/*
 * An event file is a source of records in a format. It knows which records the file has and where
 * the bytes of each chunk lie, and knows nothing of what those bytes look like.
 *
 * A file is either printed, from start to end and with no size, or measured. A measured file is a
 * row of blocks, each of which can be rendered alone on any thread. Here the header, each piece and
 * the footer of render/events/format.h count as blocks too.
 *
 * The caller owns the file, which has no lock. One thread at a time may print or measure it, and
 * no block of it may be rendered meanwhile.
 */
#pragma once

#include "core/query/selection.h"
#include "fs/session/session.h"
#include "render/events/event_formats.h"

/* What a file shows. The selection must outlive the file. */
struct event_file_spec {
	const struct format *format;
	/* One of these two gives the records, if the format has any. The file owns the table. */
	struct selection *selection;
	struct table *table;
	/* Each of these three narrows the selection, unless it is NO_INDEX or NULL. */
	uint32_t name;
	struct stream_file *file;
	struct packet *packet;

	/* For the format. The first two must tell apart the files that they shape. */
	const char *arguments; /* copied, and may be NULL */
	uint32_t item;
	void *context;
	GDestroyNotify free_context; /* If it is set, the file owns the context. */
};

enum block_kind {
	BLOCK_HEADER,
	BLOCK_RECORDS,
	BLOCK_PIECE,
	BLOCK_FOOTER,
};

struct file_block {
	nanos previous_stamp; /* as in struct block_place */
	uint64_t end;	      /* the offset in the file of the byte after the block */
	uint32_t number;      /* of the first chunk, or of the piece */
	/* The records of one huge event are cut into several blocks. This counts those before. */
	uint16_t slice;
	uint8_t kind;	       /* an enum block_kind */
	uint8_t joined_chunks; /* after the first, to a block that would have been small */
};

struct event_file {
	struct session *session;
	struct event_file_spec spec;
	struct format_file output;
	/* For packets that the session's index does not cover alone, or else NULL. */
	struct event_index *own_index;
	uint64_t prepared_at; /* the generation of the trace set then, plus one */

	/* The elements are of type struct file_block. Printing keeps none. */
	GArray *blocks;
	/* The elements are of type struct block_report, and wait for the footer. */
	GArray *reports;
	struct spill_buffer footer;

	/* A pass that was cancelled, or that the trace has outgrown, goes on from here. */
	bool has_header, is_complete;
	size_t next_chunk, next_piece;
	struct block_place next_place;
};

struct block_keeper {
	/* Takes over `bytes`. */
	void (*keep)(void *context, const struct event_file *file, size_t block,
		     struct buffer bytes);
	void *context;
	size_t max_bytes;
};

/* A sink is given the bytes of a file in order, on the thread that prints. */
typedef bool event_file_sink(void *context, const void *data, size_t size, GError **error);

/* Returns whether the scan has counted the size of such a file already. It never waits. */
bool event_file_counted_size(const struct session *session, const struct event_file_spec *spec,
			     uint64_t *size);

struct event_file *event_file_new(struct session *session, const struct event_file_spec *spec);
void event_file_free(struct event_file *file);

/* Returns whether the file can grow with the trace. If it cannot, it is a snapshot. */
bool event_file_can_grow(const struct event_file *file);

/* Hands the bytes to `sink` in order. After a refresh, a second call hands over the new ones. */
bool event_file_print_to(struct event_file *file, event_file_sink *sink, void *context,
			 GError **error);
/* Returns a new text on the first damage that cost a printed file events, or NULL. */
char *event_file_damage(const struct event_file *file);

/*
 * Finds the blocks and their sizes. Call it before any block is rendered, and again after each
 * refresh of the trace set or after it was cancelled: it goes on where it stopped. The first blocks
 * that it renders go to `keeper`, unless that is NULL.
 */
bool event_file_measure(struct event_file *file, const struct block_keeper *keeper, GError **error);
/* Returns the number of the block that holds a byte of the file. */
size_t event_file_block_at(const struct event_file *file, uint64_t offset);
/* Renders a block into an empty buffer. It fails if the trace no longer gives the measured size. */
bool event_file_render_block(const struct event_file *file, size_t block, struct buffer *out,
			     GError **error);
/* Estimates the memory that the file keeps, without its rendered blocks. */
size_t event_file_memory(const struct event_file *file);

static inline size_t event_file_block_count(const struct event_file *file)
{
	return file->blocks->len;
}

static inline uint64_t event_file_block_start(const struct event_file *file, size_t block)
{
	return block ? g_array_index(file->blocks, struct file_block, block - 1).end : 0;
}

static inline uint64_t event_file_block_size(const struct event_file *file, size_t block)
{
	return event_file_block_start(file, block + 1) - event_file_block_start(file, block);
}

static inline uint64_t event_file_size(const struct event_file *file)
{
	return event_file_block_start(file, event_file_block_count(file));
}
