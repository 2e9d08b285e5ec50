/*
 * Follows each ROS 2 message from its publication to the callbacks that take it.
 *
 * A message is an open span that is copied from stack to stack: from that of the thread that is
 * publishing it, to that of its timestamp or its place in a queue, and on to that of each thread
 * that receives it. Only the last of these ends as a row.
 */
#include "core/analyses/analysis.h"
#include "core/analyses/ros_objects.h"
#include "core/analyses/span_record.h"

/* Nothing says that a message has had its last reader, so only the latest are remembered. */
#define MAX_SENT_MESSAGES 200000
/* The scopes of the stacks of threads are small numbers. */
#define BY_TIMESTAMP UINT64_MAX

/* The span's name is its topic. */
enum {
	NODE,
	BEGIN_NODE,
	SLOT_COUNT,
	/* No row keeps these two, which hold while it is being published. */
	LAYER = SLOT_COUNT,
	ADDRESS, /* of the message; or of its publisher, while it is QUEUEING */
};

/* The matches in the stack of a thread. */
enum {
	QUEUEING, /* to the subscriptions of its own process */
	PUBLISHING,
	RECEIVED
};

struct sent_message {
	uint64_t number; /* of its open span, whose position may have been used again */
	uint32_t position;
};

struct messages {
	struct analysis analysis;
	struct ros_objects objects;
	struct sent_message *sent; /* a ring */
	uint64_t sent_count;
};

static bool is_queued(const struct fact *fact)
{
	return fact->object.owner != NO_VALUE;
}

static struct stack_key stack_of_message(const struct fact *fact)
{
	const struct object_fact *message = &fact->object;

	return (struct stack_key){is_queued(fact) ? hash_word(message->process, message->owner)
						  : BY_TIMESTAMP,
				  message->id};
}

static bool may_be_equal(uint64_t string, uint64_t other)
{
	return !string || !other || string == other;
}

static void forget(struct span_writer *writer, struct stack_key stack, int64_t match)
{
	struct open_span *span = open_spans_find(&writer->open, stack, match);

	if (span)
		span_drop(writer, span);
}

static struct open_span *copy_to(struct span_writer *writer, const struct open_span *span,
				 struct stack_key stack, int64_t match)
{
	struct open_span original = *span, *copy = open_spans_add(&writer->open);

	memcpy(copy, &original, offsetof(struct open_span, is_stacked));
	open_spans_stack(&writer->open, copy, stack, match);
	return copy;
}

/* A publisher serves its own process first, and only then hands the message to the others. */
static struct open_span *join_queueing(struct span_writer *writer, struct open_span *span,
				       const struct fact *fact)
{
	struct open_span *earlier = open_spans_find(&writer->open, span->key, QUEUEING);

	if (!earlier || earlier->own[ADDRESS] != fact->object.handle)
		return span;
	open_spans_stack(&writer->open, earlier, span->key, PUBLISHING);
	span_drop(writer, span);
	return earlier;
}

/* Any layer may be the first: a Python node has no tracepoint in its own library. */
static void take_publish(struct messages *messages, const struct fact *fact,
			 struct stack_key thread)
{
	struct span_writer *writer = messages->analysis.outputs[0];
	int64_t layer = fact->object.layer,
		step = layer == LAYER_IN_PROCESS ? QUEUEING : PUBLISHING;
	struct open_span *span = open_spans_find(&writer->open, thread, step);
	struct ros_object publisher = ros_objects_find(&messages->objects, fact);

	if (!span || span->own[LAYER] >= layer || span->own[ADDRESS] != fact->object.id) {
		forget(writer, thread, step);
		span = span_push(writer, fact, NO_STRING, thread, step);
		span->need_not_end = true;
	}
	if (layer == LAYER_CLIENT) {
		span = join_queueing(writer, span, fact);
		forget(writer, thread, QUEUEING);
	}
	span->own[LAYER] = layer;
	span->own[ADDRESS] = step == QUEUEING ? fact->object.handle : fact->object.id;
	if (publisher.topic) {
		span->name = publisher.topic;
		span->own[BEGIN_NODE] = publisher.node;
	}
}

static void remember(struct messages *messages, const struct open_span *span)
{
	struct span_writer *writer = messages->analysis.outputs[0];

	if (!messages->sent)
		messages->sent = g_new0(struct sent_message, MAX_SENT_MESSAGES);

	struct sent_message *sent = &messages->sent[messages->sent_count++ % MAX_SENT_MESSAGES];
	struct open_span *oldest = open_span_at(&writer->open, sent->position);

	if (oldest && oldest->number == sent->number)
		span_drop(writer, oldest);
	*sent = (struct sent_message){span->number, open_span_position(&writer->open, span)};
}

/* One publication goes into the queue of each subscription, but has only one timestamp. */
static void take_send(struct messages *messages, const struct fact *fact, struct stack_key thread)
{
	struct span_writer *writer = messages->analysis.outputs[0];
	struct open_span *span =
		open_spans_find(&writer->open, thread, is_queued(fact) ? QUEUEING : PUBLISHING);

	if (is_queued(fact))
		forget(writer, stack_of_message(fact), 0);
	if (!span || fact->object.id == NO_VALUE)
		return;
	remember(messages, copy_to(writer, span, stack_of_message(fact), 0));
	if (!is_queued(fact))
		forget(writer, thread, PUBLISHING);
}

