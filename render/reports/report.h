/*
 * A report is a small file about a selection that is written whole, such as a picture.
 */
#pragma once

#include "core/query/selection.h"
#include "render/value/text_style.h"

struct report_query {
	struct selection *selection;
	struct record_source *source; /* of that selection; not prepared yet */
	struct record_field *field;   /* bound to the source, if the report is about a field */
	const char *title;
	nanos origin; /* the time of the tree's first event, from which a time axis counts */
	struct text_style style;
	struct symbols *symbols;
};

typedef bool report_writer(struct buffer *out, const struct report_query *query, GError **error);
