/*
 * Writes the rows of `layout`: one for each field of a packet, and one for each gap between fields.
 * Every bit is counted in exactly one row, so remarks, and the later members of a union, count
 * none.
 *
 * The caller owns a `struct layout_rows`, which belongs to one thread.
 */
#pragma once

#include "render/value/field_visitor.h"

#define LAYOUT_TITLES "offset  bits  bytes        field\n"
/* A row shows at most this many of its bytes. */
#define LAYOUT_BYTES_PER_ROW 16

struct layout_rows {
	/* Its `out` receives the rows. While that is NULL, the rows are only counted. */
	struct field_visitor visitor;
	uint64_t position; /* Every bit before this one has been counted. */
	uint64_t weight;   /* about the bytes of the rows so far, even if none is written */
};

void layout_rows_init(struct layout_rows *rows, struct buffer *out, uint64_t position);
void layout_rows_clear(struct layout_rows *rows);

/* Writes a row that counts no bits. It shows `label` as it is, and then `text` with escapes. */
void layout_rows_put_remark(struct layout_rows *rows, const char *label, const char *text);
/* Counts the bits up to `end` as padding. `bytes` starts with the byte at the present position. */
void layout_rows_put_padding(struct layout_rows *rows, uint64_t end, const uint8_t *bytes);
/* Counts the bits up to `end` as unread, in as many rows as it takes to show all their bytes. */
void layout_rows_put_unread(struct layout_rows *rows, uint64_t end, const uint8_t *bytes);

/* These two return what field_visitor_visit_scopes() returns. */
bool layout_rows_put_header(struct layout_rows *rows, const struct visited_header *header);
/* No field that ends after bit `limit` is shown. */
bool layout_rows_put_event(struct layout_rows *rows, const struct decoder *decoder, uint64_t number,
			   uint64_t limit);
