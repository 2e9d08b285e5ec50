#include "core/index/stream_intersection.h"

#include "core/index/stream_cursor.h"

#define READ_BYTES (128 * KIB)

static int64_t env_number(const struct schema *schema, const char *name)
{
	const struct env_entry *entry = schema_env(schema, name);

	return entry ? g_ascii_strtoll(entry->value, NULL, 10) : 0;
}

/*
 * Older LTTng tracers could write an event after the end time of its packet. For those,
 * babeltrace2 ends a stream at its last event, and ctffs has to agree with it.
 */
static bool has_unreliable_end_times(const struct schema *schema)
{
	const struct env_entry *tracer = schema_env(schema, "tracer_name");
	int64_t major = env_number(schema, "tracer_major"),
		minor = env_number(schema, "tracer_minor");
	int64_t patch =
		MAX(env_number(schema, "tracer_patch"), env_number(schema, "tracer_patchlevel"));

	if (!tracer || !schema_env(schema, "tracer_major") || major > 2)
		return false;
	if (!strcmp(tracer->value, "lttng-ust"))
		return major < 2 || minor < 11;
	return !strcmp(tracer->value, "lttng-modules") &&
	       (major < 2 || minor < 9 || (minor == 9 && patch < 13) ||
		(minor == 10 && patch < 10));
}

/* Returns the time of a packet's last event, or `otherwise` if it has no event with a time. */
static nanos last_event_time(const struct trace_set *trace_set, struct packet *packet,
			     nanos otherwise)
{
	g_autoptr(GPtrArray) packets = g_ptr_array_new();
	struct stream_cursor cursor = {0};
	nanos time = otherwise;

	g_ptr_array_add(packets, packet);
	cursor_start(&cursor, trace_set, packets, (struct stream_position){.clock = packet->begin},
		     false, READ_BYTES);
	while (cursor_next(&cursor) == CURSOR_EVENT)
		time = cursor_time(&cursor);
	cursor_clear(&cursor);
	return time;
}

/* A stream whose packets state no times covers all time. */
static struct time_range covered_time(const struct trace_set *trace_set,
				      const struct stream *stream)
{
	struct time_range covered = {NANOS_MIN, NANOS_MAX};
	struct packet *last = NULL;
	nanos last_begin = NANOS_MAX;

	FOR_EACH (struct packet, packet, stream->packets) {
		if (!packet_begin_time(packet, &last_begin))
			continue;
		if (!last)
			covered.first = last_begin;
		last = packet;
	}
	if (last && (has_unreliable_end_times(stream_file_schema(last->file)) ||
		     !packet_end_time(last, &covered.last)))
		covered.last = last_event_time(trace_set, last, last_begin);
	return covered;
}

void stream_intersection_apply(struct trace_set *trace_set)
{
	if (!trace_set->options.intersect)
		return;

	g_autofree struct time_range *by_group = g_new(struct time_range, trace_set->traces->len);

	FOR_EACH (const struct trace, trace, trace_set->traces)
		by_group[trace->number] = (struct time_range){NANOS_MIN, NANOS_MAX};
	FOR_EACH (const struct stream, stream, trace_set->streams) {
		struct time_range covered = covered_time(trace_set, stream);
		struct time_range *common = &by_group[stream->file->trace->group];

		common->first = MAX(common->first, covered.first);
		common->last = MIN(common->last, covered.last);
	}
	FOR_EACH (struct stream, stream, trace_set->streams) {
		const struct trace *trace = stream->file->trace;

		stream->intersection = by_group[trace->group];
		if (time_range_is_empty(stream->intersection))
			problems_add(trace_set->problems, PROBLEM_DOUBT, trace->metadata_name, 1,
				     "the streams of this trace have no time in common, so "
				     "`intersect` leaves none of its events");
	}
}
