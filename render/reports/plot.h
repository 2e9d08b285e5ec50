/*
 * The pictures of the distribution of a field's numbers: a histogram, and a heat map against time.
 * The tooltip of a bar or a cell is the path of the records in it. plot.c has what the two share.
 *
 * The caller owns the buffer and the source. The module has no state and no lock.
 */
#pragma once

#include "core/query/selection.h"

struct plot_query {
	struct record_field *field; /* `field` is bound to the source, which is not prepared yet. */
	const char *title;
	nanos origin; /* The time axis counts from this time, that of the tree's first event. */
};

bool plot_put_histogram(struct buffer *out, struct record_source *source, struct plot_query query,
			GError **error);
bool plot_put_heat_map(struct buffer *out, struct record_source *source, struct plot_query query,
		       GError **error);
/* Draws the sum of the field, in bytes, over the spans that are open at each time. */
bool plot_put_in_use(struct buffer *out, struct selection *selection, struct plot_query query,
		     GError **error);
