/*
 * Expands field classes into trees of nodes, and runs the other passes of the compiler over them.
 */
#include "core/decode/compiler.h"

#define HIDDEN_ROLES \
	(BIT(ROLE_PACKET_SIZE) | BIT(ROLE_CONTENT_SIZE) | BIT(ROLE_BEGIN_TIME) | \
	 BIT(ROLE_END_TIME) | BIT(ROLE_DISCARDED) | BIT(ROLE_SEQUENCE) | BIT(ROLE_CLOCK))
#define ESTIMATE_OF_TIME 24
#define TIME_ROLES (BIT(ROLE_CLOCK) | BIT(ROLE_BEGIN_TIME) | BIT(ROLE_END_TIME))

/* A stream has one clock. A field that is mapped to another clock is an ordinary integer. */
static uint32_t roles_in_force(const struct compiler *compiler, const struct node *node)
{
	const struct field_class *class = node->class;
	uint32_t roles =
		class->roles &
		(node->scope > SCOPE_PACKET_CONTEXT ? ~low_bits(PACKET_ROLE_COUNT) : UINT32_MAX);
	const struct clock_class *clock = compiler->stream ? compiler->stream->clock : NULL;

	if (clock && (!class->clock_name || !strcmp(class->clock_name, clock->name)))
		return roles;
	return roles & ~TIME_ROLES;
}

static bool expand(struct compiler *compiler, struct node *node, const struct field_class *class);

static bool expand_child(struct compiler *compiler, struct node *parent, struct node *child,
			 const struct field_class *class)
{
	child->parent = parent;
	child->scope = parent->scope;
	child->loop_depth =
		parent->loop_depth + (parent->class->element && child != parent->prefix);
	return expand(compiler, child, class);
}

static bool expand_prefix(struct compiler *compiler, struct node *node)
{
	struct arena *arena = &compiler->schema->arena;
	struct resolved_reference *source = arena_new(arena, struct resolved_reference, 1);

	source->node = node->prefix = arena_new(arena, struct node, 1);
	node->source = source;
	return expand_child(compiler, node, node->prefix, node->class->length_prefix);
}

/*
 * A node's `child_count` grows as its children appear, so that a reference sees only earlier
 * fields.
 */
static bool expand(struct compiler *compiler, struct node *node, const struct field_class *class)
{
	enum byte_order order = class->order ? class->order : compiler->schema->order;
	size_t count = class->element ? 1 : class->member_count;

	node->class = class;
	node->roles = class->roles ? roles_in_force(compiler, node) : 0;
	node->is_big_endian = order == ORDER_BIG;
	node->is_signed = class->is_signed;
	if (class->reference && !compile_reference(compiler, node))
		return false;
	if (class->length_prefix && !expand_prefix(compiler, node))
		return false;
	if (count)
		node->children = arena_new(&compiler->schema->arena, struct node, count);
	while (node->child_count < count) {
		struct node *child = &node->children[node->child_count];
		const struct field_class *inner = class->element;

		if (!inner) {
			child->member = &class->members[node->child_count];
			inner = child->member->class;
		}
		node->child_count++;
		if (!expand_child(compiler, node, child, inner))
			return false;
	}
	return true;
}

static void unhide(struct node *node)
{
	node->is_hidden = false;
	for (size_t i = 0; i < node->child_count; i++)
		unhide(&node->children[i]);
}

/*
 * As in babeltrace2, a compound field is hidden if all of its parts are, and a variant that is not
 * hidden shows every option.
 */
static void mark_hidden(struct node *node)
{
	node->is_hidden = node->child_count || ((node->roles & HIDDEN_ROLES) &&
						!node->class->always_shown && !node->is_referenced);
	for (size_t i = 0; i < node->child_count; i++) {
		mark_hidden(&node->children[i]);
		node->is_hidden &= node->children[i].is_hidden;
	}
	if (node->class->kind == FIELD_VARIANT && !node->is_hidden)
		for (size_t i = 0; i < node->child_count; i++)
			if (node->children[i].is_hidden)
				unhide(&node->children[i]);
}

void compile_hidden_fields(const struct program *program)
{
	if (program->roots[SCOPE_PACKET_CONTEXT])
		mark_hidden(program->roots[SCOPE_PACKET_CONTEXT]);
}

static void mark_shadowed(struct node *common, const struct node *specific)
{
	g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);

	for (size_t i = 0; i < specific->child_count; i++)
		if (node_name(&specific->children[i]))
			g_hash_table_add(names, (char *)node_name(&specific->children[i]));
	for (struct node *node = common->children; node < common->children + common->child_count;
	     node++)
		node->is_shadowed =
			node_name(node) && g_hash_table_contains(names, node_name(node));
}

