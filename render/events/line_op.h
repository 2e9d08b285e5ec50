/* The operations that a line template is made of; see line_template.h. */
#pragma once

#include "core/index/stream_cursor.h"
#include "render/events/drain.h"

/* An operation has at most this much constant text, and always copies this much. */
#define LINE_TEXT_BLOCK 32

/* What a template needs while it runs. It belongs to one thread. */
struct line_context {
	struct line_templates *templates;
	struct stream_cursor *cursor;
	struct buffer *scratch, *cell; /* Both are working space for a line_value_writer. */
	struct drain *drain;	       /* may be NULL */
	void *state;		       /* for the format's own value writers */
};

/* Appends a value for which there is no operation. It must write the same bytes on each call. */
typedef void line_value_writer(const struct line_context *context, struct field field,
			       struct buffer *out);

enum line_op_kind {
	/* For integers that one load reads, which most are. */
	LINE_OP_DECIMAL,
	LINE_OP_HEX,
	/* For bit fields and big-endian integers. */
	LINE_OP_PACKED_DECIMAL,
	LINE_OP_PACKED_HEX,
	LINE_OP_C_STRING, /* with the escapes of the text format */
	/* These two copy a string in which no byte needs an escape, and else call `write`. */
	LINE_OP_PLAIN_STRING,
	LINE_OP_CSV_STRING,
	/* These three write text that all events of a packet share; see enum line_part. */
	LINE_OP_PACKET_HEAD,
	LINE_OP_PACKET_TAIL,
	LINE_OP_EVENT_OFFSET,  /* the head, the event's offset and the tail */
	LINE_OP_PACKET_FIELDS, /* runs inner[0] on the fields of the packet context */
	LINE_OP_CALL,	       /* calls `write` */
	LINE_OP_LABELS, /* the same for an integer, but remembers the text of recent values */
	/* These two run inner[0] for each element, with commas between. */
	LINE_OP_ARRAY,
	/* An indexed array also writes " [" and the index before each element. */
	LINE_OP_INDEXED_ARRAY,
	/* Runs the inner template of the option taken. One more stands for an absent option. */
	LINE_OP_OPTION,
	LINE_OP_TEXT, /* only a part of a long constant text */
	LINE_OP_END,  /* only its constant text */
};

/* An operation fills 64 bytes, and the common ones need nothing from outside it. */
struct line_op {
	char text[LINE_TEXT_BLOCK];
	uint8_t text_length;
	uint8_t kind;	   /* an enum line_op_kind */
	uint16_t tiny_end; /* A LINE_OP_DECIMAL with bits below this has no sign, and few digits. */
	union {
		/* LINE_OP_DECIMAL and LINE_OP_HEX have these copies of what their node says. */
		struct {
			uint32_t slot, byte_offset;
			uint64_t mask, sign_bit; /* The second is 0 for an unsigned integer. */
		};
		struct {
			uint64_t serial; /* No two LINE_OP_LABELS in the process have the same. */
			const struct node *node;
			union {
				const struct line_template **inner;
				line_value_writer *write;
			};
		};
	};
};

struct line_template {
	uint64_t key;		      /* of the class and the part; an inner template has none */
	size_t text_length;	      /* the sum over all operations */
	size_t room;		      /* enough for that text and for a number in each operation */
	const struct flat_line *flat; /* NULL unless flat_line.h can measure the line */
	/*
	 * Most lines start with constant text and the packet's tail. `lead` is that text, and the
	 * operations after the tail start at `after_lead`, which is NULL for any other line.
	 */
	const struct line_op *after_lead;
	size_t lead_length;
	char lead[2 * LINE_TEXT_BLOCK];
	struct line_op ops[];
};
