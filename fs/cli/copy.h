/*
 * `ctffs cp` copies a file or a directory of the tree to a new place, with no mount. The copy is
 * made in a hidden directory beside its destination, and gets its name only when it is whole. Only
 * the main thread calls these functions.
 */
#pragma once

#include "fs/session/session.h"

enum exit_status copy_run(const struct options *options);

/*
 * Copies a path of the tree that a loaded session has. The destination must not exist. If the trace
 * is so damaged that the copy may lack events, the copy is made and the function then fails. If a
 * signal asks the process to end, the function removes what it has written and then obeys.
 */
bool copy_path(struct session *session, const char *path, const char *destination, GError **error);
