#include "fs/cli/command_table.h"

#include <stdio.h>

#include "fs/cli/commands.h"
#include "fs/cli/copy.h"
#include "fs/cli/option_table.h"
#include "fs/fuse/mount.h"

#define USAGE_COLUMN 32

static enum exit_status print_help(const struct options *options);

static enum exit_status print_version(G_GNUC_UNUSED const struct options *options)
{
	puts("ctffs " PACKAGE_VERSION);
	return fflush(stdout) ? STATUS_FAULT : STATUS_DONE;
}

static const struct command_row commands[] = {
	[COMMAND_MOUNT] = {NULL, "TRACE MOUNTPOINT [-f]", "mount read-only (-f: in the foreground)",
			   1, 1,
			   "MOUNTPOINT is missing; `ctffs cat TRACE` prints events with no mount",
			   mount_run},
	[COMMAND_CAT] = {"cat", "cat TRACE [PATH...]", "print files (default: events/all.txt)", 0,
			 UINT_MAX, NULL, cat_run},
	[COMMAND_LS] = {"ls", "ls TRACE [PATH]", "list a directory", 0, 1, NULL, ls_run},
	[COMMAND_CHECK] = {"check", "check TRACE", "judge a trace by the specification", 0, 0, NULL,
			   check_run},
	[COMMAND_COPY] = {"cp", "cp TRACE PATH DEST",
			  "copy a file or directory, such as events/ctf", 2, 2,
			  "cp needs a PATH in the tree and a DEST", copy_run},
	[COMMAND_DIFF] = {"diff", "diff A B [PATH [--fail-if TEST]]",
			  "compare the tables of two traces", 1, 2, "diff needs two traces",
			  diff_run},
	/* main() hands this command its arguments, since they are babeltrace2's. */
	[COMMAND_CONVERT] = {NULL, "convert [FLAG...] INPUT...",
			     "act as babeltrace2; see convert --help"},
	[COMMAND_HELP] = {NULL, "--help", "print this text", .run = print_help},
	[COMMAND_VERSION] = {NULL, "--version", "print the version", .run = print_version},
};

static enum exit_status print_help(G_GNUC_UNUSED const struct options *options)
{
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
		printf("%s ctffs %-*s %s\n", i ? "      " : "Usage:", USAGE_COLUMN,
		       commands[i].usage, commands[i].help);
	fputs("\n"
	      "ctffs shows Common Trace Format traces as plain files. For example:\n"
	      "  ctffs ~/lttng-traces/session mnt; cat mnt/README; fusermount3 -u mnt\n"
	      "TRACE is a directory, which is searched for `metadata` files; a file of a trace;\n"
	      "an archive; - for a tar on standard input; or net://HOST/host/NAME/SESSION for\n"
	      "LTTng live. A mount takes several, and merges them.\n"
	      "\n"
	      "Options follow -o and are separated by commas. A mount hands any other to FUSE.\n",
	      stdout);
	option_table_print_help();
	fputs("\n"
	      "The exit status is 0 for success, 1 if the trace or a path is at fault, 2 for "
	      "wrong\n"
	      "usage, and 3 if a TEST holds, such as 'p99>+20%' (a change) or 'p99>50ms' (in B).\n"
	      "`ctffs cat TRACE overview.txt` is the place to start; see also ctffs(1).\n",
	      stdout);
	return fflush(stdout) ? STATUS_FAULT : STATUS_DONE;
}

const struct command_row *command_table_row(enum command command)
{
	return &commands[command];
}

enum command command_table_find(const char *name)
{
	for (size_t i = 0; name && i < G_N_ELEMENTS(commands); i++)
		if (!g_strcmp0(name, commands[i].name))
			return i;
	return COMMAND_MOUNT;
}
