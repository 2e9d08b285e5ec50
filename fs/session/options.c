#include "fs/session/options.h"

#include <stdlib.h>

char *options_locate_input(const char *input)
{
	bool is_directory = g_file_test(input, G_FILE_TEST_IS_DIR);

	if (!*input || !strcmp(input, "-") ||
	    (strstr(input, "://") && !g_file_test(input, G_FILE_TEST_EXISTS)))
		return g_strdup(input);

	/* A file that is a symbolic link belongs to the trace in which the link lies. */
	g_autofree char *directory = is_directory ? g_strdup(input) : g_path_get_dirname(input);
	g_autofree char *name = is_directory ? NULL : g_path_get_basename(input);
	g_autofree char *real = realpath(directory, NULL);

	return real ? g_build_filename(real, name, NULL) : g_canonicalize_filename(input, NULL);
}
