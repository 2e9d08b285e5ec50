/*
 * Spells the path by which an exported array finds its length, or a variant its tag. All fields
 * around the user and its selector must have their names.
 */
#pragma once

#include "core/util/buffer.h"
#include "render/ctf/ctf_field.h"

/* Returns whether the bare name of the user's selector leads to it. */
bool ctf_path_is_one_name(const struct ctf_field *user);
/* Appends the path to the user's selector. It is relative if it can be, as most tracers' are. */
void ctf_path_put(struct buffer *out, const struct ctf_field *user);
