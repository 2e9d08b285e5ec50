/*
 * The line that shows how far long work has come, if standard error is a terminal. A thread of
 * its own draws it. Whoever starts it owns it.
 */
#pragma once

#include "core/index/event_index.h"

/* Returns NULL if there is nothing to show. */
struct progress *progress_start(const struct event_index *index);
/* Erases the line and frees the progress. */
void progress_stop(struct progress *progress);

typedef struct progress scoped_progress;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(scoped_progress, progress_stop)

/* The state of the same line while an archive is unpacked. It starts zeroed. */
struct unpacking_progress {
	int64_t next_draw; /* as g_get_monotonic_time() counts */
	bool is_drawn;
};

/* The `on_progress` of struct source_options. Its data is a struct unpacking_progress. */
void progress_show_unpacking(uint64_t done, uint64_t total, bool is_finished, void *data);
