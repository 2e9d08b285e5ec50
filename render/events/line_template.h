/*
 * A line template is the line of one event class in one format, prepared once: a list of
 * operations, each of which writes a constant text and then one value. Text, JSON Lines, CSV and
 * TSV differ only in the templates that they build. line_put.c runs a template to write a line, and
 * line_length.c runs the same template to measure the line without writing it.
 *
 * Structures leave nothing in a template but their constant text. The element of an array, and
 * each option of a variant, has an inner template.
 *
 * A `struct line_templates` owns the templates of one format and style, and compiles each when it
 * is first needed. Any thread may ask it for one. Its lock guards its arena and is taken only to
 * compile; while it is held, the only other lock that is taken is that of a schema.
 */
#pragma once

#include "core/index/stream_cursor.h"
#include "render/events/drain.h"

/* An operation has at most this much constant text, and always copies this much. */
#define LINE_TEXT_BLOCK 32

/* This is what a template needs while it runs. It belongs to one thread. */
struct line_context {
	struct line_templates *templates;
	struct stream_cursor *cursor;
	struct buffer *scratch, *cell; /* Both are working space for a line_value_writer. */
	struct drain *drain;	       /* `drain` may be NULL. */
	void *state;		       /* `state` is for the format's own value writers. */
};

/* Appends a value for which there is no operation. It must write the same bytes on each call. */
typedef void line_value_writer(const struct line_context *context, struct field field,
			       struct buffer *out);

enum line_op_kind {
	/* These two are for integers that one load reads, which most are. */
	LINE_OP_DECIMAL,
	LINE_OP_HEX,
	/* These two are for bit fields and big-endian integers. */
	LINE_OP_PACKED_DECIMAL,
	LINE_OP_PACKED_HEX,
	/* `LINE_OP_C_STRING` writes a string with the escapes of the text format. */
	LINE_OP_C_STRING,
	/* These two copy a string in which no byte needs an escape, and else call `write`. */
	LINE_OP_PLAIN_STRING,
	LINE_OP_CSV_STRING,
	/* These three write text that all events of a packet share; see enum line_part. */
	LINE_OP_PACKET_HEAD,
	LINE_OP_PACKET_TAIL,
	/* `LINE_OP_EVENT_OFFSET` writes the head, the event's offset and the tail. */
	LINE_OP_EVENT_OFFSET,
	/* `LINE_OP_PACKET_FIELDS` runs inner[0] on the fields of the packet context. */
	LINE_OP_PACKET_FIELDS,
	LINE_OP_CALL, /* `LINE_OP_CALL` calls `write`. */
	/*
	 * `LINE_OP_LABELS` does the same for an integer, but remembers what was written for recent
	 * values.
	 */
	LINE_OP_LABELS,
	/* These two run inner[0] for each element, with commas between. */
	LINE_OP_ARRAY,
	/* An indexed array also writes " [" and the index before each element. */
	LINE_OP_INDEXED_ARRAY,
	/*
	 * `LINE_OP_OPTION` runs the inner template of the option taken. One more stands for an
	 * absent option.
	 */
	LINE_OP_OPTION,
	LINE_OP_TEXT, /* `LINE_OP_TEXT` has only a part of a long constant text. */
	LINE_OP_END,  /* `LINE_OP_END` has only its constant text. */
};

/* An operation fills 64 bytes, and the common ones need nothing from outside it. */
struct line_op {
	char text[LINE_TEXT_BLOCK];
	uint8_t text_length;
	uint8_t kind; /* `kind` is an enum line_op_kind. */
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
	uint64_t key;	    /* `key` tells the class and the part. An inner template has none. */
	size_t text_length; /* `text_length` is the sum over all operations. */
	size_t room;	    /* `room` is enough for that text and for a number in each operation. */
	const struct flat_line *flat; /* `flat` is NULL unless flat_line.h can measure the line. */
	struct line_op ops[];
};

/* A builder makes one template. A format appends constant text to `text`, then adds a value. */
struct line_builder {
	struct line_templates *templates;
	struct buffer text;
	GArray *ops;
};

