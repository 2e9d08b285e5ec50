/*
 * In every 1.x version, a field's name says what it means to the reader.
 */
#pragma once

#include "tsdl/ctf1/parser.h"

/* Gives the fields of all headers their roles, and each stream class its clock. */
void assign_roles(struct parser *parser);
