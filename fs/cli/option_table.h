/*
 * The options that follow -o. Every command takes the same ones, and each is one row of a table,
 * from which --help is written too. The options own the strings that are stored in them.
 */
#pragma once

#include "fs/session/options.h"

#define MAX_THREADS 1024

/* Applies options that are separated by commas. One that ctffs does not know is kept for FUSE. */
bool option_table_apply(struct options *options, const char *list, GError **error);
/* Prints a line for each option to standard output. */
void option_table_print_help(void);

/* Adds an input after TRACE: a directory, a file, an archive, a URL, or "-" for standard input. */
void options_add_input(struct options *options, const char *input);
/* Shifts the clocks of the traces whose names match `glob`, or of all traces if that is NULL. */
void options_add_clock_shift(struct options *options, const char *glob, nanos duration);
