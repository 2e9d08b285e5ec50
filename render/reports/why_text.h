/*
 * Writes `why.txt`: where the time of a selection of spans or of threads went, on one screen.
 */
#pragma once

#include "core/analyses/analyses.h"
#include "core/query/selection.h"

/* `path` is the selection's directory, from the root of the tree. */
bool why_text_put(struct buffer *out, struct analyses *analyses, struct selection *selection,
		  const char *path, GError **error);
