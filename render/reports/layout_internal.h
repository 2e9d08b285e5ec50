/*
 * `layout` is a row of pieces of about equal size, however large the packet or any event in it is.
 * layout_plan.c goes through the packet once, writing nothing, and notes where each piece starts.
 * layout.c renders a piece from that note.
 *
 * Only planning changes the pieces. The lock guards `shared`, and is held while that is decoded.
 */
#pragma once

#include "core/index/event_index.h"
#include "render/reports/layout_rows.h"

/* A piece ends at the first event or array element after its rows have this weight. */
#define LAYOUT_PIECE_WEIGHT MIB
#define LAYOUT_READ_BYTES (128 * KIB)

enum layout_piece_kind {
	PIECE_HEADER,
	PIECE_EVENTS,
	PIECE_BROKEN_EVENT, /* the fields that were decoded before a fault */
	PIECE_TEXT,	    /* a few rows that planning wrote */
	PIECE_UNREAD,
};

struct layout_piece {
	enum layout_piece_kind kind;
	uint64_t position; /* Its first row starts at this bit. */
	uint64_t end;	   /* A piece of unread bytes ends before this bit. */

	/* The arguments of cursor_start() for its first event. */
	struct stream_position start;
	bool at_event;
	uint64_t first_event, event_count;

	/* The text of a PIECE_TEXT; otherwise NULL, or the steps at which to resume. */
	GBytes *bytes;
};

/* The header or the first event of a piece, decoded. */
struct layout_reader {
	struct visited_header header;
	struct stream_cursor cursor;
};

struct layout {
	const struct trace_set *trace_set;
	const struct packet *packet;
	GPtrArray *packets; /* that one packet, for cursors */
	GArray *pieces;
	GBytes *unpacked; /* NULL unless the packet is compressed or encrypted */

	/* The pieces that start within one large event share its reader, which is counted. */
	pthread_mutex_t lock;
	struct layout_reader *shared;
	struct layout_piece shared_piece;
};

/* Fills `layout->pieces`. The index is that of the packet alone. */
bool layout_plan(struct layout *layout, struct event_index *index, GError **error);

/* Decodes the header or the first event of a piece into a zeroed reader. */
bool layout_reader_open(struct layout_reader *reader, const struct layout *layout,
			const struct layout_piece *piece, GError **error);
void layout_reader_clear(struct layout_reader *reader);
/* Writes the rows of what the reader holds. Returns false if the visitor paused or met a fault. */
bool layout_reader_put(const struct layout_reader *reader, enum layout_piece_kind kind,
		       uint64_t event_number, struct layout_rows *rows);

/* Appends `size` bytes from an offset in the packet, after it has been unpacked. */
bool layout_read_bytes(const struct layout *layout, uint64_t offset, size_t size,
		       struct buffer *out, GError **error);
