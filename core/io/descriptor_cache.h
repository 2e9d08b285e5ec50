/*
 * Keeps files open between reads, but only so many, because real sessions have thousands of files.
 *
 * The limit on descriptors applies to the whole process, so there is one cache for all sources. It
 * raises that limit on its first use, and owns the descriptors. Its one lock guards everything in
 * it, and no other lock is taken under it.
 */
#pragma once

#include "core/util/lru_cache.h"

struct cached_descriptor {
	int descriptor;
	bool stays_open;    /* The cache keeps a pin of its own on it. */
	int64_t deleted_at; /* The monotonic time when it was first seen deleted, or 0. */
	struct lru_entry entry;
};

/* Opens the file that a key stands for. Returns its descriptor, or -1. */
typedef int descriptor_opener(const void *key, GError **error);

/* The descriptor stays open until it is returned. Keys are compared as pointers. */
struct cached_descriptor *descriptor_cache_borrow(const void *key, descriptor_opener *open_file,
						  GError **error);
void descriptor_cache_return(struct cached_descriptor *cached);
/*
 * Says that about so many files will be opened. The kernel pauses a threaded process for some
 * milliseconds each time that it doubles its table of descriptors, so this grows it in one step.
 * Call it before any thread starts, if possible, when it costs no pause at all.
 */
void descriptor_cache_expect(size_t count);
/*
 * Closes the files that have been deleted, so that their room on the disk is freed. A file stays
 * open for a moment after the call that first sees it so, for a reader that is just behind.
 */
void descriptor_cache_close_deleted(void);
/* Closes the descriptor of this key, if there is one. Nobody may have borrowed it. */
void descriptor_cache_forget(const void *key);
