/*
 * `ctffs diff A B [PATH]` compares the tables of two traces. It opens a session for each, and
 * returns the exit status of the program.
 */
#pragma once

#include "fs/session/options.h"

enum exit_status diff_run(const struct options *options);
