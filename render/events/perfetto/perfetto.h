/*
 * The Trace Event Format, which Perfetto, Chromium and speedscope read. doc/perfetto.md says what
 * becomes of events and of each kind of span.
 *
 * The format is a constant, which any thread may use. It has a footer, so its files cannot grow.
 */
#pragma once

#include "core/query/selection.h"
#include "render/events/format.h"

/* This is the `context` of a file in this format. It names the selection that the file shows. */
struct perfetto_context {
	struct selections *selections;
	struct selection *selection;
};

extern const struct format perfetto_format;
