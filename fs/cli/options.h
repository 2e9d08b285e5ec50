/*
 * Reads the command line into a struct options, which the caller owns.
 */
#pragma once

#include "fs/session/options.h"

/* Sets the defaults. options_clear() frees what this and the parsing allocate. */
void options_init(struct options *options);
void options_clear(struct options *options);

/* An error is one of usage. */
bool options_parse(struct options *options, int argc, char **argv, GError **error);
