/*
 * The command line.
 */
#pragma once

#include "render/value/time_format.h"

enum exit_status {
	STATUS_DONE,
	STATUS_FAULT,
	STATUS_USAGE
};

enum command {
	COMMAND_MOUNT,
	COMMAND_CAT,
	COMMAND_LS,
	COMMAND_CHECK,
	COMMAND_HELP,
	COMMAND_VERSION
};

struct options {
	enum command command;
	const char *trace; /* as it was given */
	char **operands;   /* those after TRACE, up to a NULL */

	struct style style;
	unsigned threads;
	char *cache_directory; /* NULL for no cache; it and the next two are absolute */
	char *metadata_path, *key_path;
	bool is_foreground, is_lazy, follows, allows_nonempty;
	GPtrArray *fuse_options;
};

/* An error is one of usage. Clear the options either way. */
bool options_parse(struct options *options, int argc, char **argv, GError **error);
void options_clear(struct options *options);

/* Writes one line to standard error, with control bytes escaped. Returns STATUS_FAULT. */
enum exit_status complain(const char *format, ...) G_GNUC_PRINTF(1, 2);
