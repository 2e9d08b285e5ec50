/*
 * The format of `folded.txt`, which flame graph tools read. A line is `comm;outer;inner self_ns`.
 * The file's `context` is the struct call_tree. The format is a constant, which any thread may use.
 */
#pragma once

#include "render/events/format.h"

extern const struct format folded_stacks_format;