/* Each class has these three templates. The classes of one stream class share the last two. */
enum line_part {
	LINE_PART_EVENT,
	LINE_PART_PACKET_HEAD, /* These two are run once for each packet. */
	LINE_PART_PACKET_TAIL,
	LINE_PART_COUNT,
};

/* Builds one part of the line of a class. */
typedef void line_compiler(struct line_builder *builder, const struct event_class *class,
			   const struct program *program, enum line_part part);

/* This is a hash table with linear probing. A full table is replaced and never changed again. */
struct line_table {
	size_t mask, count;
	_Atomic(const struct line_template *) entries[];
};

struct line_templates {
	line_compiler *compile;
	const void *settings; /* `compile` and the value writers use these. */
	_Atomic(struct line_table *) table;
	pthread_mutex_t lock;
	struct arena arena;
	atomic_size_t bytes; /* `bytes` estimates the memory that the templates take. */
};

/* `settings` must outlive the templates. */
void line_templates_init(struct line_templates *templates, line_compiler *compile,
			 const void *settings);
void line_templates_clear(struct line_templates *templates);
/* Returns a template for the event that the decoder has just decoded. */
const struct line_template *line_templates_find(struct line_templates *templates,
						const struct decoder *decoder, enum line_part part);

/* Returns the template for LINE_PART_EVENT if one look at the table finds it, or else NULL. */
static ALWAYS_INLINE const struct line_template *
line_templates_peek_event(struct line_templates *templates, const struct decoder *decoder)
{
	struct line_table *table = atomic_load_explicit(&templates->table, memory_order_acquire);
	uint64_t key = (uint64_t)decoder->class->number * LINE_PART_COUNT;
	const struct line_template *line =
		atomic_load_explicit(&table->entries[key & table->mask], memory_order_acquire);

	return LIKELY(line && line->key == key) ? line : NULL;
}

/* This is line_templates_find() for LINE_PART_EVENT, without a call in the usual case. */
static ALWAYS_INLINE const struct line_template *
line_templates_find_event(struct line_templates *templates, const struct decoder *decoder)
{
	const struct line_template *line = line_templates_peek_event(templates, decoder);

	return LIKELY(line) ? line : line_templates_find(templates, decoder, LINE_PART_EVENT);
}

/* Adds an operation after the constant text so far, and returns it for the caller to complete. */
struct line_op *line_builder_add(struct line_builder *builder, enum line_op_kind kind,
				 const struct node *node);
/* The node may be NULL. If it is an integer, `write` must depend on nothing but its value. */
void line_builder_add_call(struct line_builder *builder, const struct node *node,
			   line_value_writer *write);
/* Adds the digits of an integer, for which line_node_is_short_integer() must be true. */
void line_builder_add_integer(struct line_builder *builder, const struct node *node, bool is_hex);
/* Adds an operation with room for `count` inner templates, which the caller must set. */
const struct line_template **line_builder_add_inner(struct line_builder *builder,
						    enum line_op_kind kind, const struct node *node,
						    size_t count);
/* Starts an inner template. */
struct line_builder line_builder_start_inner(const struct line_builder *outer);
/* Frees the builder, and returns its template. */
struct line_template *line_builder_finish(struct line_builder *builder);

static inline bool line_node_is_short_integer(const struct node *node)
{
	return node->class->kind == FIELD_INTEGER && node->class->bits && node->class->bits <= 64;
}

/* Returns whether the node is a string that is not in UTF-16 or UTF-32. */
static inline bool line_node_is_byte_string(const struct node *node)
{
	return (node->class->kind == FIELD_STRING || node->class->kind == FIELD_TEXT) &&
	       node->class->unit_bytes == 1;
}

/*
 * Writes the line of the cursor's event from `at` on, and commits it. The caller must have reserved
 * `line->room` there.
 */
void line_put(const struct line_context *context, const struct line_template *line,
	      struct buffer *out, char *at);
/* Returns how many bytes line_put() would write. The content of `trial` is replaced. */
size_t line_length(const struct line_context *context, const struct line_template *line,
		   struct buffer *trial);
