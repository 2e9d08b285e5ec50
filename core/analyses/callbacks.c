/*
 * Finds the runs of ROS 2 callbacks, and names each by the symbol that its process registered.
 */
#include "core/analyses/analysis.h"

struct callbacks {
	struct analysis analysis;
	struct key_set registered;
	struct buffer names; /* a uint32_t for each of those */
};

static void take(struct analysis *analysis, const struct fact *fact)
{
	struct callbacks *callbacks = CONTAINER_OF(analysis, struct callbacks, analysis);
	struct span_writer *writer = analysis->outputs[0];
	const int64_t key[] = {fact->pair.process, fact->pair.match};

	if (fact->kind == FACT_CALLBACK_NAME) {
		uint32_t number = key_set_add(&callbacks->registered, BYTES_OF(key));

		if (number == callbacks->names.length / sizeof(uint32_t))
			buffer_append(&callbacks->names, &fact->name, sizeof(fact->name));
		((uint32_t *)(void *)callbacks->names.data)[number] = fact->name;
	} else if (!span_writer_accepts(writer, fact)) {
		return;
	} else if (fact->kind == FACT_CALLBACK_START) {
		uint32_t number = key_set_find(&callbacks->registered, BYTES_OF(key));

		span_push(writer, fact,
			  number == KEY_NOT_FOUND
				  ? fact->name
				  : ((uint32_t *)(void *)callbacks->names.data)[number],
			  stack_of_thread(analysis->system, fact), fact->pair.match);
	} else {
		span_pop(writer, fact, stack_of_thread(analysis->system, fact), fact->pair.match);
	}
}

static void clear(struct analysis *analysis)
{
	struct callbacks *callbacks = CONTAINER_OF(analysis, struct callbacks, analysis);

	key_set_clear(&callbacks->registered);
	buffer_clear(&callbacks->names);
}

static const struct analysis_type callback_analysis = {
	.version = 1,
	.facts = FACT_BIT(FACT_CALLBACK_START) | FACT_BIT(FACT_CALLBACK_END) |
		 FACT_BIT(FACT_CALLBACK_NAME),
	.size = sizeof(struct callbacks),
	.take = take,
	.clear = clear,
};

const struct span_kind callback_kind = {
	.name = "callback",
	.description = "A span is one run of a ROS 2 callback.",
	.events_to_record = "Record ros2:callback_start, ros2:callback_end and "
			    "ros2:rclcpp_callback_register with the vpid and vtid contexts.",
	.begin_facts = FACT_BIT(FACT_CALLBACK_START),
	.end_facts = FACT_BIT(FACT_CALLBACK_END),
	.analysis = &callback_analysis,
	.track = TRACK_THREAD,
	.nesting = NESTING_STRICT,
};
