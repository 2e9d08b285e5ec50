/*
 * Lays nodes out as steps. A run is a sequence of fixed-size fields that one step passes. A field
 * joins the open run if its padding is known in advance, which is the case when it needs no more
 * alignment than the start of the run is known to have.
 */
#include "core/decode/compile_sizes.h"
#include "core/decode/compiler.h"

#define NO_RUN SIZE_MAX

struct layout {
	struct compiler *compiler;
	GArray *steps;
	GArray *jumps; /* For each step, this holds the index of its `next`. */
	uint32_t slot_count;
	size_t run;
	struct node *last_in_run;
	/* The known alignment of the open run's start, or of the position if no run is open. */
	uint64_t alignment;
};

static struct step *step_at(const struct layout *layout, size_t index)
{
	return &g_array_index(layout->steps, struct step, index);
}

static size_t add_step(struct layout *layout, enum step_kind kind, const struct node *node)
{
	struct step step = {.kind = kind, .node = node, .slot = node ? node->slot : 0};

	g_array_append_val(layout->steps, step);
	g_array_set_size(layout->jumps, layout->steps->len);
	return layout->steps->len - 1;
}

static void jump_here(struct layout *layout, size_t from)
{
	g_array_index(layout->jumps, size_t, from) = layout->steps->len;
}

static uint32_t take_slots(struct layout *layout, uint32_t count)
{
	layout->slot_count += count;
	return layout->slot_count - count;
}

/* Returns the alignment of the position that is `bits` after one with `alignment`. */
static uint64_t alignment_after(uint64_t alignment, uint64_t bits)
{
	return bits ? MIN(alignment, bits & -bits) : alignment;
}

static void close_run(struct layout *layout)
{
	if (layout->run != NO_RUN)
		layout->alignment =
			alignment_after(layout->alignment, step_at(layout, layout->run)->bits);
	layout->run = NO_RUN;
}

static struct step *open_run(struct layout *layout)
{
	if (layout->run == NO_RUN) {
		layout->run = add_step(layout, STEP_RUN, NULL);
		layout->last_in_run = NULL;
		step_at(layout, layout->run)->slot = take_slots(layout, 1);
	}
	return step_at(layout, layout->run);
}

static void align_to(struct layout *layout, uint64_t alignment)
{
	if (alignment <= layout->alignment) {
		if (layout->run != NO_RUN)
			open_run(layout)->bits = align_bits(open_run(layout)->bits, alignment);
		return;
	}
	if (layout->run != NO_RUN && open_run(layout)->bits)
		close_run(layout);
	open_run(layout)->mask = alignment - 1;
	layout->alignment = alignment;
}

/* Locates a fixed-size node, and every node within it, relative to one slot. */
static void assign_slot(struct node *node, uint32_t slot, uint64_t offset)
{
	node->slot = slot;
	node->offset = offset;
	for (size_t i = 0; i < node->child_count; i++)
		assign_slot(&node->children[i], slot,
			    capped_bits(offset + node->children[i].offset));
}

static void place(struct layout *layout, struct node *node);

static void place_in_run(struct layout *layout, struct node *node)
{
	const struct field_class *class = node->class;

	if (class->unit_bits > layout->alignment) {
		close_run(layout);
		add_step(layout, STEP_UNIT, node);
		layout->alignment = 1;
	}

	struct step *run = open_run(layout);

	if (class->unit_bits <= layout->alignment)
		run->bits = bitfield_start(class, run->bits);
	assign_slot(node, run->slot, run->bits);
	run->bits = capped_bits(run->bits + node->bits);
	if (layout->last_in_run)
		layout->last_in_run->next_in_run = node;
	else
		run->node = node;
	layout->last_in_run = node;
	if (needs_order_guard(layout->compiler->schema, class))
		add_step(layout, STEP_ORDER, node);
}

/* Adds the step of a field that has slots of its own. */
static size_t place_alone(struct layout *layout, struct node *node, enum step_kind kind,
			  uint32_t slots)
{
	close_run(layout);
	node->slot = take_slots(layout, slots);
	node->offset = 0;
	return add_step(layout, kind, node);
}

static void place_repeated(struct layout *layout, struct node *node)
{
	struct node *element = node->children;

	if (has_fixed_elements(node)) {
		place_alone(layout, node, STEP_SIZED, SLOT_LENGTH + 1);
		if (element)
			assign_slot(element, node->slot, 0);
		layout->alignment = alignment_after(layout->alignment,
						    element ? node->stride | element->bits : 8);
		return;
	}

	size_t loop = place_alone(layout, node, STEP_LOOP, SLOT_FRAMES + 1);
	uint32_t outer_slots = layout->slot_count;

	layout->slot_count = 0;
	layout->alignment = 1;
	place(layout, element);
	close_run(layout);
	add_step(layout, STEP_END, NULL);
	jump_here(layout, loop);
	node->frame_slots = MAX(layout->slot_count, 1);
	layout->slot_count = outer_slots;
	layout->alignment = 1;
}