/*
 * Compiles the scopes from `first` to `last`, whose classes are in `classes`. The decoder runs the
 * program `before` first.
 */
static struct program *compile(struct compiler *compiler, const struct program *before,
			       enum scope first, enum scope last,
			       const struct field_class *const *classes)
{
	struct arena *arena = &compiler->schema->arena;
	struct program *program = compiler->program = arena_new(arena, struct program, 1);

	program->schema = compiler->schema;
	if (before) {
		memcpy(program->roots, before->roots, sizeof(program->roots));
		/* Packets and events have separate sets of slots. */
		program->slot_count = first == SCOPE_EVENT_HEADER ? 0 : before->slot_count;
	}
	for (enum scope scope = first; scope <= last; scope++) {
		if (!classes[scope - first])
			continue;
		program->roots[scope] = arena_new(arena, struct node, 1);
		program->roots[scope]->scope = scope;
		if (!expand(compiler, program->roots[scope], classes[scope - first]))
			return program;
	}
	for (enum scope scope = MAX(first, SCOPE_COMMON_CONTEXT); scope <= last; scope++)
		if (program->roots[scope])
			mark_hidden(program->roots[scope]);
	if (program->roots[SCOPE_COMMON_CONTEXT] &&
	    program->roots[SCOPE_COMMON_CONTEXT]->children &&
	    program->roots[SCOPE_SPECIFIC_CONTEXT])
		mark_shadowed(program->roots[SCOPE_COMMON_CONTEXT],
			      program->roots[SCOPE_SPECIFIC_CONTEXT]);
	compile_steps(compiler, first, last, last == SCOPE_EVENT_HEADER ? STEP_DISPATCH : STEP_END);
	if (last == SCOPE_EVENT_HEADER)
		program->fast_path = compile_header_fast_path(compiler);
	return program;
}

const struct program *compile_packet_header(struct schema *schema)
{
	return compile(&(struct compiler){.schema = schema}, NULL, SCOPE_PACKET_HEADER,
		       SCOPE_PACKET_HEADER, &schema->packet_header);
}

const struct program *compile_packet_context(struct stream_class *stream)
{
	return compile(&(struct compiler){.schema = stream->schema, .stream = stream},
		       stream->schema->header_program, SCOPE_PACKET_CONTEXT, SCOPE_PACKET_CONTEXT,
		       &stream->packet_context);
}

const struct program *compile_event_header(struct stream_class *stream)
{
	return compile(&(struct compiler){.schema = stream->schema, .stream = stream},
		       stream->context_program, SCOPE_EVENT_HEADER, SCOPE_EVENT_HEADER,
		       &stream->event_header);
}

/* Returns the output estimate of an event's time, names and packet context. */
static uint64_t record_estimate(const struct event_class *class)
{
	const struct schema *schema = class->stream_class->schema;
	const struct node *context =
		class->stream_class->context_program->roots[SCOPE_PACKET_CONTEXT];
	uint64_t output_estimate = ESTIMATE_OF_TIME + strlen(event_class_label(class));

	output_estimate += (schema->hostname ? strlen(schema->hostname) : 0) +
			   (schema->procname ? strlen(schema->procname) : 0);
	for (size_t i = 0; context && i < context->child_count; i++)
		if (!context->children[i].roles)
			output_estimate = saturating_add(output_estimate,
							 context->children[i].output_estimate);
	return output_estimate;
}

/*
 * Each class compiles its own copy of the common context, which can then share a run with the
 * payload.
 */
const struct program *compile_event(struct event_class *class)
{
	const struct stream_class *stream = class->stream_class;
	const struct field_class *const scopes[] = {class->header_tail, stream->common_context,
						    class->context, class->payload};
	LOCK_SCOPE(&stream->schema->lock);

	if (!class->program) {
		struct program *program =
			compile(&(struct compiler){.schema = stream->schema, .stream = stream},
				stream->header_program, SCOPE_HEADER_TAIL, SCOPE_PAYLOAD, scopes);

		program->output_estimate =
			MIN(saturating_add(program->output_estimate, record_estimate(class)),
			    LIMIT_EVENT_BYTES + 1);
		class->program = program;
		compile_packed_class(class);
	}
	return class->program;
}

void node_path(const struct node *node, struct buffer *out)
{
	if (!node->parent) {
		buffer_puts(out, scope_name(node->scope));
		return;
	}
	node_path(node->parent, out);
	if (node_name(node))
		buffer_printf(out, ".%s", node_name(node));
	else if (node == node->parent->prefix)
		buffer_puts(out, ".length");
	else if (!node->member)
		buffer_puts(out, "[]");
}
