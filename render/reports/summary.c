/*
 * `summary.txt`: one `name: value` a line, the whole first and then each trace.
 */
#include "core/io/source.h"
#include "render/reports/trace_tables.h"

#define LOSSES_LISTED 20

static void put_span(struct buffer *out, struct span span)
{
	buffer_put_time(out, CLOCK_ISO_8601, span.first);
	buffer_puts(out, " to ");
	buffer_put_time(out, CLOCK_ISO_8601, span.last);
}

static void put_losses(struct buffer *out, const GArray *losses)
{
	uint64_t events = 0, packets = 0;

	for (size_t i = 0; i < losses->len; i++) {
		events = saturating_add(events, g_array_index(losses, struct loss, i).events);
		packets = saturating_add(packets, g_array_index(losses, struct loss, i).packets);
	}
	buffer_printf(out, "discarded events: %" PRIu64 "\nmissing packets: %" PRIu64 "\n", events,
		      packets);
	for (size_t i = 0; i < MIN(losses->len, LOSSES_LISTED); i++) {
		const struct loss *loss = &g_array_index(losses, struct loss, i);
		uint64_t count = loss->events ? loss->events : loss->packets;

		buffer_printf(out, "loss: %" PRIu64 " %s%s in ", count,
			      loss->events ? "event" : "packet", plural(count));
		buffer_put_printable(out, loss->packet->file->name);
		if (!span_is_empty(loss->span)) {
			buffer_puts(out, ", from ");
			put_span(out, loss->span);
		}
		buffer_putc(out, '\n');
	}
	if (losses->len > LOSSES_LISTED)
		buffer_printf(out, "more losses: %u, see packets.tsv\n",
			      losses->len - LOSSES_LISTED);
}

static void put_totals(struct buffer *out, const struct index *index)
{
	const struct catalog *catalog = index->catalog;
	struct track all = index_track(index, TRACK_ALL);
	uint64_t bytes = 0;

	FOR_EACH (const struct stream_file, file, catalog->files)
		bytes += file_size(file);
	buffer_printf(out,
		      "traces: %u\nstreams: %u\nstream files: %u\npackets: %u\nbytes: %" PRIu64
		      "\nevents: %" PRIu64 "\n",
		      catalog->traces->len, catalog->streams->len, catalog->files->len,
		      catalog->packets->len, bytes, all.events);
	if (!span_is_empty(all.span)) {
		buffer_puts(out, "time span: ");
		put_span(out, all.span);
		buffer_puts(out, "\nduration: ");
		buffer_put_seconds(out, all.span.last - all.span.first);
		buffer_puts(out, " s\n");
	}
	buffer_printf(out, "errors: %" PRIu64 "\n",
		      problems_count_errors(catalog->problems, NULL, false) +
			      problems_count_errors(index->problems, NULL, false));
	put_losses(out, catalog->losses);
}

static void put_tracer(struct buffer *out, const struct schema *schema)
{
	static const char *const parts[][2] = {
		{"tracer_name", "tracer: "}, {"tracer_major", " "}, {"tracer_minor", "."}};

	for (size_t i = 0; i < G_N_ELEMENTS(parts) && schema_env(schema, parts[i][0]); i++) {
		buffer_puts(out, parts[i][1]);
		buffer_put_printable(out, schema_env(schema, parts[i][0])->value);
	}
	buffer_puts(out, schema_env(schema, "tracer_name") ? "\n" : "tracer: unknown\n");
}

static void put_schema(struct buffer *out, const struct schema *schema)
{
	buffer_printf(out, "version: %s\n", schema->version);
	put_tracer(out, schema);
	for (size_t i = 0; schema->has_uuid && i < UUID_BYTES; i++)
		buffer_printf(out, "%s%02x%s",
			      !i				? "uuid: "
			      : i % 2 == 0 && i >= 4 && i <= 10 ? "-"
								: "",
			      schema->uuid[i], i + 1 == UUID_BYTES ? "\n" : "");
	FOR_EACH (const struct clock_class, clock, schema->clocks) {
		buffer_puts(out, "clock: ");
		buffer_put_printable(out, clock->name);
		buffer_printf(out, ", %" PRIu64 " Hz, offset ", clock->frequency);
		buffer_put_seconds(out, clock->offset);
		buffer_puts(out, clock->counts_from_epoch ? " s from the epoch" : " s");
		buffer_puts(out, clock->description && *clock->description ? ", " : "");
		buffer_put_printable(out, clock->description ? clock->description : "");
		buffer_putc(out, '\n');
	}
	for (size_t i = 0; i < schema->env->len; i++) {
		buffer_puts(out, "env.");
		buffer_put_printable(out, g_array_index(schema->env, struct env_entry, i).name);
		buffer_puts(out, ": ");
		buffer_put_printable(out, g_array_index(schema->env, struct env_entry, i).value);
		buffer_putc(out, '\n');
	}
}

void put_summary(struct buffer *out, const struct index *index)
{
	put_totals(out, index);
	FOR_EACH (const struct trace, trace, index->catalog->traces) {
		buffer_puts(out, "\ntrace: ");
		buffer_put_printable(out, *trace->name ? trace->name : ".");
		buffer_putc(out, '\n');
		if (trace_schema(trace))
			put_schema(out, trace_schema(trace));
		else
			buffer_puts(out, "version: unknown, see problems.txt\n");
	}
}