/* An event holds only one option of a variant, so the options share their slots. */
static void place_options(struct layout *layout, struct node *node)
{
	size_t choose = place_alone(layout, node, STEP_CHOOSE, SLOT_CHOICE + 1);
	g_autofree size_t *exits = g_new(size_t, node->child_count + 1);
	uint32_t first_slot = layout->slot_count, max_slots = first_slot;
	uint64_t before = layout->alignment;
	uint64_t after = node->class->kind == FIELD_OPTIONAL ? before : TOO_MANY_BITS;

	for (size_t i = 0; i < node->child_count; i++) {
		node->children[i].first_step = layout->steps->len - choose;
		layout->slot_count = first_slot;
		layout->alignment = before;
		place(layout, &node->children[i]);
		close_run(layout);
		exits[i] = add_step(layout, STEP_JUMP, NULL);
		max_slots = MAX(max_slots, layout->slot_count);
		after = MIN(after, layout->alignment);
	}
	for (size_t i = 0; i < node->child_count; i++)
		jump_here(layout, exits[i]);
	jump_here(layout, choose);
	layout->slot_count = max_slots;
	layout->alignment = after;
}

static void place_union(struct layout *layout, struct node *node)
{
	size_t start = place_alone(layout, node, STEP_RUN, SLOT_LENGTH + 1);
	uint64_t alignment = layout->alignment;

	step_at(layout, start)->node = NULL;
	for (size_t i = 0; i < node->child_count; i++) {
		layout->alignment = alignment;
		place(layout, &node->children[i]);
		close_run(layout);

		size_t end = add_step(
			layout, i + 1 < node->child_count ? STEP_REWIND : STEP_UNION_END, node);

		step_at(layout, end)->bits = i;
	}
}

static void add_role_steps(struct layout *layout, const struct node *node)
{
	if (node->roles & BIT(ROLE_EVENT_ID))
		add_step(layout, STEP_EVENT_ID, node);
	if (node->roles & BIT(ROLE_CLOCK)) {
		size_t step = add_step(layout, STEP_CLOCK, node);

		step_at(layout, step)->mask = low_bits(node->class->bits);
	}
	if (node->roles & low_bits(PACKET_ROLE_COUNT))
		add_step(layout, STEP_ROLES, node);
}

static void place(struct layout *layout, struct node *node)
{
	const struct field_class *class = node->class;

	if (node->prefix)
		place(layout, node->prefix);
	align_to(layout, !node->prefix	  ? class->alignment
			 : node->children ? class->element->alignment
					  : 8);
	if (class->kind == FIELD_STRUCT) {
		node->offset = 0;
		for (size_t i = 0; i < node->child_count; i++)
			place(layout, &node->children[i]);
	} else if (node->is_fixed || class->bits) {
		place_in_run(layout, node);
	} else if (class->kind == FIELD_STRING || class->kind <= FIELD_BOOLEAN) {
		place_alone(layout, node, class->kind == FIELD_STRING ? STEP_STRING : STEP_VARINT,
			    class->kind == FIELD_STRING ? SLOT_LENGTH + 1 : SLOT_IS_WIDE + 1);
		layout->alignment = 8;
	} else if (class->is_mask) {
		place_alone(layout, node, STEP_MASK, SLOT_CHOICE + 1);
		place(layout, node->children);
	} else if (class->kind == FIELD_UNION) {
		place_union(layout, node);
	} else if (class->kind == FIELD_VARIANT || class->kind == FIELD_OPTIONAL) {
		place_options(layout, node);
	} else {
		place_repeated(layout, node);
	}
	add_role_steps(layout, node);
}

static const struct step *finish_steps(const struct layout *layout)
{
	size_t count = layout->steps->len;
	struct step *steps = arena_copy(&layout->compiler->schema->arena, layout->steps->data,
					count * sizeof(struct step));

	/*
	 * A jump to an ending step becomes that step. Going backwards does this for chains of jumps
	 * too.
	 */
	for (size_t i = count; i--;) {
		steps[i].next = &steps[g_array_index(layout->jumps, size_t, i)];
		if (steps[i].kind == STEP_JUMP && steps[i].next->kind >= STEP_DISPATCH)
			steps[i].kind = steps[i].next->kind;
	}
	return steps;
}

void compile_steps(struct compiler *compiler, enum scope first, enum scope last,
		   enum step_kind ending)
{
	struct program *program = compiler->program;
	g_autoptr(GArray) steps = g_array_new(false, false, sizeof(struct step));
	g_autoptr(GArray) jumps = g_array_new(false, true, sizeof(size_t));
	struct layout layout = {compiler, steps, jumps, program->slot_count, NO_RUN, NULL, 1};

	for (enum scope scope = first; scope <= last; scope++) {
		if (!program->roots[scope])
			continue;
		compile_sizes(compiler->schema, program->roots[scope]);
		place(&layout, program->roots[scope]);
		program->output_estimate = saturating_add(program->output_estimate,
							  program->roots[scope]->output_estimate);
	}
	add_step(&layout, ending, NULL);
	program->steps = finish_steps(&layout);
	program->slot_count = layout.slot_count;
	program->output_estimate = capped_bits(program->output_estimate);
}
