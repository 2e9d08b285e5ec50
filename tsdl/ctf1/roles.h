/*
 * In every 1.x version of CTF, the name of a header field says what the field means to the reader.
 * This module turns those names into roles.
 */
#pragma once

#include "tsdl/ctf1/parser.h"

/* Gives the fields of all headers their roles, and each stream class its clock. */
void roles_assign(struct parser *parser);
