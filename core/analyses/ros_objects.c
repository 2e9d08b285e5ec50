#include "core/analyses/ros_objects.h"

#include "core/util/error.h"

/* A queue, its wrapper, a subscription, its handle and a node. This also ends a circle. */
#define LONGEST_CHAIN 5

static const struct ros_object unknown = {NO_VALUE, NO_VALUE};

static struct ros_object *object_at(const struct ros_objects *set, uint32_t number)
{
	return (struct ros_object *)(void *)set->objects.data + number;
}

static struct ros_object *add(struct ros_objects *set, int64_t process, int64_t handle)
{
	const int64_t key[] = {process, handle};
	uint32_t number = key_set_add(&set->handles, BYTES_OF(key));

	if (number == set->objects.length / sizeof(unknown))
		buffer_append(&set->objects, &unknown, sizeof(unknown));
	return object_at(set, number);
}

bool ros_objects_take(struct ros_objects *set, const struct fact *fact, GError **error)
{
	const struct object_fact *told = &fact->object;
	struct ros_object *object = add(set, told->process, told->handle);

	/* An address may be used again, so a new object keeps nothing but the callback's symbol. */
	if (fact->kind == FACT_CALLBACK_NAME)
		object->symbol = fact->name;
	else if (fact->kind == FACT_OWNER)
		object->owner = told->owner;
	else if (fact->kind == FACT_NODE)
		*object = (struct ros_object){NO_VALUE, NO_VALUE, .node = fact->name};
	else
		*object = (struct ros_object){told->owner, told->id, .topic = fact->name,
					      .symbol = object->symbol};
	if (told->alias != NO_VALUE) {
		struct ros_object same = *object;

		*add(set, told->process, told->alias) = same;
	}
	return set->handles.count <= MAX_ROS_OBJECTS ||
	       error_set(error, ERROR_TOO_LARGE,
			 "the trace describes more ROS 2 objects than the limit of %d",
			 MAX_ROS_OBJECTS);
}

struct ros_object ros_objects_find(const struct ros_objects *set, const struct fact *fact)
{
	int64_t key[] = {fact->object.process, fact->object.handle};
	struct ros_object found = unknown;

	for (size_t i = 0; i < LONGEST_CHAIN && key[1] != NO_VALUE; i++) {
		uint32_t number = key_set_find(&set->handles, BYTES_OF(key));
		const struct ros_object *object =
			number == KEY_NOT_FOUND ? &unknown : object_at(set, number);

		found.symbol = i ? found.symbol : object->symbol;
		found.topic = found.topic ? found.topic : object->topic;
		found.period = found.period != NO_VALUE ? found.period : object->period;
		found.node = object->node;
		key[1] = object->owner;
	}
	return found;
}

void ros_objects_clear(struct ros_objects *set)
{
	key_set_clear(&set->handles);
	buffer_clear(&set->objects);
}
