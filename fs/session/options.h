/*
 * What the user asked for on the command line. fs/cli fills it in before any thread starts, and it
 * never changes afterwards, so it needs no lock. Its strings belong to its arena or to argv.
 */
#pragma once

#include "core/symbols/symbols.h"
#include "core/util/arena.h"
#include "fs/session/message.h"
#include "render/value/time_format.h"

enum command {
	COMMAND_MOUNT,
	COMMAND_CAT,
	COMMAND_LS,
	COMMAND_CHECK,
	COMMAND_COPY,
	COMMAND_DIFF,
	COMMAND_CONVERT,
	COMMAND_HELP,
	COMMAND_VERSION
};

struct options {
	enum command command;
	const char *trace; /* TRACE as the user wrote it */
	char **operands;   /* the arguments after TRACE, up to a NULL */

	/* The session adds TRACE itself, the metadata, the key and `follow` to a copy of these. */
	struct trace_set_options inputs;
	struct text_style style;
	struct symbol_options symbols;
	unsigned threads;
	/* These paths are absolute. Each is NULL if there is no such file or directory. */
	char *cache_directory, *metadata_path, *key_path;
	bool is_foreground, is_lazy, follows, allows_nonempty, syncs;
	GPtrArray *gates; /* the TEST of each --fail-if */
	GPtrArray *fuse_options;

	/* What `inputs.more_paths` and `inputs.shifts` point to. */
	GArray *more_paths, *shifts;
	struct arena arena;
};

/*
 * Returns where an input is, as a string that the caller frees. A URL and "-" stay as they are. A
 * path becomes absolute, since a mount leaves its working directory.
 */
char *options_locate_input(const char *input);
