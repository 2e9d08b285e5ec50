/*
 * Reads the field classes of CTF 2 for fragments.c. The schema owns all results.
 */
#pragma once

#include "tsdl/ctf2/json_reader.h"

/* Returns the class, or NULL if it is absent or there was an error. */
const struct field_class *ctf2_read_class(struct json at);
/* Checks the `attributes` and `extensions` that most objects may have. Returns false on error. */
bool ctf2_check_extras(const struct json *object);
