/* Where symbols are sought, and how they are shown. */
#pragma once

#include <stdbool.h>

/* Each path is absolute or NULL, and must outlive the symbols. */
struct symbol_options {
	const char *sysroot;	  /* stands for the root of the traced machine */
	const char *debug_dir;	  /* of separate debug files; NULL means /usr/lib/debug */
	const char *symbols_path; /* an ELF file, or the output of nm */
	bool uses_debuginfod;	  /* The servers in $DEBUGINFOD_URLS may be asked. */
	bool shows_full_paths;	  /* Binaries and source files keep their directories. */
	bool allows_missing_dirs; /* The two directories need not exist, as for babeltrace2. */
};