/* Returns the one message on this topic that a fact can mean, or NULL. */
static struct open_span *find_sent(const struct span_writer *writer, const struct fact *fact,
				   uint32_t topic)
{
	/* A clock that stands still gives every message the same timestamp. */
	enum {
		MAX_CANDIDATES = 64
	};
	struct open_span *span = open_spans_top(&writer->open, stack_of_message(fact)),
			 *found = NULL;

	for (size_t i = 0; span; i++, span = open_spans_below(&writer->open, span)) {
		if (i == MAX_CANDIDATES || (found && may_be_equal(span->name, topic)))
			return NULL;
		found = may_be_equal(span->name, topic) ? span : found;
	}
	return found;
}

static void take_receive(struct messages *messages, const struct fact *fact,
			 struct stack_key thread)
{
	struct span_writer *writer = messages->analysis.outputs[0];

	forget(writer, thread, RECEIVED);
	if (fact->object.id == NO_VALUE)
		return;

	struct ros_object subscription = ros_objects_find(&messages->objects, fact);
	struct open_span *span = find_sent(writer, fact, subscription.topic);

	if (!span) {
		writer->rows->passed_over[PASSED_NO_BEGIN]++;
		return;
	}
	span = copy_to(writer, span, thread, RECEIVED);
	span->name = span->name ? span->name : subscription.topic;
	span->own[NODE] = subscription.node;
	if (is_queued(fact))
		forget(writer, stack_of_message(fact), 0);
}

/* A thread may take a message by hand, or drop it, and then start some other callback. */
static void take_start(struct messages *messages, const struct fact *fact, struct stack_key thread)
{
	struct span_writer *writer = messages->analysis.outputs[0];
	struct open_span *span = open_spans_find(&writer->open, thread, RECEIVED);

	if (!span)
		return;

	struct ros_object callback = ros_objects_find(&messages->objects, fact);
	bool is_timer = !callback.topic && (callback.node || callback.period != NO_VALUE);

	if (is_timer || !may_be_equal(span->name, callback.topic) ||
	    !may_be_equal(span->own[NODE], callback.node))
		return;
	span->name = span->name ? span->name : callback.topic;
	span->own[NODE] = callback.node ? callback.node : span->own[NODE];
	span_end(writer, span, fact);
}

static void take(struct analysis *analysis, const struct fact *fact)
{
	struct messages *messages = CONTAINER_OF(analysis, struct messages, analysis);
	struct span_writer *writer = analysis->outputs[0];
	struct stack_key thread = stack_of_thread(analysis->system, fact);

	if (FACT_BIT(fact->kind) & ROS_OBJECT_FACTS)
		ros_objects_take(&messages->objects, fact, &analysis->error);
	else if (!span_writer_accepts(writer, fact))
		return;
	if (fact->kind == FACT_PUBLISH) {
		take_publish(messages, fact, thread);
	} else if (fact->kind == FACT_SEND) {
		take_send(messages, fact, thread);
	} else if (fact->kind == FACT_RECEIVE) {
		take_receive(messages, fact, thread);
	} else {
		if (fact->kind == FACT_CALLBACK_START)
			take_start(messages, fact, thread);
		for (int64_t step = QUEUEING; step <= RECEIVED; step++)
			forget(writer, thread, step);
	}
}

static void clear(struct analysis *analysis)
{
	struct messages *messages = CONTAINER_OF(analysis, struct messages, analysis);

	ros_objects_clear(&messages->objects);
	g_free(messages->sent);
}

static const struct analysis_type message_analysis = {
	.version = 2,
	.facts = FACT_BIT(FACT_PUBLISH) | FACT_BIT(FACT_SEND) | FACT_BIT(FACT_RECEIVE) |
		 FACT_BIT(FACT_CALLBACK_START) | FACT_BIT(FACT_CALLBACK_END) | ROS_OBJECT_FACTS,
	.size = sizeof(struct messages),
	.take = take,
	.clear = clear,
};

static const struct column columns[] = {
	SPAN_TEXT_COLUMN("begin.@node", "begin_node", SPAN_OWN_SLOTS + BEGIN_NODE,
			 "the node that published it"),
	SPAN_TEXT_COLUMN("@node", "node", SPAN_OWN_SLOTS + NODE, "the node that took it"),
	SPAN_TEXT_COLUMN("@topic", NULL, SPAN_NAME, "its topic"),
};

const struct span_kind message_kind = {
	.name = "message",
	.description = "A span is one ROS 2 message, from its publication to the start of a "
		       "callback that takes it.",
	.events_to_record =
		"Record ros2:* with the vpid and vtid contexts, as `ros2 trace` does, "
		"from before the nodes start. Before Jazzy, messages between processes also need "
		"CARET, or dds:write from a DDS that is built with tracepoints.",
	.begin_facts = FACT_BIT(FACT_SEND),
	.end_facts = FACT_BIT(FACT_RECEIVE),
	.analysis = &message_analysis,
	.columns = columns,
	.column_count = G_N_ELEMENTS(columns),
	.slot_count = SLOT_COUNT,
	.track = TRACK_ASYNC,
	.shows_own_columns = true,
};
