/*
 * This module works out the labels of exported integers, and whether the labels of an enumeration
 * can serve as the tag of a variant. Results live in the arena that is given.
 */
#pragma once

#include "render/ctf/ctf_field.h"

/* These are the labels "false" for 0 and "true" for 1. */
extern const struct labels ctf_labels_of_boolean;

/* Cuts a range to the values that an integer can hold. Returns false if none is left. */
bool ctf_labels_clip(const struct ctf_field *integer, struct range *range);

/* Returns the labels for an exported integer, from those of its source, or NULL if it has none. */
const struct labels *ctf_labels_of_integer(struct arena *arena, const struct ctf_field *integer);

/* Returns labels that name each option of an exported variant by its number. */
const struct labels *ctf_labels_of_options(struct arena *arena, const struct ctf_field *variant);

/*
 * In CTF 1.8, a tag selects the option that has the name of its label. If the labels of `tag` make
 * the same choices as the source's variant does, this returns the label for each of its options, or
 * NULL for an option that nothing selects. Otherwise it returns NULL.
 */
const char **ctf_labels_match_options(struct arena *arena, const struct ctf_field *tag,
				      const struct node *variant);
