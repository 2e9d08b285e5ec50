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

#include "render/events/line_op.h"

/* A builder makes one template. A format appends constant text to `text`, then adds a value. */
struct line_builder {
	struct line_templates *templates;
	struct buffer text;
	GArray *ops;
};

/* Each class has these three templates. The classes of one stream class share the last two. */
enum line_part {
	LINE_PART_EVENT,
	LINE_PART_PACKET_HEAD, /* like the tail, run once for each packet */
	LINE_PART_PACKET_TAIL,
	LINE_PART_COUNT,
};

/* Builds one part of the line of a class. */
typedef void line_compiler(struct line_builder *builder, const struct event_class *class,
			   const struct program *program, enum line_part part);

/* A hash table with linear probing. A full table is replaced and never changed again. */
struct line_table {
	size_t mask, count;
	_Atomic(const struct line_template *) entries[];
};

struct line_templates {
	line_compiler *compile;
	const void *settings;		     /* for `compile` and the value writers */
	const struct table_dialect *dialect; /* NULL but in CSV and TSV */
	_Atomic(struct line_table *) table;
	pthread_mutex_t lock;
	struct arena arena;
	atomic_size_t bytes; /* an estimate of the memory that the templates take */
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

/* line_templates_find() for LINE_PART_EVENT, without a call in the usual case. */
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
struct line_builder line_builder_start_inner(const struct line_builder *outer);
/* Frees the builder, and returns its template. */
struct line_template *line_builder_finish(struct line_builder *builder);

/* Returns whether the node is a small integer of fixed length. */
static inline bool line_node_is_short_integer(const struct node *node)
{
	return node_is_small_integer(node) && node->class->bits;
}

/* Returns whether the node is a string that is not in UTF-16 or UTF-32. */
static inline bool line_node_is_byte_string(const struct node *node)
{
	return node_is_text(node) && node->class->unit_bytes == 1;
}

/* Writes the rest of a line, from one of its operations on. */
void line_put_from(const struct line_context *context, const struct line_template *line,
		   struct buffer *out, char *at, const struct line_op *op);

/* Writes and commits the line of the cursor's event. `line->room` must be reserved at `at`. */
static inline void line_put(const struct line_context *context, const struct line_template *line,
			    struct buffer *out, char *at)
{
	line_put_from(context, line, out, at, line->ops);
}

/* Returns how many bytes line_put() would write. The content of `trial` is replaced. */
size_t line_length(const struct line_context *context, const struct line_template *line,
		   struct buffer *trial);
