/*
 * `ctffs convert` takes the command line of babeltrace2 and prints what babeltrace2 would. So does
 * ctffs when it is run through a link of that name. Only the main thread calls these functions.
 */
#pragma once

#include "fs/session/message.h"

/* Returns whether the arguments of main() ask for this command. */
bool convert_is_wanted(char **argv);
/* Like babeltrace2, this returns 1 for wrong usage too. */
enum exit_status convert_main(int argc, char **argv);
