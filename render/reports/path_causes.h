/*
 * Turns the chains of a selection's critical paths into a few sentences. If the chains are too
 * many, those that differ only in the middle are merged, then those that end in the same thread,
 * and at last those that end in the same way, until one screen holds 90% of the time.
 */
#pragma once

#include "core/analyses/path_summary.h"

/* A page has this many lines for the sentences, and starts them at this column. */
#define CAUSE_LINES 30
#define CAUSE_INDENT 26

struct path_cause {
	char *sentence; /* such as "client waits in read for server, which runs" */
	nanos sum, means[SPEED_COUNT];
	bool is_unknown; /* the trace does not show what the last thread did, or what woke it */
};

struct path_causes {
	struct path_summary summary;
	nanos sum, means[SPEED_COUNT];
	bool contrasts;	    /* the selection is one of spans, and the slow are unlike the typical */
	bool omits_waiters; /* a sentence has only the end of its chains */
	bool lacks_kernel;  /* a piece is of a thread that no kernel's trace shows */
	bool has_earlier_names; /* a selected thread is told of by a name that it later changed */
	/* The greatest difference comes first if it contrasts, and otherwise the greatest sum. */
	GArray *all;
};

/* The caller clears `causes`, even after a failure. */
bool path_causes_compute(struct path_causes *causes, struct analyses *analyses,
			 struct selection *selection, GError **error);
void path_causes_clear(struct path_causes *causes);

/* Appends what narrows the selection's path to its slowest span, unless it has only one. */
void path_causes_put_slowest(struct buffer *out, const struct path_causes *causes,
			     const struct selection *selection);

typedef struct path_causes scoped_path_causes;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(scoped_path_causes, path_causes_clear)
