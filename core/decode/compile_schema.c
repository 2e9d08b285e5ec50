#include "core/decode/compile_schema.h"

#include "core/decode/compiler.h"

static void add_footprint(struct schema *schema, const struct field_class *class)
{
	if (class)
		schema->footprint = saturating_add(schema->footprint, class->footprint);
}

static bool fits_in_memory(struct stream_class *stream, const struct reporter *reporter)
{
	struct schema *schema = stream->schema;

	add_footprint(schema, stream->packet_context);
	add_footprint(schema, stream->event_header);
	FOR_EACH (const struct event_class, event, stream->events) {
		add_footprint(schema, event->header_tail);
		add_footprint(schema, stream->common_context);
		add_footprint(schema, event->context);
		add_footprint(schema, event->payload);
	}
	if (schema->footprint <= schema->footprint_limit)
		return true;
	reporter_add(reporter, PROBLEM_METADATA, stream->line,
		     "with their aliases written out, the classes pass the limit of %" PRIu64
		     " MiB",
		     schema->footprint_limit / MIB);
	return false;
}

static bool compiled(const struct program *program, const struct reporter *reporter)
{
	if (program->error)
		reporter_add(reporter, PROBLEM_METADATA, program->error_line, "%s", program->error);
	return !program->error;
}

static bool may_refer_to_packet(const struct field_class *class)
{
	return class && (class->referenced_scopes & BIT(SCOPE_PACKET_CONTEXT));
}

static bool compile_stream(struct stream_class *stream, const struct reporter *reporter)
{
	stream->context_program = compile_packet_context(stream);
	if (!compiled(stream->context_program, reporter))
		return false;
	stream->header_program = compile_event_header(stream);
	if (!compiled(stream->header_program, reporter))
		return false;
	/*
	 * A field of the packet context is not hidden if another field refers to it. The classes
	 * that may do so are therefore compiled now.
	 */
	FOR_EACH (struct event_class, event, stream->events)
		if (may_refer_to_packet(stream->common_context) ||
		    may_refer_to_packet(event->context) || may_refer_to_packet(event->payload))
			program_for_class(event);
	compile_hidden_fields(stream->context_program);
	return true;
}

bool compile_schema(struct schema *schema, const struct reporter *reporter)
{
	schema->header_program = compile_packet_header(schema);
	if (!compiled(schema->header_program, reporter))
		return false;
	FOR_EACH (struct stream_class, stream, schema->streams) {
		stream_class_index_events(stream, reporter);
		if (!fits_in_memory(stream, reporter) || !compile_stream(stream, reporter))
			return false;
	}
	return true;
}

static void check_program(const struct program *program, const struct reporter *reporter)
{
	if (compiled(program, reporter) && program->spec_violation)
		reporter_add(reporter, PROBLEM_SPEC_VIOLATION, program->error_line, "%s",
			     program->spec_violation);
}

void compile_all_classes(struct schema *schema, const struct reporter *reporter)
{
	FOR_EACH (struct stream_class, stream, schema->streams) {
		check_program(stream->context_program, reporter);
		check_program(stream->header_program, reporter);
		FOR_EACH (struct event_class, event, stream->events)
			check_program(program_for_class(event), reporter);
	}
}
