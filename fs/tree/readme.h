/*
 * The README at the root of the tree. Its commands use names, fields and times from the trace.
 */
#pragma once

#include "core/query/event_counts.h"
#include "fs/session/session.h"

bool put_readme(struct buffer *out, const struct session *session, const struct census *census,
		GError **error);
