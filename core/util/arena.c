#include "core/util/arena.h"

#define FIRST_BLOCK_BYTES 512
#define BLOCK_BYTES (64 * KIB)
#define ALIGNMENT 16

static void *add_block(struct arena *arena, size_t size)
{
	arena->blocks = g_slist_prepend(arena->blocks, g_malloc0(size));
	return arena->blocks->data;
}

void *arena_alloc(struct arena *arena, size_t size)
{
	size = (MAX(size, 1) + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
	if (size > BLOCK_BYTES / 4)
		return add_block(arena, size);
	if (size > arena->left) {
		arena->block_bytes =
			CLAMP(2 * arena->block_bytes, MAX(size, FIRST_BLOCK_BYTES), BLOCK_BYTES);
		arena->next = add_block(arena, arena->block_bytes);
		arena->left = arena->block_bytes;
	}
	arena->next += size;
	arena->left -= size;
	return arena->next - size;
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
	void *copy = arena_alloc(arena, size);

	return size ? memcpy(copy, data, size) : copy;
}

char *arena_strndup(struct arena *arena, const char *text, size_t length)
{
	return memcpy(arena_alloc(arena, length + 1), text, length);
}

char *arena_strdup(struct arena *arena, const char *text)
{
	return text ? arena_strndup(arena, text, strlen(text)) : NULL;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	return arena_strdup(arena, text);
}

void arena_clear(struct arena *arena)
{
	g_slist_free_full(arena->blocks, g_free);
	*arena = (struct arena){0};
}
