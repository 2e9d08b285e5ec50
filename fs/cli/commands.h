/*
 * The commands that read a trace with no mount. Each is in the file of its name, opens a session of
 * its own, and returns the exit status of the program.
 */
#pragma once

#include "fs/session/options.h"

enum exit_status cat_run(const struct options *options);
enum exit_status ls_run(const struct options *options);
enum exit_status check_run(const struct options *options);
enum exit_status diff_run(const struct options *options);
