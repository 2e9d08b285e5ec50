#include "fs/cli/convert_warnings.h"

#include <stdio.h>
#include <uuid.h>

#include "core/util/control_characters.h"
#include "render/value/time_format.h"

static void put_times(struct buffer *out, enum clock_style clock, struct time_range times)
{
	if (time_range_is_empty(times)) {
		buffer_puts(out, "(unknown time range)");
		return;
	}
	buffer_puts(out, "between [");
	buffer_put_time(out, clock, times.first);
	buffer_puts(out, "] and [");
	buffer_put_time(out, clock, times.last);
	buffer_putc(out, ']');
}

static void put_origin(struct buffer *out, const struct packet *packet)
{
	const struct stream_file *file = packet->file->stream->file;
	const struct schema *schema = stream_file_schema(file);
	g_autofree char *path =
		g_build_filename(file->stored.source->location, file->stored.name, NULL);
	char uuid[UUID_STR_LEN];

	uuid_unparse_lower(schema->uuid, uuid);
	buffer_printf(out,
		      " in trace \"%s\" (%s%s) within stream \"%s\" (stream class ID: %" PRIu64
		      ", stream ID: %" PRIu64 ").",
		      file->trace->full_name, schema->has_uuid ? "UUID: " : "no UUID",
		      schema->has_uuid ? uuid : "", path, packet_class(packet)->id,
		      file->stream_id);
}

static void warn(const struct loss *loss, enum clock_style clock, struct time_range times)
{
	uint64_t count = loss->events ? loss->events : loss->packets;
	g_auto(scoped_buffer) line = {0}, escaped = {0};

	buffer_puts(&line, "WARNING: Tracer ");
	/* Of a loss that lies partly outside the wanted time, the count is unknown. */
	if (times.first == loss->time_range.first && times.last == loss->time_range.last)
		buffer_printf(&line, "discarded %" PRIu64 " %s%s ", count,
			      loss->events ? "event" : "packet", plural(count));
	else
		buffer_printf(&line, "may have discarded %s ", loss->events ? "events" : "packets");
	put_times(&line, clock, times);
	put_origin(&line, loss->packet);
	control_escape_all(&escaped, line.data, line.length);
	fprintf(stderr, "%s\n", buffer_string(&escaped));
}

static int by_time(const void *a, const void *b)
{
	return COMPARE(((const struct loss *)a)->time_range.first,
		       ((const struct loss *)b)->time_range.first);
}

void convert_warn_of_losses(const struct trace_set *trace_set, enum clock_style clock,
			    struct time_range wanted)
{
	g_autoptr(GArray) losses = g_array_copy(trace_set->losses);

	g_array_sort(losses, by_time);
	for (size_t i = 0; i < losses->len; i++) {
		const struct loss *loss = &g_array_index(losses, struct loss, i);
		struct time_range times = {MAX(loss->time_range.first, wanted.first),
					   MIN(loss->time_range.last, wanted.last)};

		if (time_range_is_empty(loss->time_range) || !time_range_is_empty(times))
			warn(loss, clock, times);
	}
}
