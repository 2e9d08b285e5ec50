/*
 * The tracepoints of ROS 2, which `ros2_tracing` records with LTTng-UST. CARET repeats those that
 * describe an object under a provider of its own, so that a recording may start late.
 */
#include "core/tracers/tracer.h"

static bool name_address(struct fact *fact, struct fact_input *input)
{
	if (!fact->name)
		fact->name = fact_input_address(input, fact->object.handle);
	return true;
}

static bool name_node(struct fact *fact, struct fact_input *input)
{
	struct bytes space = string_table_text(input->strings, fact->other_name),
		     name = string_table_text(input->strings, fact->name);

	input->scratch.length = 0;
	buffer_append(&input->scratch, space.data, space.size);
	buffer_puts(&input->scratch, space.size && space.data[space.size - 1] == '/' ? "" : "/");
	buffer_append(&input->scratch, name.data, name.size);
	fact->name = space.data && name.data
			     ? fact_input_string(input, bytes_of_buffer(&input->scratch))
			     : NO_STRING;
	return true;
}

/* A middleware that has no timestamps gives 0. The rule borrows `alias` to read `taken`. */
static bool check_timestamp(struct fact *fact, G_GNUC_UNUSED struct fact_input *input)
{
	if (!fact->object.id || !fact->object.alias)
		fact->object.id = NO_VALUE;
	return true;
}

static bool set_layer(struct fact_binding *binding, struct event_class *class)
{
	const char *name = class_short_name(class);

	binding->initial.object.layer = strstr(name, "intra")	 ? LAYER_IN_PROCESS
					: strstr(name, "rclcpp") ? LAYER_LANGUAGE
					: strstr(name, "rcl")	 ? LAYER_CLIENT
								 : LAYER_MIDDLEWARE;
	return true;
}

/* clang-format off */
#define HANDLE(field) PROCESS(object.process), NEED(object.handle, field)
#define OWNED(field, by) HANDLE(field), NEED(object.owner, by)
#define ENDPOINT(kind, topic) \
	OWNED(kind "_handle", "node_handle"), MAY_HAVE(object.alias, "rmw_" kind "_handle"), \
	NAME(name, topic)
#define DESCRIBES(name, ...) {"ros2:" name, __VA_ARGS__}, {"ros2_caret:" name, __VA_ARGS__}
#define PUBLISHES(name, publisher) \
	{"ros2:" name, FACT_PUBLISH, \
	 {PROCESS(object.process), MAY_HAVE(object.handle, publisher), MAY_HAVE(object.id, "message")}, \
	 .bind = set_layer}
#define IN_QUEUE OWNED("buffer", "buffer"), NEED(object.id, "index")
/* clang-format on */

static const struct fact_rule facts[] = {
	DESCRIBES("rcl_node_init", FACT_NODE,
		  {HANDLE("node_handle"), NAME(name, "node_name"), NAME(other_name, "namespace")},
		  name_node),
	DESCRIBES("rcl_publisher_init", FACT_HANDLE, {ENDPOINT("publisher", "topic_name")}),
	DESCRIBES("rcl_subscription_init", FACT_HANDLE, {ENDPOINT("subscription", "topic_name")}),
	DESCRIBES("rcl_service_init", FACT_HANDLE, {ENDPOINT("service", "service_name")}),
	DESCRIBES("rcl_timer_init", FACT_HANDLE,
		  {HANDLE("timer_handle"), NEED(object.id, "period")}),
	DESCRIBES("rclcpp_timer_link_node", FACT_OWNER, {OWNED("timer_handle", "node_handle")}),
	DESCRIBES("rclcpp_subscription_init", FACT_HANDLE,
		  {OWNED("subscription", "subscription_handle")}),
	DESCRIBES("rclcpp_subscription_callback_added", FACT_HANDLE,
		  {OWNED("callback", "subscription|subscription_handle")}),
	DESCRIBES("rclcpp_service_callback_added", FACT_HANDLE,
		  {OWNED("callback", "service_handle")}),
	DESCRIBES("rclcpp_timer_callback_added", FACT_HANDLE, {OWNED("callback", "timer_handle")}),
	DESCRIBES("rclcpp_buffer_to_ipb", FACT_HANDLE, {OWNED("buffer", "ipb")}),
	DESCRIBES("rclcpp_ipb_to_subscription", FACT_HANDLE, {OWNED("ipb", "subscription")}),
	DESCRIBES("rclcpp_callback_register", FACT_CALLBACK_NAME,
		  {HANDLE("callback"), NAME(name, "symbol")}),
	{"ros2:callback_start", FACT_CALLBACK_START, {HANDLE("callback")}, name_address},
	{"ros2:callback_end", FACT_CALLBACK_END, {NEED(object.handle, "callback")}},

	PUBLISHES("rclcpp_publish", "publisher_handle"),
	PUBLISHES("rclcpp_intra_publish", "publisher_handle"),
	PUBLISHES("rcl_publish", "publisher_handle"),
	PUBLISHES("rmw_publish", "rmw_publisher_handle"),
	/* Before Jazzy, only CARET, or a DDS with tracepoints of its own, tells the timestamp. */
	{"ros2:rmw_publish", FACT_SEND, {NEED(object.id, "timestamp")}, check_timestamp},
	{"dds:write", FACT_SEND, {NEED(object.id, "timestamp")}, check_timestamp},
	{"ros2_caret:dds_bind_addr_to_stamp",
	 FACT_SEND,
	 {NEED(object.id, "source_stamp")},
	 check_timestamp},
	{"ros2:rclcpp_ring_buffer_enqueue", FACT_SEND, {IN_QUEUE}},
	{"ros2:rmw_take",
	 FACT_RECEIVE,
	 {HANDLE("rmw_subscription_handle"), NEED(object.id, "source_timestamp"),
	  MAY_HAVE(object.alias, "taken")},
	 check_timestamp},
	/* Early releases of CARET have this instead. */
	{"ros2:dispatch_subscription_callback",
	 FACT_RECEIVE,
	 {HANDLE("callback"), NEED(object.id, "source_stamp")},
	 check_timestamp},
	{"ros2:rclcpp_ring_buffer_dequeue", FACT_RECEIVE, {IN_QUEUE}},
	/* The executor has moved on, so a message that it took before gets no callback. */
	{"ros2:rclcpp_executor_get_next_ready", FACT_RECEIVE},
	{0},
};

const struct tracer ros2_tracer = {facts};
