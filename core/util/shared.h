/*
 * A count of references, as the first member of an object that several threads own. GLib's counts
 * would do, but ThreadSanitizer cannot see them.
 */
#pragma once

#include <stdatomic.h>

#include "core/util/base.h"

struct shared {
	atomic_uint_fast64_t references;
	void (*free)(void *object);
};

/* Starts with one reference. */
static inline void shared_init(struct shared *shared, void (*free_object)(void *object))
{
	atomic_init(&shared->references, 1);
	shared->free = free_object;
}

/* Returns `object`. */
static inline void *shared_ref(void *object)
{
	((struct shared *)object)->references++;
	return object;
}

/* `object` may be NULL. */
static inline void shared_unref(void *object)
{
	struct shared *shared = object;

	if (shared && !--shared->references)
		shared->free(object);
}
