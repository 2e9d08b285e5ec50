#include "render/events/text_template.h"

#include "core/util/number_format.h"

struct planner {
	struct arena *arena;
	GArray *strokes;
	struct buffer text; /* for the next stroke */
};

static struct planner planner_new(struct arena *arena)
{
	return (struct planner){arena, g_array_new(false, false, sizeof(struct stroke)), {0}};
}

static void add_stroke(struct planner *planner, enum stroke_kind kind, const struct node *node,
		       const struct plan **inner)
{
	char *text = arena_alloc(planner->arena, planner->text.length + STROKE_BLOCK);
	struct stroke stroke = {kind, planner->text.length, text, node, inner};

	memcpy(text, buffer_string(&planner->text), planner->text.length);
	g_array_append_val(planner->strokes, stroke);
	planner->text.length = 0;
}

static const struct plan *planner_finish(struct planner *planner)
{
	add_stroke(planner, STROKE_END, NULL, NULL);

	size_t count = planner->strokes->len;
	struct plan *plan =
		arena_alloc(planner->arena, sizeof(*plan) + count * sizeof(struct stroke));

	memcpy(plan->strokes, planner->strokes->data, count * sizeof(struct stroke));
	for (size_t i = 0; i < count; i++)
		plan->text_length += plan->strokes[i].length;
	plan->room = plan->text_length + count * NUMBER_ROOM;
	g_array_unref(planner->strokes);
	buffer_clear(&planner->text);
	return plan;
}

static void plan_node(struct planner *planner, const struct node *node);

static const struct plan **inner_plans(struct arena *arena, const struct node *node,
				       const char *before, const char *after)
{
	const struct plan **plans = arena_new(arena, const struct plan *, node->child_count);

	for (size_t i = 0; i < node->child_count; i++) {
		struct planner planner = planner_new(arena);

		buffer_puts(&planner.text, before);
		plan_node(&planner, &node->children[i]);
		buffer_puts(&planner.text, after);
		plans[i] = planner_finish(&planner);
	}
	return plans;
}

static void plan_integer(struct planner *planner, const struct node *node)
{
	const struct field_class *class = node->class;

	if (!class->bits || class->bits > 64 || class->base < 10) {
		add_stroke(planner, STROKE_VALUE, node, NULL);
		return;
	}
	if (class->labels) {
		buffer_puts(&planner->text, "( ");
		add_stroke(planner, STROKE_LABELS, node, NULL);
		buffer_puts(&planner->text, " : container = ");
	}
	buffer_puts(&planner->text, class->base == 16 ? "0x" : "");
	add_stroke(planner,
		   class->base == 16  ? STROKE_HEX
		   : class->is_signed ? STROKE_SIGNED
				      : STROKE_UNSIGNED,
		   node, NULL);
	buffer_puts(&planner->text, class->labels ? " )" : "");
}

static void plan_members(struct planner *planner, const struct node *node)
{
	const char *separator = " ";

	buffer_putc(&planner->text, '{');
	for (size_t i = 0; i < node->child_count; i++) {
		const struct node *child = &node->children[i];

		if (child->is_hidden || node_is_padding(child))
			continue;
		buffer_puts(&planner->text, separator);
		buffer_put_printable(&planner->text, node_name(child));
		buffer_puts(&planner->text, " = ");
		plan_node(planner, child);
		separator = ", ";
	}
	buffer_puts(&planner->text, " }");
}

static void plan_node(struct planner *planner, const struct node *node)
{
	const struct field_class *class = node->class;

	if (class->kind == FIELD_INTEGER) {
		plan_integer(planner, node);
	} else if ((class->kind == FIELD_STRING || class->kind == FIELD_TEXT) &&
		   class->unit_bytes == 1) {
		buffer_putc(&planner->text, '"');
		add_stroke(planner, STROKE_STRING, node, NULL);
		buffer_putc(&planner->text, '"');
	} else if (node_is_leaf(node)) {
		add_stroke(planner, STROKE_VALUE, node, NULL);
	} else if (class->kind == FIELD_STRUCT || class->kind == FIELD_UNION) {
		plan_members(planner, node);
	} else if (class->kind == FIELD_ARRAY) {
		buffer_putc(&planner->text, '[');
		add_stroke(planner, STROKE_ARRAY, node,
			   inner_plans(planner->arena, node, "] = ", ""));
		buffer_puts(&planner->text, " ]");
	} else {
		add_stroke(planner, STROKE_OPTION, node,
			   inner_plans(planner->arena, node, class->is_mask ? "" : "{ ",
				       class->is_mask ? "" : " }"));
	}
}

/* As in `host:process:(42) `, of which any part may be absent. */
static void put_origin(struct buffer *out, const struct schema *schema)
{
	if (schema->hostname)
		buffer_put_printable(out, schema->hostname);
	if (schema->procname) {
		buffer_puts(out, schema->hostname ? ":" : "");
		buffer_put_printable(out, schema->procname);
	}
	if (schema->vpid)
		buffer_printf(out, "%s(%s)", schema->hostname || schema->procname ? ":" : "",
			      schema->vpid);
	if (schema->hostname || schema->procname || schema->vpid)
		buffer_putc(out, ' ');
}

static void plan_line(struct planner *planner, const struct program *program,
		      const struct event_class *class)
{
	static const enum scope shown[] = {SCOPE_PACKET_CONTEXT, SCOPE_COMMON_CONTEXT,
					   SCOPE_SPECIFIC_CONTEXT, SCOPE_PAYLOAD};
	const char *separator = "";

	put_origin(&planner->text, program->schema);
	buffer_put_printable(&planner->text, event_class_label(class));
	buffer_puts(&planner->text, ": ");
	for (size_t i = 0; i < G_N_ELEMENTS(shown); i++) {
		const struct node *root = program->roots[shown[i]];

		if (!root || root->is_hidden)
			continue;
		buffer_puts(&planner->text, separator);
		if (shown[i] == SCOPE_PACKET_CONTEXT)
			add_stroke(planner, STROKE_PACKET_CONTEXT, NULL, NULL);
		else
			plan_node(planner, root);
		separator = ", ";
	}
	buffer_putc(&planner->text, '\n');
}

const struct plan *plan_make(const struct program *program, const struct event_class *class)
{
	LOCK_SCOPE(&program->schema->lock);

	if (!program->text) {
		struct planner planner = planner_new(&program->schema->arena);

		if (class)
			plan_line(&planner, program, class);
		else
			plan_node(&planner, program->roots[SCOPE_PACKET_CONTEXT]);
		((struct program *)program)->text = planner_finish(&planner);
	}
	return program->text;
}
