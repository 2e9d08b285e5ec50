#include "render/events/text_template.h"

#include "render/value/text_value.h"

static const struct text_settings *settings_of(const struct line_templates *templates)
{
	return templates->settings;
}

static const struct text_colors *colors_of(const struct line_templates *templates)
{
	return &text_colors[settings_of(templates)->style.color];
}

static void put_colored(struct buffer *out, const char *color, const char *text, const char *reset)
{
	buffer_puts(out, color);
	buffer_put_printable(out, text);
	buffer_puts(out, reset);
}

void text_template_put_header_name(struct buffer *out, const struct text_style *style,
				   const char *name)
{
	const struct text_colors *colors = &text_colors[style->color];

	put_colored(out, colors->header_name, name, colors->reset);
	buffer_puts(out, " = ");
}

static void put_field_name(struct buffer *out, const struct text_colors *colors, const char *name)
{
	put_colored(out, colors->field_name, name, colors->reset);
	buffer_puts(out, " = ");
}

static void write_labels(const struct line_context *context, struct field field, struct buffer *out)
{
	text_value_put_labels(out, field, colors_of(context->templates));
}

static void write_integer(G_GNUC_UNUSED const struct line_context *context, struct field field,
			  struct buffer *out)
{
	text_value_put_integer(out, field);
}

static void write_value(const struct line_context *context, struct field field, struct buffer *out)
{
	text_value_put(out, field, context->scratch);
}

/* Adds a field that has no members, without its labels and its color. */
static void add_bare_value(struct line_builder *builder, const struct node *node)
{
	const struct field_class *class = node->class;

	if (line_node_is_short_integer(node) && class->base >= 10) {
		buffer_puts(&builder->text, class->base == 16 ? "0x" : "");
		line_builder_add_integer(builder, node, class->base == 16);
	} else if (line_node_is_byte_string(node)) {
		buffer_putc(&builder->text, '"');
		line_builder_add(builder, LINE_OP_C_STRING, node);
		buffer_putc(&builder->text, '"');
	} else {
		line_builder_add_call(builder, node,
				      class->kind == FIELD_INTEGER ? write_integer : write_value);
	}
}

static void add_leaf(struct line_builder *builder, const struct node *node)
{
	const struct text_colors *colors = colors_of(builder->templates);
	bool has_labels = node->class->kind == FIELD_INTEGER && node->class->labels;

	if (has_labels) {
		buffer_puts(&builder->text, "( ");
		line_builder_add_call(builder, node, write_labels);
		buffer_puts(&builder->text, " : container = ");
	}
	buffer_puts(&builder->text, colors->value);
	add_bare_value(builder, node);
	buffer_puts(&builder->text, colors->reset);
	buffer_puts(&builder->text, has_labels ? " )" : "");
}

static void add_field(struct line_builder *builder, const struct node *node, bool has_names);

static const struct line_template *inner_template(const struct line_builder *outer,
						  const char *before, const struct node *node,
						  const char *after, bool has_names)
{
	struct line_builder builder = line_builder_start_inner(outer);

	buffer_puts(&builder.text, before);
	if (node)
		add_field(&builder, node, has_names);
	buffer_puts(&builder.text, after);
	return line_builder_finish(&builder);
}

static void add_array(struct line_builder *builder, const struct node *node, bool has_names)
{
	buffer_putc(&builder->text, '[');

	const struct line_template **element = line_builder_add_inner(
		builder, has_names ? LINE_OP_INDEXED_ARRAY : LINE_OP_ARRAY, node, 1);

	*element = inner_template(builder, has_names ? "] = " : " ", node->children, "", has_names);
	buffer_puts(&builder->text, " ]");
}

static void add_options(struct line_builder *builder, const struct node *node, bool has_names)
{
	const struct line_template **options =
		line_builder_add_inner(builder, LINE_OP_OPTION, node, node->child_count + 1);
	bool has_braces = !node->class->is_mask;

	for (size_t i = 0; i < node->child_count; i++)
		options[i] = inner_template(builder, has_braces ? "{ " : "", &node->children[i],
					    has_braces ? " }" : "", has_names);
	options[node->child_count] = inner_template(builder, ABSENT_TEXT, NULL, "", has_names);
}

/* Adds the opening brace and the members. It returns the separator for one more member. */
static const char *add_members(struct line_builder *builder, const struct node *node,
			       bool has_names)
{
	const char *separator = " ";

	buffer_putc(&builder->text, '{');
	for (size_t i = 0; i < node->child_count; i++) {
		const struct node *child = &node->children[i];

		if (child->is_hidden || node_is_padding(child))
			continue;
		buffer_puts(&builder->text, separator);
		if (has_names)
			put_field_name(&builder->text, colors_of(builder->templates),
				       node_name(child));
		add_field(builder, child, has_names);
		separator = ", ";
	}
	return separator;
}

