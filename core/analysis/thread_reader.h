/*
 * Reads the events of one chunk together with their threads. It is thread-safe.
 */
#pragma once

#include "core/query/record_source.h"

/* Does what record_source_read() does, for a prepared source of events that needs threads. */
bool thread_reader_read(const struct record_source *source, const struct chunk *chunk,
			record_visitor *visit, void *context, GError **error);
