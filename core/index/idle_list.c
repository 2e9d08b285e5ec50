#include "core/index/idle_list.h"

void idle_list_init(struct idle_list *list)
{
	*list = (struct idle_list){0};
	pthread_mutex_init(&list->lock, NULL);
}

void idle_list_clear(struct idle_list *list)
{
	if (list->objects)
		g_slist_free_full(list->objects, list->free_object);
	pthread_mutex_destroy(&list->lock);
}

void *idle_list_take(struct idle_list *list, size_t size)
{
	LOCK_SCOPE(&list->lock);
	GSList *first = list->objects;
	void *object = first ? first->data : g_malloc0(size);

	list->objects = g_slist_delete_link(first, first);
	return object;
}

void idle_list_put(struct idle_list *list, void *object, GDestroyNotify free_object)
{
	LOCK_SCOPE(&list->lock);

	list->objects = g_slist_prepend(list->objects, object);
	list->free_object = free_object;
}
