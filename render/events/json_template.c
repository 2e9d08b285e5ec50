#include "render/events/json_template.h"

/* JSON is written with or without the escapes of a table's cell. */
struct embedding {
	/* Each occurrence of this byte is written twice. It is 0 if the JSON stands alone. */
	char doubled;
	line_value_writer *write_value, *write_characters;
};

static void put_embedded(struct buffer *out, char doubled, struct bytes json)
{
	char *at = buffer_reserve(out, 2 * json.size);

	for (size_t i = 0; i < json.size; i++) {
		*at = at[1] = (char)json.data[i];
		at += 1 + (json.data[i] == (uint8_t)doubled);
	}
	buffer_commit(out, at);
}

static void write_value(const struct line_context *context, struct field field, struct buffer *out)
{
	json_put_value(out, field, context->scratch);
}

static void write_characters(const struct line_context *context, struct field field,
			     struct buffer *out)
{
	json_put_characters(out, field_text(field, context->scratch));
}

static void write_embedded(const struct line_context *context, struct field field,
			   line_value_writer *write, char doubled, struct buffer *out)
{
	context->cell->length = 0;
	write(context, field, context->cell);
	put_embedded(out, doubled, bytes_of_buffer(context->cell));
}

static void write_csv_value(const struct line_context *context, struct field field,
			    struct buffer *out)
{
	write_embedded(context, field, write_value, '"', out);
}

static void write_csv_characters(const struct line_context *context, struct field field,
				 struct buffer *out)
{
	write_embedded(context, field, write_characters, '"', out);
}

static void write_tsv_value(const struct line_context *context, struct field field,
			    struct buffer *out)
{
	write_embedded(context, field, write_value, '\\', out);
}

static void write_tsv_characters(const struct line_context *context, struct field field,
				 struct buffer *out)
{
	write_embedded(context, field, write_characters, '\\', out);
}

/* JSON is UTF-8 with no control bytes, so a cell has only one byte to escape. */
static const struct embedding no_embedding = {0, write_value, write_characters},
			      csv_embedding = {'"', write_csv_value, write_csv_characters},
			      tsv_embedding = {'\\', write_tsv_value, write_tsv_characters};

static void add_text(struct line_builder *builder, const struct embedding *embedding,
		     const char *json)
{
	put_embedded(&builder->text, embedding->doubled, bytes_of(json));
}

static void add_field(struct line_builder *builder, const struct embedding *embedding,
		      const struct node *node);

static void add_member(struct line_builder *builder, const struct embedding *embedding,
		       const struct node *member)
{
	g_auto(scoped_buffer) key = {0};

	json_put_key(&key, member);
	add_text(builder, embedding, buffer_string(&key));
	add_field(builder, embedding, member);
}

/* Adds one object of the members of several structures, any of which may be NULL. */
static void add_object(struct line_builder *builder, const struct embedding *embedding,
		       const struct node *const *parents, size_t parent_count)
{
	const char *separator = "";

	add_text(builder, embedding, "{");
	for (size_t i = 0; i < parent_count; i++) {
		for (size_t j = 0; parents[i] && j < parents[i]->child_count; j++) {
			if (!json_shows_member(&parents[i]->children[j]))
				continue;
			add_text(builder, embedding, separator);
			add_member(builder, embedding, &parents[i]->children[j]);
			separator = ",";
		}
	}
	add_text(builder, embedding, "}");
}

static void add_array(struct line_builder *builder, const struct embedding *embedding,
		      const struct node *node)
{
	struct line_builder element = line_builder_start_inner(builder);

	add_text(builder, embedding, "[");
	add_field(&element, embedding, node->children);
	*line_builder_add_inner(builder, LINE_OP_ARRAY, node, 1) = line_builder_finish(&element);
	add_text(builder, embedding, "]");
}

static void add_options(struct line_builder *builder, const struct embedding *embedding,
			const struct node *node)
{
	const struct line_template **options =
		line_builder_add_inner(builder, LINE_OP_OPTION, node, node->child_count + 1);

	for (size_t i = 0; i <= node->child_count; i++) {
		struct line_builder option = line_builder_start_inner(builder);

		if (i == node->child_count) {
			add_text(&option, embedding, "null");
		} else if (node->class->kind == FIELD_OPTIONAL) {
			add_field(&option, embedding, &node->children[i]);
		} else {
			add_text(&option, embedding, "{");
			add_member(&option, embedding, &node->children[i]);
			add_text(&option, embedding, "}");
		}
		options[i] = line_builder_finish(&option);
	}
}

static void add_field(struct line_builder *builder, const struct embedding *embedding,
		      const struct node *node)
{
	enum field_kind kind = node->class->kind;

	if (line_node_is_short_integer(node) && !node->class->labels) {
		line_builder_add_integer(builder, node, false);
	} else if (line_node_is_byte_string(node)) {
		add_text(builder, embedding, "\"");
		line_builder_add(builder, LINE_OP_PLAIN_STRING, node)->write =
			embedding->write_characters;
		add_text(builder, embedding, "\"");
	} else if (node_is_leaf(node)) {
		line_builder_add_call(builder, node, embedding->write_value);
	} else if (kind == FIELD_STRUCT || kind == FIELD_UNION) {
		add_object(builder, embedding, &node, 1);
	} else if (kind == FIELD_ARRAY) {
		add_array(builder, embedding, node);
	} else {
		add_options(builder, embedding, node);
	}
}

static bool shows_any_member(const struct node *parent)
{
	for (size_t i = 0; parent && i < parent->child_count; i++)
		if (json_shows_member(&parent->children[i]))
			return true;
	return false;
}

void json_template_add_scope(struct line_builder *builder, const struct table_dialect *dialect,
			     const struct program *program, enum scope scope)
{
	const struct node *roots[] = {
		program->roots[scope],
		scope == SCOPE_COMMON_CONTEXT ? program->roots[SCOPE_SPECIFIC_CONTEXT] : NULL};
	bool is_csv = dialect == &csv_dialect;
	/* An object with a member has quotes in it, so its CSV cell needs quotes around it. */
	const char *quote =
		is_csv && (shows_any_member(roots[0]) || shows_any_member(roots[1])) ? "\"" : "";

	buffer_puts(&builder->text, quote);
	add_object(builder,
		   is_csv    ? &csv_embedding
		   : dialect ? &tsv_embedding
			     : &no_embedding,
		   roots, G_N_ELEMENTS(roots));
	buffer_puts(&builder->text, quote);
}
