#include "render/events/line_template.h"

#include "core/util/number_format.h"
#include "render/events/flat_line.h"

#define FIRST_TABLE_SIZE 16

static void *allocate(struct line_templates *templates, size_t size)
{
	templates->bytes += size;
	return arena_alloc(&templates->arena, size);
}

static struct line_table *new_table(struct line_templates *templates, size_t size)
{
	struct line_table *table =
		allocate(templates, sizeof(*table) + size * sizeof(*table->entries));

	table->mask = size - 1;
	return table;
}

void line_templates_init(struct line_templates *templates, line_compiler *compile,
			 const void *settings)
{
	*templates = (struct line_templates){.compile = compile, .settings = settings};
	pthread_mutex_init(&templates->lock, NULL);
	templates->table = new_table(templates, FIRST_TABLE_SIZE);
}

void line_templates_clear(struct line_templates *templates)
{
	arena_clear(&templates->arena);
	pthread_mutex_destroy(&templates->lock);
}

/* Returns the template that has the key, or else NULL. `place` is where the search ended. */
static const struct line_template *search(struct line_table *table, uint64_t key, size_t *place)
{
	for (*place = key & table->mask;; *place = (*place + 1) & table->mask) {
		const struct line_template *entry = table->entries[*place];

		if (!entry || entry->key == key)
			return entry;
	}
}

static void insert(struct line_table *table, const struct line_template *entry)
{
	size_t place;

	search(table, entry->key, &place);
	table->entries[place] = entry;
	table->count++;
}

/* Other threads may still be searching the old table, so it stays in the arena. */
static void grow_table(struct line_templates *templates)
{
	struct line_table *old = templates->table,
			  *table = new_table(templates, 4 * (old->mask + 1));

	for (size_t i = 0; i <= old->mask; i++)
		if (old->entries[i])
			insert(table, old->entries[i]);
	templates->table = table;
}

static struct line_builder start_builder(struct line_templates *templates)
{
	return (struct line_builder){.templates = templates,
				     .ops = g_array_new(false, false, sizeof(struct line_op))};
}

static void find_lead(struct line_template *line)
{
	const struct line_op *tail = line->ops + (line->ops->kind == LINE_OP_TEXT);

	if (tail->kind != LINE_OP_PACKET_TAIL)
		return;
	for (line->after_lead = line->ops; line->after_lead <= tail; line->after_lead++) {
		memcpy(line->lead + line->lead_length, line->after_lead->text, LINE_TEXT_BLOCK);
		line->lead_length += line->after_lead->text_length;
	}
}

static const struct line_template *compile(struct line_templates *templates, uint64_t key,
					   const struct decoder *decoder, enum line_part part)
{
	LOCK_SCOPE(&templates->lock);
	size_t place;
	const struct line_template *found = search(templates->table, key, &place);

	if (found)
		return found;

	struct line_builder builder = start_builder(templates);

	templates->compile(&builder, decoder->class, decoder->program, part);

	struct line_template *line = line_builder_finish(&builder);
	size_t flat_size = flat_line_size(line);

	line->key = key;
	find_lead(line);
	if (flat_size)
		line->flat = flat_line_init(allocate(templates, flat_size), line);
	if (templates->table->count > templates->table->mask / 4)
		grow_table(templates);
	insert(templates->table, line);
	return line;
}

const struct line_template *line_templates_find(struct line_templates *templates,
						const struct decoder *decoder, enum line_part part)
{
	/* The number of a class is never used again, even after its schema has been freed. */
	const struct event_class *owner =
		part == LINE_PART_EVENT ? decoder->class : decoder->stream_class->events->pdata[0];
	uint64_t key = (uint64_t)owner->number * LINE_PART_COUNT + part;
	size_t place;
	const struct line_template *line = search(templates->table, key, &place);

	return line ? line : compile(templates, key, decoder, part);
}

struct line_op *line_builder_add(struct line_builder *builder, enum line_op_kind kind,
				 const struct node *node)
{
	const char *text = buffer_string(&builder->text);

	do {
		struct line_op op = {.text_length = MIN(builder->text.length, LINE_TEXT_BLOCK),
				     .kind = builder->text.length > LINE_TEXT_BLOCK ? LINE_OP_TEXT
										    : kind,
				     .node = node};

		memcpy(op.text, text, op.text_length);
		text += op.text_length;
		builder->text.length -= op.text_length;
		g_array_append_val(builder->ops, op);
	} while (builder->text.length);
	return &g_array_index(builder->ops, struct line_op, builder->ops->len - 1);
}

void line_builder_add_call(struct line_builder *builder, const struct node *node,
			   line_value_writer *write)
{
	static atomic_uint_fast64_t last_serial;
	bool has_labels = line_node_is_short_integer(node) && node->class->labels;
	struct line_op *op =
		line_builder_add(builder, has_labels ? LINE_OP_LABELS : LINE_OP_CALL, node);

	op->write = write;
	op->serial = ++last_serial;
}

void line_builder_add_integer(struct line_builder *builder, const struct node *node, bool is_hex)
{
	/* A signed integer in hex extends its sign to a whole digit, which a mask cannot do. */
	if (!node->is_plain || node->offset % 8 || node->offset / 8 > UINT32_MAX ||
	    (is_hex && node->is_signed && node->spare_bits % 4)) {
		line_builder_add(builder, is_hex ? LINE_OP_PACKED_HEX : LINE_OP_PACKED_DECIMAL,
				 node);
		return;
	}

	struct line_op *op =
		line_builder_add(builder, is_hex ? LINE_OP_HEX : LINE_OP_DECIMAL, node);

	op->slot = node->slot;
	op->byte_offset = node->offset / 8;
	op->mask = node->mask;
	op->sign_bit = node->is_signed ? node->mask / 2 + 1 : 0;
	op->tiny_end = node->is_signed ? MIN(op->sign_bit, 10000) : 10000;
}

const struct line_template **line_builder_add_inner(struct line_builder *builder,
						    enum line_op_kind kind, const struct node *node,
						    size_t count)
{
	const struct line_template **inner =
		allocate(builder->templates, count * sizeof(const struct line_template *));

	line_builder_add(builder, kind, node)->inner = inner;
	return inner;
}

struct line_builder line_builder_start_inner(const struct line_builder *outer)
{
	return start_builder(outer->templates);
}

struct line_template *line_builder_finish(struct line_builder *builder)
{
	line_builder_add(builder, LINE_OP_END, NULL);

	size_t count = builder->ops->len, ops_size = count * sizeof(struct line_op);
	struct line_template *line = allocate(builder->templates, sizeof(*line) + ops_size);

	memcpy(line->ops, builder->ops->data, ops_size);
	for (size_t i = 0; i < count; i++)
		line->text_length += line->ops[i].text_length;
	line->room = line->text_length + count * NUMBER_ROOM;
	g_array_unref(builder->ops);
	buffer_clear(&builder->text);
	return line;
}
