/*
 * Refreshes a session when the tracer writes.
 */
#pragma once

#include "fs/session/session.h"

/* Before the session is loaded, so that it learns of every directory. */
struct follower *follower_new(struct session *session);
bool follower_start(struct follower *follower, GError **error);
void follower_free(struct follower *follower);
