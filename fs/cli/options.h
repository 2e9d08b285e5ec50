/*
 * Reads the command line into a struct options, which the caller owns.
 */
#pragma once

#include "fs/session/options.h"

#define MAX_THREADS 1024

/* Sets the defaults. options_clear() frees what this and the parsing allocate. */
void options_init(struct options *options);
void options_clear(struct options *options);

/* An error is one of usage. */
bool options_parse(struct options *options, int argc, char **argv, GError **error);
/* Returns a copy that the options own. A mount leaves the working directory, so it needs this. */
char *options_absolute_path(struct options *options, const char *path);
/* Adds an input after TRACE: a directory, a file, an archive, a URL, or "-" for standard input. */
void options_add_input(struct options *options, const char *input);
/* Shifts the clocks of the traces whose names match `glob`, or of all traces if that is NULL. */
void options_add_clock_shift(struct options *options, const char *glob, nanos duration);
