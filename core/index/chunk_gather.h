/*
 * Reads a chunk of many streams. A cursor for each would take too much memory, and would miss the
 * processor's cache on every event. Instead, one cursor copies the events of each stream in turn
 * into a buffer, along with the decoded header of their packet. The events are then sorted, and
 * decoded again from the buffer. Both passes know what they will read next, so they prefetch it.
 */
#pragma once

#include "core/index/chunk_merge.h"

/* Gathers a chunk of many streams, and merges any other. */
void chunk_read_shares(struct chunk_request *request);
