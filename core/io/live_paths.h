/*
 * Makes the paths of a live session's traces and files from the names that the relay sends. No path
 * is given out twice, and none has a component that is empty or made only of dots.
 *
 * The strings live until the set is cleared. Its owner guards it, since it has no lock.
 */
#pragma once

#include "core/util/arena.h"

struct live_paths {
	GHashTable *taken;
	struct arena arena;
};

void live_paths_init(struct live_paths *paths);
void live_paths_clear(struct live_paths *paths);

const char *live_paths_add_directory(struct live_paths *paths, const char *name);
/* `directory` is a result of live_paths_add_directory(). */
const char *live_paths_add_file(struct live_paths *paths, const char *directory, const char *name);
