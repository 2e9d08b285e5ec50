/*
 * What deserves a look in a trace, and its two forms: `overview.txt` and `report.html`. Every text
 * here is plain, with no control character, and is owned by the finding that holds it.
 */
#pragma once

#include "core/util/buffer.h"

#define MAX_OVERVIEW_LINES 60

struct finding {
	struct buffer sentence;
	bool is_warning; /* the other figures may be wrong because of it */
	GPtrArray *rows; /* of NULL-terminated cells: the headings, then figures before a name */
	struct buffer commands; /* whole lines */
	char *path;		/* that shows more; may be NULL */
	char *picture;		/* the path of one, for the report; may be NULL */
	GBytes *svg;		/* that picture */
};

/* Returns an empty list. Its first finding will say what was traced. */
GPtrArray *findings_new(void);
struct finding *findings_add(GPtrArray *findings);

/* Shows fewer rows of each table, and at last fewer findings, until they fit on one screen. */
void findings_put_text(struct buffer *out, const GPtrArray *findings);
/* Writes a page that loads nothing and has no script. */
void findings_put_html(struct buffer *out, const GPtrArray *findings, const char *title);
