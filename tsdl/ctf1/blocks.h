/*
 * Adds the top-level blocks of TSDL to the schema: trace, env, clock, stream and event. It also
 * holds the entry point of the front end.
 */
#pragma once

#include "tsdl/ctf1/parser.h"

/* Adds the innermost frame to the schema as a block of this kind, and closes the frame. */
bool block_close(struct parser *parser, const char *keyword);
/* Adds each event block that the parser has kept to its stream class. */
void block_place_events(struct parser *parser);
