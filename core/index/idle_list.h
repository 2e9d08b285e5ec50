/*
 * A list of working objects that no thread is using, so that their buffers can be used again. There
 * are never more objects than threads have used at once. The list owns the idle ones. Its lock
 * guards it, and no other lock is taken under that one.
 */
#pragma once

#include "core/util/base.h"

struct idle_list {
	pthread_mutex_t lock;
	GSList *objects;
	GDestroyNotify free_object;
};

void idle_list_init(struct idle_list *list);
void idle_list_clear(struct idle_list *list);

/* Returns an idle object, or else a new one of `size` zero bytes. */
void *idle_list_take(struct idle_list *list, size_t size);
/* Hands an object to the list. All objects of a list must have the same `free_object`. */
void idle_list_put(struct idle_list *list, void *object, GDestroyNotify free_object);
