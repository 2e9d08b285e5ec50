#include "core/symbols/debuginfod.h"

#include <unistd.h>

#include "core/util/shared_library.h"

/* As in debuginfod_find_debuginfo(3), so that building needs no header. */
struct debuginfod_client *debuginfod_begin(void);
int debuginfod_find_debuginfo(struct debuginfod_client *client, const char *build_id, int size,
			      char **path);
void debuginfod_end(struct debuginfod_client *client);

#define LIBDEBUGINFOD_FUNCTIONS(F) \
	F(debuginfod_begin) F(debuginfod_find_debuginfo) F(debuginfod_end)
SHARED_LIBRARY_DECLARE(libdebuginfod, LIBDEBUGINFOD_FUNCTIONS);
SHARED_LIBRARY_DEFINE(libdebuginfod, "libdebuginfod.so.1", LIBDEBUGINFOD_FUNCTIONS);

bool debuginfod_check(GError **error)
{
	const char *servers = g_getenv("DEBUGINFOD_URLS");

	if (!servers || !*servers)
		return error_invalid(
			error, "-o debuginfod needs the addresses of servers in $DEBUGINFOD_URLS");
	return shared_library_load(&libdebuginfod.library, error);
}

char *debuginfod_fetch(const char *build_id)
{
	struct debuginfod_client *client = libdebuginfod.debuginfod_begin();
	char *path = NULL;

	if (!client)
		return NULL;

	/* A size of 0 says that the build ID is in hexadecimal. */
	int descriptor = libdebuginfod.debuginfod_find_debuginfo(client, build_id, 0, &path);

	libdebuginfod.debuginfod_end(client);
	if (descriptor < 0)
		return NULL;
	close(descriptor);
	return path;
}
