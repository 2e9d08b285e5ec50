/*
 * The source for a live session of LTTng. A thread of its own receives the session from the relay
 * into a spool, and each refresh of the trace set shows the whole packets that have arrived by
 * then, as files that only grow. If the connection is lost, the thread connects again.
 *
 * The source's lock guards what has been received but is not shown yet. No other lock is taken
 * under it. What is shown changes only during a refresh, and so needs no lock.
 */
#pragma once

#include "core/io/live_receiver.h"
#include "core/io/source.h"

extern const struct source_type live_source_type;

/* Returns whether a refresh would show anything new. Any thread may ask. */
bool live_source_has_news(struct source *source);

/* The remaining functions describe what the last refresh has shown. */

/* Returns the array of struct live_watermark, which is valid until the next refresh. */
const GArray *live_source_watermarks(const struct source *source);
/* Returns whether that refresh has added to the problems. */
bool live_source_has_new_losses(const struct source *source);
/* Returns whether a process has ended whose last packets the relay may not have sent. */
bool live_source_may_lack_events(const struct source *source);
/* Returns whether nothing more will arrive, because the session has ended or was given up. */
bool live_source_has_ended(const struct source *source);
