/*
 * An arena allocates many small objects and frees them all at once. It owns all that it returns,
 * until arena_clear(). A zeroed arena is empty. It has no lock, so its owner must guard it.
 */
#pragma once

#include "core/util/base.h"

struct arena {
	GSList *blocks;
	char *next;
	size_t left, block_bytes;
};

/* Returns memory that is zeroed and aligned for any type. */
void *arena_alloc(struct arena *arena, size_t size) G_GNUC_MALLOC __attribute__((returns_nonnull));
void *arena_copy(struct arena *arena, const void *data, size_t size);
char *arena_strndup(struct arena *arena, const char *text, size_t length);
/* Returns NULL if `text` is NULL. */
char *arena_strdup(struct arena *arena, const char *text);
char *arena_printf(struct arena *arena, const char *format, ...) G_GNUC_PRINTF(2, 3);
void arena_clear(struct arena *arena);

#define arena_new(arena, type, count) ((type *)arena_alloc(arena, sizeof(type) * (count)))
