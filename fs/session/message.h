/*
 * Messages to the user, and the exit statuses of the program. Any thread may print a message.
 */
#pragma once

#include "core/util/base.h"

enum exit_status {
	STATUS_DONE,
	STATUS_FAULT,
	STATUS_USAGE,
	STATUS_GATE_FAILED
};

/* Writes one line to standard error, with control bytes escaped, and returns STATUS_FAULT. */
enum exit_status message_fail(const char *format, ...) G_GNUC_PRINTF(1, 2);
