/*
 * The options that follow -o. Every command takes the same ones, and each is one row of a table,
 * from which --help is written too. The options own the strings that are stored in them.
 */
#pragma once

#include "fs/session/options.h"

/* Applies options that are separated by commas. One that ctffs does not know is kept for FUSE. */
bool option_table_apply(struct options *options, const char *list, GError **error);
/* Prints a line for each option to standard output. */
void option_table_print_help(void);
