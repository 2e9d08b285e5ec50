/*
 * The line that shows how far a scan has come, if standard error is a terminal and it takes long.
 */
#pragma once

#include "core/index/event_index.h"

/* NULL if there is nothing to show. */
struct progress *progress_start(const struct index *index);
/* Wipes the line. */
void progress_stop(struct progress *progress);

typedef struct progress scoped_progress;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(scoped_progress, progress_stop)
