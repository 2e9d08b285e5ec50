/*
 * The commands that need no mount. They walk the same tree.
 */
#pragma once

#include "fs/cli/options.h"

enum exit_status run_cat(const struct options *options);
enum exit_status run_ls(const struct options *options);
enum exit_status run_check(const struct options *options);