static void add_field(struct line_builder *builder, const struct node *node, bool has_names)
{
	enum field_kind kind = node->class->kind;

	if (node_is_leaf(node)) {
		add_leaf(builder, node);
	} else if (kind == FIELD_STRUCT || kind == FIELD_UNION) {
		add_members(builder, node, has_names);
		buffer_puts(&builder->text, " }");
	} else if (kind == FIELD_ARRAY) {
		add_array(builder, node, has_names);
	} else {
		add_options(builder, node, has_names);
	}
}

/* The first member of `debug_info` looks up all three. */
static void write_binary(const struct line_context *context, G_GNUC_UNUSED struct field field,
			 struct buffer *out)
{
	struct buffer *members = context->state;

	debug_info_get(settings_of(context->templates)->symbols, context->cursor, members);
	for (size_t i = 0; i < DEBUG_INFO_MEMBER_COUNT; i++)
		buffer_string(&members[i]);
	text_value_put_string(out, bytes_of_buffer(&members[DEBUG_INFO_BIN]));
}

static void write_function(const struct line_context *context, G_GNUC_UNUSED struct field field,
			   struct buffer *out)
{
	text_value_put_string(out,
			      bytes_of_buffer((struct buffer *)context->state + DEBUG_INFO_FUNC));
}

static void write_source(const struct line_context *context, G_GNUC_UNUSED struct field field,
			 struct buffer *out)
{
	text_value_put_string(out,
			      bytes_of_buffer((struct buffer *)context->state + DEBUG_INFO_SRC));
}

/* Adds a common context, with `debug_info` as its last member. */
static void add_context_with_debug_info(struct line_builder *builder, const struct node *context,
					bool has_names)
{
	static const struct {
		const char *name;
		line_value_writer *write;
	} members[] = {{"bin", write_binary}, {"func", write_function}, {"src", write_source}};
	const struct text_colors *colors = colors_of(builder->templates);
	const char *name = settings_of(builder->templates)->style.debug_info_name;

	buffer_puts(&builder->text, add_members(builder, context, has_names));
	if (has_names)
		put_field_name(&builder->text, colors, name ? name : "debug_info");
	for (size_t i = 0; i < G_N_ELEMENTS(members); i++) {
		buffer_puts(&builder->text, i ? ", " : "{ ");
		if (has_names)
			put_field_name(&builder->text, colors, members[i].name);
		buffer_puts(&builder->text, colors->value);
		line_builder_add_call(builder, NULL, members[i].write);
		buffer_puts(&builder->text, colors->reset);
	}
	buffer_puts(&builder->text, " } }");
}

/* Writes the items that stand between the delta and the class's name. */
struct header_writer {
	struct buffer *out;
	const struct text_style *style;
	bool has_names;
	bool needs_comma; /* With names, every item has a comma before it if the line has a time. */
	bool has_items;
};

/* Writes one item, as in `trace:hostname = host` or as one part of `host:process:(42)`. */
static void put_header_item(struct header_writer *header, enum text_fields field, const char *name,
			    const char *value)
{
	if (!value || !(text_style_fields(header->style) & field))
		return;
	buffer_puts(header->out, header->needs_comma ? ", " : "");
	if (header->has_names)
		text_template_put_header_name(header->out, header->style, name);
	else if (header->has_items)
		buffer_putc(header->out, ':');
	buffer_put_printable(header->out, value);
	header->has_items = true;
}

static void write_trace_name(const struct line_context *context, G_GNUC_UNUSED struct field field,
			     struct buffer *out)
{
	const char *name = context->cursor->packet->file->trace->full_name;

	buffer_put_printable(out, name ? name : "");
}

/*
 * Traces with one schema differ in their names, so the name is the head of the packet's text.
 * babeltrace2 punctuates it unlike the other items: with one comma too many, or with nothing.
 */
static void add_trace_name(struct line_builder *builder, struct header_writer *header)
{
	put_header_item(header, TEXT_FIELD_TRACE, "trace", "");
	if (!header->has_items)
		return;
	line_builder_add(builder, LINE_OP_PACKET_HEAD, NULL);
	buffer_puts(header->out, header->has_names ? ", " : "");
	header->has_items = false;
}

