/*
 * Floating-point numbers as text. Each writer takes up to NUMBER_ROOM.
 */
#pragma once

#include "core/util/number_format.h"

/* As printf's %g does. */
char *put_float(char *at, double value);
/* The fewest digits that read back the same; or NaN, Infinity, -Infinity. */
char *put_shortest_float(char *at, double value, bool is_single);
