/*
 * A file of events: which events, in which format, and where in the file each chunk's text lies.
 *
 * A view is either printed, from start to end and with no size, or measured. A measured view is a
 * row of pieces that render on their own, on any thread.
 */
#pragma once

#include "core/query/selection.h"
#include "fs/session/session.h"

struct subject {
	const struct format *format;
	struct selection *selection;
	uint32_t name;		  /* or NO_INDEX */
	struct stream_file *file; /* or NULL */
	struct packet *packet;	  /* or NULL */
};

struct piece {
	nanos previous; /* what its first delta is taken from */
	uint64_t end;	/* its offset in the file, and its size */
	uint32_t number;
	enum {
		PIECE_HEADING,
		PIECE_CHUNK,
		PIECE_TAIL,
		PIECE_KIND_COUNT
	} kind;
};

struct view {
	struct session *session;
	struct subject subject;
	struct sheet sheet;
	struct filter *filter;
	/* For packets that the session's index does not cover on their own. */
	struct index *own_index;

	GArray *pieces;
	size_t next_chunk;
	nanos previous;
};

typedef bool byte_sink(const void *data, size_t size, GError **error);

/* Whether the scan has sized the file already. It never waits. */
bool view_tracked_size(const struct session *session, const struct subject *subject,
		       uint64_t *size);

struct view *view_new(struct session *session, const struct subject *subject);
void view_free(struct view *view);

bool view_print(struct view *view, byte_sink *sink, GError **error);
/* Once it is printed: the first damage that cost it events, to be freed; or NULL. */
char *view_damage(const struct view *view);

/* Again after each refresh of the catalog, and before anything is rendered. It only adds pieces. */
bool view_measure(struct view *view, GError **error);
/* The piece that holds a byte of the file. */
size_t view_piece_at(const struct view *view, uint64_t offset);
bool view_render(const struct view *view, size_t piece, struct buffer *out, GError **error);

static inline uint64_t view_piece_start(const struct view *view, size_t piece)
{
	return piece ? g_array_index(view->pieces, struct piece, piece - 1).end : 0;
}

static inline uint64_t view_piece_size(const struct view *view, size_t piece)
{
	return view_piece_start(view, piece + 1) - view_piece_start(view, piece);
}

static inline uint64_t view_size(const struct view *view)
{
	return view_piece_start(view, view->pieces->len);
}

/* view_cache.c: the pieces of a view that took long to measure are kept between mounts. */
bool view_recall(struct view *view);
void view_remember(const struct view *view);
