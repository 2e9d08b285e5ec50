/*
 * The life of a mount: detach, read the trace, mount, serve, and leave nothing behind.
 */
#pragma once

#include "fs/cli/options.h"

enum exit_status run_mount(const struct options *options);