static void put_header_items(struct header_writer *header, const struct event_class *class)
{
	const struct schema *schema = class->stream_class->schema;
	const char *level_name = event_class_log_level_name(class);
	g_autofree char *vpid = schema->vpid ? g_strdup_printf("(%s)", schema->vpid) : NULL;
	g_autofree char *level =
		level_name ? g_strdup_printf("%s (%" PRId64 ")", level_name, class->log_level)
			   : NULL;

	put_header_item(header, TEXT_FIELD_HOSTNAME, "trace:hostname", schema->hostname);
	put_header_item(header, TEXT_FIELD_DOMAIN, "trace:domain", schema->domain);
	put_header_item(header, TEXT_FIELD_PROCNAME, "trace:procname", schema->procname);
	put_header_item(header, TEXT_FIELD_VPID, "trace:vpid", vpid);
	put_header_item(header, TEXT_FIELD_LOGLEVEL, "loglevel", level);
	put_header_item(header, TEXT_FIELD_EMF, "model.emf.uri", class->emf_uri);
}

/* Adds all that follows the digits of the time or the delta and precedes the first scope. */
static void add_header(struct line_builder *builder, const struct event_class *class)
{
	const struct text_style *style = &settings_of(builder->templates)->style;
	const struct text_colors *colors = &text_colors[style->color];
	struct buffer *out = &builder->text;
	bool has_time = class->stream_class->clock;
	bool has_names = text_style_names(style) & TEXT_NAMES_HEADER;
	struct header_writer header = {out, style, has_names, has_time && has_names, false};

	if (has_time && style->no_delta)
		buffer_puts(out, colors->reset);
	if (has_time && !has_names)
		buffer_puts(out, style->no_delta ? "] " : ") ");
	add_trace_name(builder, &header);
	put_header_items(&header, class);
	buffer_puts(out, header.needs_comma ? ", " : header.has_items && !has_names ? " " : "");
	if (has_names)
		text_template_put_header_name(out, style, "name");
	put_colored(out, class->name ? colors->class_name : colors->unknown,
		    event_class_label(class), colors->reset);
	buffer_puts(out, has_names ? ", " : ": ");
}

static void add_scopes(struct line_builder *builder, const struct program *program)
{
	static const struct {
		enum scope scope;
		const char *name;
	} scopes[] = {{SCOPE_PACKET_CONTEXT, "stream.packet.context"},
		      {SCOPE_COMMON_CONTEXT, "stream.event.context"},
		      {SCOPE_SPECIFIC_CONTEXT, "event.context"},
		      {SCOPE_PAYLOAD, "event.fields"}};
	const struct text_style *style = &settings_of(builder->templates)->style;
	unsigned names = text_style_names(style);
	const char *separator = "";

	for (size_t i = 0; i < G_N_ELEMENTS(scopes); i++) {
		enum scope scope = scopes[i].scope;
		const struct node *root = program->roots[scope];
		bool has_names =
			names & (scope == SCOPE_PAYLOAD ? TEXT_NAMES_PAYLOAD : TEXT_NAMES_CONTEXT);

		if (!root || root->is_hidden)
			continue;
		buffer_puts(&builder->text, separator);
		separator = ", ";
		if (names & TEXT_NAMES_SCOPE)
			text_template_put_header_name(&builder->text, style, scopes[i].name);
		if (scope == SCOPE_PACKET_CONTEXT)
			line_builder_add(builder, LINE_OP_PACKET_TAIL, NULL);
		else if (scope == SCOPE_COMMON_CONTEXT && style->shows_debug_info &&
			 debug_info_applies(program))
			add_context_with_debug_info(builder, root, has_names);
		else
			add_field(builder, root, has_names);
	}
}

void text_template_compile(struct line_builder *builder, const struct event_class *class,
			   const struct program *program, enum line_part part)
{
	const struct text_style *style = &settings_of(builder->templates)->style;

	if (part == LINE_PART_EVENT) {
		add_header(builder, class);
		add_scopes(builder, program);
		buffer_putc(&builder->text, '\n');
	} else if (part == LINE_PART_PACKET_HEAD) {
		if (text_style_fields(style) & TEXT_FIELD_TRACE)
			line_builder_add_call(builder, NULL, write_trace_name);
	} else if (program->roots[SCOPE_PACKET_CONTEXT]) {
		add_field(builder, program->roots[SCOPE_PACKET_CONTEXT],
			  text_style_names(style) & TEXT_NAMES_CONTEXT);
	}
}

void text_template_compile_payload(struct line_builder *builder,
				   G_GNUC_UNUSED const struct event_class *class,
				   const struct program *program, G_GNUC_UNUSED enum line_part part)
{
	const struct text_style *style = &settings_of(builder->templates)->style;

	if (program->roots[SCOPE_PAYLOAD])
		add_field(builder, program->roots[SCOPE_PAYLOAD],
			  text_style_names(style) & TEXT_NAMES_PAYLOAD);
	else
		buffer_puts(&builder->text, "{ }");
}
