/*
 * Writes floating-point numbers as text. Each writer needs NUMBER_ROOM at `at`, and returns the end
 * of what it wrote. Nothing here has state.
 */
#pragma once

#include "core/util/number_format.h"

/* Writes what printf's %g writes. */
char *put_float(char *at, double value);
/* Writes the fewest digits that read back as the same value, or NaN, Infinity or -Infinity. */
char *put_shortest_float(char *at, double value, bool is_single);
