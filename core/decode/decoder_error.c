/*
 * Describes the faults of the decoder for the user.
 */
#include "core/decode/decoder.h"
#include "core/util/number_format.h"

static void put_subject(const struct decoder *decoder, struct buffer *out)
{
	if (decoder->class)
		buffer_printf(out, "event `%s`: ", event_class_label(decoder->class));
	if (decoder->fault.node) {
		node_path(decoder->fault.node, out);
		buffer_putc(out, ' ');
	} else if (decoder->fault.kind == FAULT_OVERRUN) {
		buffer_puts(out, "the padding for an alignment ");
	}
}

void decoder_explain(const struct decoder *decoder, struct buffer *out)
{
	static const char *const plain[] = {
		[FAULT_UNTERMINATED] = "has no end before the end of the content",
		[FAULT_NO_SOURCE] = "depends on a field that is absent, or wider than 64 bits",
		[FAULT_TOO_HEAVY] = "would render past the limit of 256 MiB for an event",
		[FAULT_BYTE_ORDER] = "changes the byte order in the middle of a byte",
		[FAULT_PARTIAL_UNIT] = "ends in the middle of a code unit",
		[FAULT_UNION_SIZES] = "is a union whose members differ in size",
		[FAULT_EMPTY_EVENT] = "it has no bits, which is forbidden",
		[FAULT_ZEROS] = "found zeros, expected an event",
	};
	const struct decoder_error *fault = &decoder->fault;
	uint64_t left = decoder->end - MIN(fault->position, decoder->end);

	put_subject(decoder, out);
	switch (fault->kind) {
	case FAULT_OVERRUN:
		buffer_printf(out, "needs %" PRIu64 " bits, but only %" PRIu64 " remain",
			      (uint64_t)fault->value - fault->position, left);
		break;
	case FAULT_LENGTH:
		buffer_puts(out, "has the length ");
		buffer_put_integer(out, fault->value);
		buffer_printf(out, ", but only %" PRIu64 " bits remain", left);
		break;
	case FAULT_UNKNOWN_ID:
		buffer_printf(out,
			      "unknown event id %" PRIu64 ": stream class %" PRIu64
			      " declares none such",
			      decoder->id, decoder->stream_class->id);
		break;
	case FAULT_BAD_CLASS:
		buffer_printf(out, "its class cannot be read (metadata line %" PRIu64 ": %s)",
			      program_for_class(decoder->class)->error_line,
			      program_for_class(decoder->class)->error);
		break;
	case FAULT_NO_OPTION:
		buffer_puts(out, "has no option for the selector value ");
		buffer_put_integer(out, fault->value);
		break;
	default:
		buffer_puts(out, plain[fault->kind]);
	}
}
