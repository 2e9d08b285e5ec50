/*
 * Works out the labels of exported integers, and whether the labels of an enumeration can serve as
 * the tag of a variant. Results live in the arena that is given.
 */
#pragma once

#include "render/ctf/ctf_field.h"

/* "false" for 0 and "true" for 1. */
extern const struct labels ctf_labels_of_boolean;

/*
 * Trace Compass reads the digits of a bound as a Java long, and refuses a negative bound of an
 * unsigned integer. So it can parse no spelling of any other value.
 */
static inline bool ctf_labels_is_portable(int128 value)
{
	return value >= -INT64_MAX && value <= INT64_MAX;
}

/* Cuts a range to the values that an integer may label. Returns false if none is left. */
bool ctf_labels_clip(const struct ctf_field *integer, struct range *range);

/*
 * Gives an exported integer the labels of its source, if any apply. They are cut to the portable
 * values, unless the encoder has met another.
 */
void ctf_labels_translate(const struct ctf_translation *translation, struct ctf_field *integer);

/* Returns labels that name each option of an exported variant by its number. */
const struct labels *ctf_labels_of_options(struct arena *arena, const struct ctf_field *variant);

/*
 * In CTF 1.8, a tag selects the option that has the name of its label. If the labels of `tag` make
 * the same choices as the source's variant does, this returns the label for each of its options, or
 * NULL for an option that nothing selects. Otherwise it returns NULL.
 */
const char **ctf_labels_match_options(struct arena *arena, const struct ctf_field *tag,
				      const struct node *variant);
