#include "fs/session/live_inputs.h"

#include "core/io/live_source.h"
#include "core/io/live_url.h"

bool live_inputs_exist(const struct trace_set_options *options)
{
	for (const char *const *path = options->more_paths; path && *path; path++)
		if (live_url_has_scheme(*path))
			return true;
	return live_url_has_scheme(options->path);
}

static bool is_receiving(const struct trace_input *input)
{
	return input->source->type == &live_source_type && !live_source_has_ended(input->source);
}

bool live_inputs_have_news(const struct trace_set *trace_set)
{
	FOR_EACH (const struct trace_input, input, trace_set->inputs)
		if (is_receiving(input) && live_source_has_news(input->source))
			return true;
	return false;
}

static bool holds_for_any(const struct trace_set *trace_set,
			  bool (*holds)(const struct source *source))
{
	FOR_EACH (const struct trace_input, input, trace_set->inputs)
		if (input->source->type == &live_source_type && holds(input->source))
			return true;
	return false;
}

bool live_inputs_have_new_losses(const struct trace_set *trace_set)
{
	return holds_for_any(trace_set, live_source_has_new_losses);
}

bool live_inputs_may_lack_events(const struct trace_set *trace_set)
{
	return holds_for_any(trace_set, live_source_may_lack_events);
}

bool live_inputs_have_ended(const struct trace_set *trace_set)
{
	FOR_EACH (const struct trace_input, input, trace_set->inputs)
		if (is_receiving(input))
			return false;
	return true;
}

static nanos last_packet_end(const struct trace_set *trace_set)
{
	nanos latest = NANOS_MIN, end;

	FOR_EACH (const struct stream, stream, trace_set->streams)
		if (stream->last_valid && packet_end_time(stream->last_valid, &end))
			latest = MAX(latest, end);
	return latest;
}

static const struct clock_class *clock_of(const struct trace *trace)
{
	const struct schema *schema = trace_schema(trace);

	if (schema)
		FOR_EACH (const struct stream_class, stream, schema->streams)
			if (stream->clock)
				return stream->clock;
	return NULL;
}

/*
 * LTTng sends no metadata for a trace until that has an event. The traces of one session read the
 * same clock, so the beacons of such a trace are converted with the clock of any other.
 */
static nanos time_limit_of(const struct trace_set *trace_set, const struct trace_input *input)
{
	g_autoptr(GHashTable) clocks = g_hash_table_new(g_str_hash, g_str_equal);
	const GArray *watermarks = live_source_watermarks(input->source);
	const struct clock_class *any_clock = NULL;
	nanos limit = NANOS_MAX;

	FOR_EACH (const struct trace, trace, trace_set->traces) {
		if (trace->input == input && clock_of(trace)) {
			any_clock = clock_of(trace);
			g_hash_table_insert(clocks, trace->path, (void *)any_clock);
		}
	}
	for (size_t i = 0; any_clock && i < watermarks->len; i++) {
		const struct live_watermark *watermark =
			&g_array_index(watermarks, struct live_watermark, i);
		const struct clock_class *clock =
			g_hash_table_lookup(clocks, watermark->trace_path);

		limit = MIN(limit, clock_time(clock ? clock : any_clock, watermark->cycles));
	}
	return limit;
}

/*
 * The limit never passes the end of the latest packet. So it stands still while only beacons
 * arrive, and is known even while no stream is open.
 */
nanos live_inputs_time_limit(const struct trace_set *trace_set)
{
	nanos limit = last_packet_end(trace_set) + 1;

	if (live_inputs_have_ended(trace_set))
		return NANOS_MAX;
	FOR_EACH (const struct trace_input, input, trace_set->inputs)
		if (is_receiving(input))
			limit = MIN(limit, time_limit_of(trace_set, input));
	return limit;
}
