/*
 * The objects of ROS 2 processes. Each has an owner: a callback belongs to a subscription, and that
 * to a node. An owner may be described after what it owns, so the chain is followed only when
 * asked.
 *
 * A zeroed set is empty. It has one owner and no lock.
 */
#pragma once

#include "core/tracers/fact.h"
#include "core/util/key_set.h"

#define MAX_ROS_OBJECTS 1000000
#define ROS_OBJECT_FACTS \
	(FACT_BIT(FACT_NODE) | FACT_BIT(FACT_HANDLE) | FACT_BIT(FACT_OWNER) | \
	 FACT_BIT(FACT_CALLBACK_NAME))

/* What is not known is NO_STRING or NO_VALUE. */
struct ros_object {
	int64_t owner, period;
	uint32_t node, topic, symbol;
};

struct ros_objects {
	struct key_set handles;
	struct buffer objects; /* a struct ros_object for each of those */
};

/* Takes one of ROS_OBJECT_FACTS. It fails if there are too many objects. */
bool ros_objects_take(struct ros_objects *set, const struct fact *fact, GError **error);
/* Returns the object at a fact's handle, with the node, topic and period of its owners. */
struct ros_object ros_objects_find(const struct ros_objects *set, const struct fact *fact);
void ros_objects_clear(struct ros_objects *set);
