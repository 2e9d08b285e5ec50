/*
 * The commands of ctffs. Each is one constant row, from which --help is written too.
 */
#pragma once

#include "fs/session/options.h"

struct command_row {
	const char *name; /* Mounting has no name, since it is the default command. */
	const char *usage, *help;
	/* Of the arguments after TRACE. `missing` is the message for too few of them. */
	unsigned min_operands, max_operands;
	const char *missing;
	enum exit_status (*run)(const struct options *options);
};

const struct command_row *command_table_row(enum command command);
/* Returns the command of this name, or COMMAND_MOUNT if there is none. `name` may be NULL. */
enum command command_table_find(const char *name);
