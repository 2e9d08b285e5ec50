/*
 * Reads the command line of babeltrace2. What the other commands can ask for too goes into a struct
 * options, and the rest into a struct convert_options. The strings of both belong to argv or to
 * the arena of the options.
 */
#pragma once

#include "fs/cli/convert_time.h"
#include "fs/session/options.h"

enum convert_output {
	OUTPUT_TEXT,
	OUTPUT_CTF,
	OUTPUT_DUMMY,
	OUTPUT_METADATA,
};

struct convert_options {
	struct options *common;
	enum convert_output output;
	const char *output_path; /* With NULL, the result goes to standard output. */
	struct convert_bound begin, end;
	bool is_utc;
	enum {
		COLOR_AUTO,
		COLOR_NEVER,
		COLOR_ALWAYS
	} color;
};

/*
 * Fills in a zeroed `convert` whose `common` has its defaults. After --help or --version, the
 * command of `common` says so and nothing else is set.
 */
bool convert_options_parse(struct convert_options *convert, int argc, char **argv, GError **error);
/* Prints a line for each flag to standard output. */
void convert_options_print_help(void);
