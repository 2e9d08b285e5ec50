/*
 * The command that mounts a trace. It forks, reads the trace, mounts it, serves requests until it
 * is unmounted, and leaves nothing behind.
 */
#pragma once

#include "fs/session/options.h"

enum exit_status mount_run(const struct options *options);
