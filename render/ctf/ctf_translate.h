/* Translates the compiled fields of a source into trees of exported fields. */
#pragma once

#include "render/ctf/ctf_field.h"

/* Translates the root of a scope. Returns NULL if `root` is NULL. */
struct ctf_field *ctf_field_translate(struct ctf_translation translation, const struct node *root);
