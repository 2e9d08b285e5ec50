#include "render/events/json_template.h"

static void put_in_cell(struct buffer *out, const struct table_dialect *dialect, struct bytes json)
{
	char *at = buffer_reserve(out, 2 * json.size);
	uint8_t doubled = dialect ? dialect->doubled : 0;

	for (size_t i = 0; i < json.size; i++) {
		*at = at[1] = (char)json.data[i];
		at += 1 + (json.data[i] == doubled);
	}
	buffer_commit(out, at);
}

/* The quotes of a byte string are constant text of the template. */
static void write_value(const struct line_context *context, struct field field, struct buffer *out)
{
	const struct table_dialect *dialect = context->templates->dialect;
	struct buffer *json = dialect ? context->cell : out;

	context->cell->length = 0;
	if (line_node_is_byte_string(field.node))
		json_put_characters(json, field_text(field, context->scratch));
	else
		json_put_value(json, field, context->scratch);
	if (dialect)
		put_in_cell(out, dialect, bytes_of_buffer(json));
}

static void add_text(struct line_builder *builder, const char *json)
{
	put_in_cell(&builder->text, builder->templates->dialect, bytes_of(json));
}

static void add_field(struct line_builder *builder, const struct node *node);

static void add_member(struct line_builder *builder, const struct node *member)
{
	g_auto(scoped_buffer) key = {0};

	json_put_key(&key, member);
	add_text(builder, buffer_string(&key));
	add_field(builder, member);
}

/* Adds one object of the members of several structures, any of which may be NULL. */
static void add_object(struct line_builder *builder, const struct node *const *parents,
		       size_t parent_count)
{
	const char *separator = "";

	add_text(builder, "{");
	for (size_t i = 0; i < parent_count; i++) {
		for (size_t j = 0; parents[i] && j < parents[i]->child_count; j++) {
			if (!json_shows_member(&parents[i]->children[j]))
				continue;
			add_text(builder, separator);
			add_member(builder, &parents[i]->children[j]);
			separator = ",";
		}
	}
	add_text(builder, "}");
}

static void add_array(struct line_builder *builder, const struct node *node)
{
	struct line_builder element = line_builder_start_inner(builder);

	add_text(builder, "[");
	add_field(&element, node->children);
	*line_builder_add_inner(builder, LINE_OP_ARRAY, node, 1) = line_builder_finish(&element);
	add_text(builder, "]");
}

static void add_options(struct line_builder *builder, const struct node *node)
{
	const struct line_template **options =
		line_builder_add_inner(builder, LINE_OP_OPTION, node, node->child_count + 1);

	for (size_t i = 0; i <= node->child_count; i++) {
		struct line_builder option = line_builder_start_inner(builder);

		if (i == node->child_count) {
			add_text(&option, "null");
		} else if (node->class->kind == FIELD_OPTIONAL) {
			add_field(&option, &node->children[i]);
		} else {
			add_text(&option, "{");
			add_member(&option, &node->children[i]);
			add_text(&option, "}");
		}
		options[i] = line_builder_finish(&option);
	}
}

static void add_field(struct line_builder *builder, const struct node *node)
{
	enum field_kind kind = node->class->kind;

	if (line_node_is_short_integer(node) && !node->class->labels) {
		line_builder_add_integer(builder, node, false);
	} else if (line_node_is_byte_string(node)) {
		add_text(builder, "\"");
		line_builder_add(builder, LINE_OP_PLAIN_STRING, node)->write = write_value;
		add_text(builder, "\"");
	} else if (node_is_leaf(node)) {
		line_builder_add_call(builder, node, write_value);
	} else if (kind == FIELD_STRUCT || kind == FIELD_UNION) {
		add_object(builder, &node, 1);
	} else if (kind == FIELD_ARRAY) {
		add_array(builder, node);
	} else {
		add_options(builder, node);
	}
}

static bool shows_any_member(const struct node *parent)
{
	for (size_t i = 0; parent && i < parent->child_count; i++)
		if (json_shows_member(&parent->children[i]))
			return true;
	return false;
}

void json_template_add_scope(struct line_builder *builder, const struct program *program,
			     enum scope scope)
{
	const struct node *roots[] = {
		program->roots[scope],
		scope == SCOPE_COMMON_CONTEXT ? program->roots[SCOPE_SPECIFIC_CONTEXT] : NULL};
	bool is_csv = builder->templates->dialect == &csv_dialect;
	/* An object with a member has quotes in it, so its CSV cell needs quotes around it. */
	const char *quote =
		is_csv && (shows_any_member(roots[0]) || shows_any_member(roots[1])) ? "\"" : "";

	buffer_puts(&builder->text, quote);
	add_object(builder,

		   roots, G_N_ELEMENTS(roots));
	buffer_puts(&builder->text, quote);
}
