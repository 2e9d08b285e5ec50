#include "render/reports/summary.h"

#include <uuid/uuid.h>

#include "core/trace/stream_file.h"
#include "core/util/control_characters.h"
#include "render/value/time_format.h"

#define MAX_LOSSES_LISTED 20

static void put_name(struct buffer *out, const char *name)
{
	control_escape_all(out, name, strlen(name));
}

static void put_time_range(struct buffer *out, struct time_range time_range)
{
	buffer_put_time(out, CLOCK_ISO_8601, time_range.first);
	buffer_puts(out, " to ");
	buffer_put_time(out, CLOCK_ISO_8601, time_range.last);
}

struct loss summary_total_loss(const GArray *losses)
{
	struct loss total = {0};

	for (size_t i = 0; i < losses->len; i++) {
		const struct loss *loss = &g_array_index(losses, struct loss, i);

		total.events = saturating_add(total.events, loss->events);
		total.packets = saturating_add(total.packets, loss->packets);
	}
	return total;
}

static void put_losses(struct buffer *out, const GArray *losses)
{
	struct loss total = summary_total_loss(losses);

	buffer_printf(out, "discarded events: %" PRIu64 "\nmissing packets: %" PRIu64 "\n",
		      total.events, total.packets);
	for (size_t i = 0; i < MIN(losses->len, MAX_LOSSES_LISTED); i++) {
		const struct loss *loss = &g_array_index(losses, struct loss, i);
		uint64_t count = loss->events ? loss->events : loss->packets;

		buffer_printf(out, "loss: %" PRIu64 " %s%s in ", count,
			      loss->events ? "event" : "packet", plural(count));
		put_name(out, loss->packet->file->name);
		if (!time_range_is_empty(loss->time_range)) {
			buffer_puts(out, ", from ");
			put_time_range(out, loss->time_range);
		}
		buffer_putc(out, '\n');
	}
	if (losses->len > MAX_LOSSES_LISTED)
		buffer_printf(out, "more losses: %u, see packets.tsv\n",
			      losses->len - MAX_LOSSES_LISTED);
}

static void put_totals(struct buffer *out, const struct event_index *index)
{
	const struct trace_set *trace_set = index->trace_set;
	struct index_counter all = index_size_counter(index, SIZE_COUNTER_ALL);
	uint64_t bytes = 0;

	FOR_EACH (const struct stream_file, file, trace_set->files)
		bytes += stream_file_size(file);
	buffer_printf(out,
		      "traces: %u\nstreams: %u\nstream files: %u\npackets: %u\nbytes: %" PRIu64
		      "\nevents: %" PRIu64 "\n",
		      trace_set->traces->len, trace_set->streams->len, trace_set->files->len,
		      trace_set->packets->len, bytes, all.events);
	if (!time_range_is_empty(all.time_range)) {
		buffer_puts(out, "time span: ");
		put_time_range(out, all.time_range);
		buffer_puts(out, "\nduration: ");
		buffer_put_seconds(out, all.time_range.last - all.time_range.first);
		buffer_puts(out, " s\n");
	}
	buffer_printf(out, "errors: %" PRIu64 "\n",
		      problems_count_errors(trace_set->problems, NULL, false) +
			      problems_count_errors(index->problems, NULL, false));
	put_losses(out, trace_set->losses);
}

static void put_tracer(struct buffer *out, const struct schema *schema)
{
	static const char *const parts[][2] = {
		{"tracer_name", "tracer: "}, {"tracer_major", " "}, {"tracer_minor", "."}};

	for (size_t i = 0; i < G_N_ELEMENTS(parts) && schema_env(schema, parts[i][0]); i++) {
		buffer_puts(out, parts[i][1]);
		put_name(out, schema_env(schema, parts[i][0])->value);
	}
	buffer_puts(out, schema_env(schema, "tracer_name") ? "\n" : "tracer: unknown\n");
}

static void put_schema(struct buffer *out, const struct schema *schema)
{
	buffer_printf(out, "version: %s\n", schema->version);
	put_tracer(out, schema);
	if (schema->has_uuid) {
		char uuid[UUID_STR_LEN];

		uuid_unparse_lower(schema->uuid, uuid);
		buffer_printf(out, "uuid: %s\n", uuid);
	}
	FOR_EACH (const struct clock_class, clock, schema->clocks) {
		buffer_puts(out, "clock: ");
		put_name(out, clock->name);
		buffer_printf(out, ", %" PRIu64 " Hz, offset ", clock->frequency);
		buffer_put_seconds(out, clock->offset);
		buffer_puts(out, clock->counts_from_epoch ? " s from the epoch" : " s");
		buffer_puts(out, clock->description && *clock->description ? ", " : "");
		put_name(out, clock->description ? clock->description : "");
		buffer_putc(out, '\n');
	}
	for (size_t i = 0; i < schema->env->len; i++) {
		buffer_puts(out, "env.");
		put_name(out, g_array_index(schema->env, struct env_entry, i).name);
		buffer_puts(out, ": ");
		put_name(out, g_array_index(schema->env, struct env_entry, i).value);
		buffer_putc(out, '\n');
	}
}

void summary_put(struct buffer *out, const struct event_index *index)
{
	put_totals(out, index);
	FOR_EACH (const struct trace, trace, index->trace_set->traces) {
		buffer_puts(out, "\ntrace: ");
		put_name(out, *trace->name ? trace->name : ".");
		buffer_putc(out, '\n');
		if (trace_schema(trace))
			put_schema(out, trace_schema(trace));
		else
			buffer_puts(out, "version: unknown, see problems.txt\n");
	}
}
