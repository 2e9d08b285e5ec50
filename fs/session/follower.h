/*
 * A follower refreshes a session, on a thread of its own, whenever the tracer has written. Whoever
 * makes it owns it, and frees it before the session. It has no lock of its own.
 */
#pragma once

#include "fs/session/session.h"

/* Call this before the session is loaded, so that the follower learns of every directory. */
struct follower *follower_new(struct session *session);
bool follower_start(struct follower *follower, GError **error);
void follower_free(struct follower *follower);
