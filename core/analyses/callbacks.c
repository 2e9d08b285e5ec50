/*
 * Finds the runs of ROS 2 callbacks. A symbol can be hundreds of characters long, and all the nodes
 * of a class share it, so it is the name only of a callback whose node is not known.
 */
#include "core/analyses/analysis.h"
#include "core/analyses/ros_objects.h"
#include "core/analyses/span_record.h"

enum {
	NODE,
	TOPIC,
	SYMBOL,
	SLOT_COUNT
};

struct callbacks {
	struct analysis analysis;
	struct ros_objects objects;
	struct buffer name;
	struct string_memo memo;
};

static void put_timer(struct buffer *out, int64_t period)
{
	static const char *const units[] = {"ns", "us", "ms", "s"};
	size_t unit = 0;

	for (; period % 1000 == 0 && unit + 1 < G_N_ELEMENTS(units); unit++)
		period /= 1000;
	buffer_printf(out, "timer-%" PRId64 "%s", period, units[unit]);
}

/* Returns `NODE:TOPIC` or `NODE:timer-PERIOD`, as far as those are known. */
static uint32_t name_of(struct callbacks *callbacks, struct ros_object callback, uint32_t address)
{
	const struct system *system = callbacks->analysis.system;
	struct buffer *name = &callbacks->name;
	uint32_t own_name = callback.symbol ? callback.symbol : address;

	if (!callback.node)
		return own_name;

	struct bytes node = system_string(system, callback.node),
		     rest = system_string(system, callback.topic ? callback.topic : own_name);

	name->length = 0;
	buffer_append(name, node.data, node.size);
	buffer_putc(name, ':');
	if (callback.period != NO_VALUE)
		put_timer(name, callback.period);
	else
		buffer_append(name, rest.data, rest.size);
	return string_table_add(system->strings, &callbacks->memo, bytes_of_buffer(name));
}

static void take(struct analysis *analysis, const struct fact *fact)
{
	struct callbacks *callbacks = CONTAINER_OF(analysis, struct callbacks, analysis);
	struct span_writer *writer = analysis->outputs[0];
	struct stack_key stack = stack_of_thread(analysis->system, fact);

	if (FACT_BIT(fact->kind) & ROS_OBJECT_FACTS) {
		ros_objects_take(&callbacks->objects, fact, &analysis->error);
	} else if (!span_writer_accepts(writer, fact)) {
		return;
	} else if (fact->kind == FACT_CALLBACK_START) {
		struct ros_object callback = ros_objects_find(&callbacks->objects, fact);
		struct open_span *span =
			span_push(writer, fact, name_of(callbacks, callback, fact->name), stack,
				  fact->object.handle);

		span->own[NODE] = callback.node;
		span->own[TOPIC] = callback.topic;
		span->own[SYMBOL] = callback.symbol;
	} else {
		span_pop(writer, fact, stack, fact->object.handle);
	}
}

static void clear(struct analysis *analysis)
{
	struct callbacks *callbacks = CONTAINER_OF(analysis, struct callbacks, analysis);

	ros_objects_clear(&callbacks->objects);
	buffer_clear(&callbacks->name);
}

static const struct analysis_type callback_analysis = {
	.version = 2,
	.facts = FACT_BIT(FACT_CALLBACK_START) | FACT_BIT(FACT_CALLBACK_END) | ROS_OBJECT_FACTS,
	.size = sizeof(struct callbacks),
	.take = take,
	.clear = clear,
};

static const struct column columns[] = {
	SPAN_TEXT_COLUMN("@node", "node", SPAN_OWN_SLOTS + NODE, "its node, as /namespace/name"),
	SPAN_TEXT_COLUMN("@topic", "topic", SPAN_OWN_SLOTS + TOPIC, "its topic or service"),
	SPAN_TEXT_COLUMN("@symbol", "symbol", SPAN_OWN_SLOTS + SYMBOL, "its function"),
};

const struct span_kind callback_kind = {
	.name = "callback",
	.description = "A span is one run of a ROS 2 callback.",
	.events_to_record = "Record ros2:* with the vpid and vtid contexts, as `ros2 trace` does, "
			    "from before the nodes start.",
	.begin_facts = FACT_BIT(FACT_CALLBACK_START),
	.end_facts = FACT_BIT(FACT_CALLBACK_END),
	.analysis = &callback_analysis,
	.columns = columns,
	.column_count = G_N_ELEMENTS(columns),
	.slot_count = SLOT_COUNT,
	.track = TRACK_THREAD,
	.nesting = NESTING_STRICT,
};
