/*
 * The formats of event files. A format turns one decoded event into bytes; a sheet is what it
 * knows of the whole file, and a page what it keeps while it renders one chunk.
 */
#pragma once

#include "core/index/chunk_reader.h"
#include "render/value/time_format.h"

struct sheet {
	const struct format *format;
	struct style style;
	struct index *index;
	uint32_t name;	  /* of a class's file, else NO_INDEX */
	nanos first_time; /* of the whole tree */

	/* Set by the format. A file is its heading, its events, and the parts of its tail. */
	struct buffer heading;
	size_t tail_parts;
	void *own;
};

struct page {
	struct buffer *out;
	const struct sheet *sheet;
	struct style style;
	uint64_t event_number;
	struct second second;
	struct buffer scratch, cell;

	/* What the next delta is taken from. */
	nanos previous;
	/* If that is unknown at first, the first delta is left out, and its place noted. */
	bool defers_delta;
	size_t gap;
	nanos first_stamp;
};

struct format {
	const char *suffix;
	/* Before any event, and again after each refresh of the catalog. May be NULL. */
	bool (*prepare)(struct sheet *sheet, GError **error);
	event_visitor *put_event; /* its context is a page */
	bool (*put_tail)(const struct sheet *sheet, size_t part, struct buffer *out,
			 GError **error);
	void (*free_own)(void *own);
};

extern const struct format text_format, json_format, csv_format, tsv_format, layout_format;

/* Those that an event file answers to; the first is listed. */
#define EVENT_FORMAT_COUNT 4
extern const struct format *const event_formats[EVENT_FORMAT_COUNT];

void sheet_clear(struct sheet *sheet);

/* Where two chunks are joined. */
struct seam {
	size_t gap;	   /* the place of the first delta; 0 if there is none */
	nanos first, last; /* the stamps of the first and last lines that have one */
};

/* Appends a chunk's events. With a `seam`, the first delta is left out and `previous` unused. */
bool render_chunk(const struct sheet *sheet, const struct chunk *chunk, const struct filter *filter,
		  nanos previous, struct seam *seam, struct buffer *out, GError **error);
