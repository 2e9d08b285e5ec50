/*
 * What deserves a look in a trace, and its two forms: `overview.txt` and `report.html`. Every text
 * here is plain, with no control character, and is owned by the finding that holds it.
 */
#pragma once

#include "core/util/buffer.h"

#define MAX_OVERVIEW_LINES 60

#define MAX_FINDING_ROWS 10
#define MAX_FINDING_PICTURES 2

struct finding {
	struct buffer sentence;
	bool is_warning; /* the other figures may be wrong because of it */
	GPtrArray *rows; /* of NULL-terminated cells: the headings, then figures before a name */
	const char *commands;		      /* whole lines, which it does not own; may be NULL */
	char *path;			      /* that shows more; may be NULL */
	char *pictures[MAX_FINDING_PICTURES]; /* the paths of those for the report, or NULL */
	struct buffer figures;		      /* those pictures, as HTML */
};

/* Returns an empty list. Its first finding will say what was traced. */
GPtrArray *findings_new(void);
struct finding *findings_add(GPtrArray *findings, const char *sentence, const char *path);
/* Adds the headings or a row, from cells with tabs between them. */
void finding_add_row(struct finding *finding, const char *cells);
void finding_add_figure(struct finding *finding, GBytes *svg);

/* Shows fewer rows of each table, and at last fewer findings, until they fit on one screen. */
void findings_put_text(struct buffer *out, const GPtrArray *findings);
/* Writes a page that loads nothing and has no script. */
void findings_put_html(struct buffer *out, const GPtrArray *findings, const char *title);
