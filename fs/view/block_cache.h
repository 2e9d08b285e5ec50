/*
 * The pieces of views that have been rendered, or are being rendered ahead of a reader. They take
 * a bounded amount of memory, however many files are open. Thread-safe.
 */
#pragma once

#include "fs/view/event_file.h"

/* Where a reader is going. A zeroed one is at the start. */
struct course {
	size_t piece;
	int streak; /* pieces entered in a row; negative if backwards */
};

struct rendering {
	struct job job;
	const struct view *view;
	size_t piece, size;
	struct buffer bytes;
	GError *error;

	unsigned users;
	bool is_ahead;
	GList link;
};

struct piece_cache *piece_cache_new(struct pool *pool);
void piece_cache_free(struct piece_cache *cache);
/* When a reader is done: what was rendered ahead for it makes way for other readers. */
void piece_cache_leave(struct piece_cache *cache, const struct view *view);
/* Before a view is freed. */
void piece_cache_forget(struct piece_cache *cache, const struct view *view);

/* Waits for a piece, and starts on those that the reader will want next. */
struct rendering *piece_cache_take(struct piece_cache *cache, const struct view *view, size_t piece,
				   struct course *course);
void piece_cache_return(struct piece_cache *cache, struct rendering *rendering);
