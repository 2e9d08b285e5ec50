/*
 * The tracepoints of ROS 2, which `ros2_tracing` records with LTTng-UST.
 */
#include "core/tracers/tracer.h"

static bool name_address(struct fact *fact, struct fact_input *input)
{
	if (!fact->name)
		fact->name = fact_input_address(input, fact->pair.match);
	return true;
}

#define CALLBACK NEED(pair.match, "callback"), PROCESS(pair.process)

static const struct fact_rule facts[] = {
	{"ros2:callback_start", FACT_CALLBACK_START, {CALLBACK}, name_address},
	{"ros2:callback_end", FACT_CALLBACK_END, {NEED(pair.match, "callback")}},
	{"ros2:rclcpp_callback_register",
	 FACT_CALLBACK_NAME,
	 {CALLBACK, NAME(name, "symbol")},
	 name_address},
	{0},
};

const struct tracer ros2_tracer = {facts};
