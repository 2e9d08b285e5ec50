/*
 * JSON Lines has one object for each event.
 */
#include "render/events/json_template.h"
#include "render/events/time_columns.h"

static const struct time_columns json_times = {
	"{\"time_ns\":", ",\"elapsed_ns\":", ",\"time\":", "\"", "null"};

static void write_stream_and_packet(const struct line_context *context,
				    G_GNUC_UNUSED struct field field, struct buffer *out)
{
	const struct packet *packet = context->cursor->packet;

	buffer_puts(out, ",\"stream\":");
	json_put_string(out, bytes_of(packet->file->name));
	buffer_puts(out, ",\"packet\":");
	buffer_put_integer(out, packet->number);
	buffer_puts(out, ",\"offset\":");
}

static void compile(struct line_builder *builder, const struct event_class *class,
		    const struct program *program, enum line_part part)
{
	struct buffer *text = &builder->text;

	if (part == LINE_PART_PACKET_HEAD) {
		line_builder_add_call(builder, NULL, write_stream_and_packet);
	} else if (part == LINE_PART_PACKET_TAIL) {
		buffer_puts(text, ",\"packet_context\":");
		json_template_add_scope(builder, program, SCOPE_PACKET_CONTEXT);
	} else {
		buffer_puts(text, ",\"name\":");
		if (class->name)
			json_put_string(text, bytes_of(class->name));
		else
			buffer_puts(text, "null");
		line_builder_add(builder, LINE_OP_EVENT_OFFSET, NULL);
		buffer_puts(text, ",\"context\":");
		json_template_add_scope(builder, program, SCOPE_COMMON_CONTEXT);
		buffer_puts(text, ",\"payload\":");
		json_template_add_scope(builder, program, SCOPE_PAYLOAD);
		buffer_puts(text, "}\n");
	}
}

static bool prepare(struct format_file *file, G_GNUC_UNUSED GError **error)
{
	if (!file->state) {
		file->state = g_new(struct line_templates, 1);
		line_templates_init(file->state, compile, NULL);
	}
	return true;
}

static void free_state(void *templates)
{
	line_templates_clear(templates);
	g_free(templates);
}

static size_t state_memory(const void *templates)
{
	return ((const struct line_templates *)templates)->bytes;
}

static void put_record(void *writer, const struct record *record)
{
	time_columns_put_line(writer, json_times, ((struct format_writer *)writer)->file->state,
			      record->cursor);
}

static void measure_record(void *writer, const struct record *record)
{
	time_columns_measure_line(writer, json_times, ((struct format_writer *)writer)->file->state,
				  record->cursor);
}

const struct format json_format = {
	.name = "json",
	.suffix = ".jsonl",
	.needs_first_time = true,
	.uses_drain = true,
	.prepare = prepare,
	.free_state = free_state,
	.state_memory = state_memory,
	.put_record = put_record,
	.measure_record = measure_record,
};
