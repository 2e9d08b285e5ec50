/*
 * The Trace Event Format, which Perfetto, Chromium and speedscope read. doc/perfetto.md says what
 * becomes of events and of each kind of span.
 *
 * Its records are those of timeline_table.h, and the file's `context` is the session's analyses.
 * Its `item` is 1 for a selection of events, which has the spans of every kind.
 * The format has a footer, so its files cannot grow.
 */
#pragma once

#include "render/events/format.h"

extern const struct format perfetto_format;
