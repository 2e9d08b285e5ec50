/*
 * Fetches a debug file from the servers in $DEBUGINFOD_URLS. This is the only code that contacts
 * them, and it runs only with `-o debuginfod`. The client library is loaded at that time, so ctffs
 * does not depend on it. The library keeps its own cache, and has its own timeouts.
 */
#pragma once

#include "core/util/base.h"

/* Fails if no server is named, or if the client library is not installed. */
bool debuginfod_check(GError **error);
/* Returns the path of the fetched file, which the caller frees, or NULL. Call the check first. */
char *debuginfod_fetch(const char *build_id);
