/*
 * The field classes of CTF 2 (ctf2_classes.c), for its fragments (ctf2.c).
 */
#pragma once

#include "tsdl/ctf2/json_reader.h"

/* NULL if it is absent, or after an error. */
const struct field_class *ctf2_read_class(struct json at);
/* Checks `attributes` and `extensions`, which most objects may have. False after an error. */
bool ctf2_check_extras(const struct json *object);
