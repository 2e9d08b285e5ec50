/*
 * Lays nodes out as steps. Fixed-size fields join the open run for as long as their padding can
 * be foreseen, which is while they need no more alignment than the run's start is known to have.
 */
#include "core/compiler.h"

#define NO_RUN SIZE_MAX
/* More bits than any file holds; sizes stop growing here, and so cannot overflow. */
#define TOO_MANY_BITS (UINT64_C(1) << 62)
#define WEIGHT_PER_FIELD 12

struct layout {
	struct compiler *compiler;
	GArray *steps;
	GArray *jumps; /* for each step, the index of its `next` */
	uint32_t slot_count;
	size_t run;
	struct node *last_in_run;
	/* What is known of the open run's start, or with none, of the position. */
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

static uint64_t capped(uint64_t bits)
{
	return MIN(bits, TOO_MANY_BITS);
}

static uint64_t aligned(uint64_t bits, uint64_t alignment)
{
	return (bits + alignment - 1) & ~(alignment - 1);
}

/* The alignment of what lies `bits` after something with `alignment`. */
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
			open_run(layout)->bits = aligned(open_run(layout)->bits, alignment);
		return;
	}
	if (layout->run != NO_RUN && open_run(layout)->bits)
		close_run(layout);
	open_run(layout)->mask = alignment - 1;
	layout->alignment = alignment;
}

/* Where a bitfield starts, given where it could. */
static uint64_t within_unit(const struct field_class *class, uint64_t offset)
{
	if (class->unit_bits &&
	    (!class->bits || offset % class->unit_bits + class->bits > class->unit_bits))
		return aligned(offset, class->unit_bits);
	return offset;
}

static uint64_t stride_of(const struct node *node)
{
	if (node->class->kind != FIELD_ARRAY)
		return 8;
	return capped(aligned(node->children->bits, node->children->class->alignment));
}

/* The last element has no padding after it. */
static uint64_t repeated_bits(const struct node *node, uint64_t stride)
{
	uint64_t last = node->children ? node->children->bits : 8;

	if (node->source || !node->class->length)
		return 0;
	return capped(saturating_add(saturating_multiply(node->class->length - 1, stride), last));
}

static bool needs_order_guard(const struct layout *layout, const struct field_class *class)
{
	return layout->compiler->schema->guards_byte_order && class->bits &&
	       (class->alignment < 8 || class->bits % 8);
}

static bool has_fixed_elements(const struct node *node)
{
	const struct node *element = node->children;

	return !element || (element->is_fixed && !element->roles && !element->class->unit_bits);
}

static void survey_repeated(struct node *node)
{
	const struct node *element = node->children;
	uint64_t each = element_weight(node);

	node->stride = stride_of(node);
	node->is_fixed = !node->source && has_fixed_elements(node);
	node->bits =
		repeated_bits(node, !element || element->is_fixed ? node->stride : element->bits);
	if (node->prefix)
		node->bits = node->prefix->bits;
	/* Otherwise the decoder adds the weight, as it learns the length. */
	if (node->is_fixed)
		node->weight = saturating_add(node->weight,
					      saturating_multiply(node->class->length, each));
}

static void survey_structure(struct node *node)
{
	uint64_t least_bits = 0;

	node->is_fixed = true;
	for (size_t i = 0; i < node->child_count; i++) {
		struct node *child = &node->children[i];

		child->offset =
			within_unit(child->class, aligned(node->bits, child->class->alignment));
		node->bits = capped(child->offset + child->bits);
		node->is_fixed &= child->is_fixed && !child->roles;
		node->weight = saturating_add(node->weight, child->weight);
		least_bits = capped(least_bits + child->bits);
	}
	if (!node->is_fixed)
		node->bits = least_bits;
}

static void survey_options(struct node *node)
{
	uint64_t heaviest = 0, all = 0;

	node->bits = node->child_count && node->class->kind != FIELD_OPTIONAL ? TOO_MANY_BITS : 0;
	for (size_t i = 0; i < node->child_count; i++) {
		node->bits = MIN(node->bits, node->children[i].bits);
		heaviest = MAX(heaviest, node->children[i].weight);
		all = saturating_add(all, node->children[i].weight);
	}
	node->weight =
		saturating_add(node->weight, node->class->kind == FIELD_UNION ? all : heaviest);
}

static uint64_t label_weight(const struct field_class *class)
{
	const struct labels *labels = class->labels;

	if (!labels || !labels->count)
		return 0;
	if (labels->map.disjoint)
		return labels->longest;
	return labels->total_length + 4 * labels->count;
}

/* Finds sizes and weights, and the offsets of members within a fixed-size structure. */
static void survey(struct layout *layout, struct node *node)
{
	const struct field_class *class = node->class;

	node->weight = WEIGHT_PER_FIELD + (node_name(node) ? strlen(node_name(node)) : 0);
	if (node->prefix)
		survey(layout, node->prefix);
	for (size_t i = 0; i < node->child_count; i++)
		survey(layout, &node->children[i]);
	switch (class->kind) {
	case FIELD_INTEGER:
	case FIELD_BOOLEAN:
	case FIELD_FLOAT:
		node->is_fixed = class->bits && !needs_order_guard(layout, class);
		node->bits = class->bits ? class->bits : 8;
		node->weight += class->bits / 8 + label_weight(class);
		node->spare_bits = class->bits && class->bits < 64 ? 64 - class->bits : 0;
		node->is_plain = class->bits && !node->is_big_endian && !class->is_mirrored &&
				 class->bits <= 64 && class->alignment >= 8 && !class->unit_bits;
		node->mask = UINT64_MAX >> node->spare_bits;
		break;
	case FIELD_NULL:
		node->is_fixed = true;
		break;
	case FIELD_STRING:
		node->bits = 8 * (uint64_t) class->unit_bytes;
		break;
	case FIELD_TEXT:
	case FIELD_BLOB:
	case FIELD_ARRAY:
		survey_repeated(node);
		break;
	case FIELD_STRUCT:
		survey_structure(node);
		break;
	case FIELD_UNION:
	case FIELD_VARIANT:
	case FIELD_OPTIONAL:
		survey_options(node);
		break;
	}
	node->weight = capped(node->weight);
}

/* Puts a fixed-size node, and all within it, at a slot. */
static void pin(struct node *node, uint32_t slot, uint64_t offset)
{
	node->slot = slot;
	node->offset = offset;
	for (size_t i = 0; i < node->child_count; i++)
		pin(&node->children[i], slot, capped(offset + node->children[i].offset));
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
		run->bits = within_unit(class, run->bits);
	pin(node, run->slot, run->bits);
	run->bits = capped(run->bits + node->bits);
	if (layout->last_in_run)
		layout->last_in_run->next_in_run = node;
	else
		run->node = node;
	layout->last_in_run = node;
	if (needs_order_guard(layout, class))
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
			pin(element, node->slot, 0);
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

/* Only one option is ever there, so they share their slots. */
static void place_options(struct layout *layout, struct node *node)
{
	size_t choose = place_alone(layout, node, STEP_CHOOSE, SLOT_CHOICE + 1);
	g_autofree size_t *exits = g_new(size_t, node->child_count + 1);
	uint32_t first_slot = layout->slot_count, most_slots = first_slot;
	uint64_t before = layout->alignment;
	uint64_t after = node->class->kind == FIELD_OPTIONAL ? before : TOO_MANY_BITS;

	for (size_t i = 0; i < node->child_count; i++) {
		node->children[i].first_step = layout->steps->len - choose;
		layout->slot_count = first_slot;
		layout->alignment = before;
		place(layout, &node->children[i]);
		close_run(layout);
		exits[i] = add_step(layout, STEP_JUMP, NULL);
		most_slots = MAX(most_slots, layout->slot_count);
		after = MIN(after, layout->alignment);
	}
	for (size_t i = 0; i < node->child_count; i++)
		jump_here(layout, exits[i]);
	jump_here(layout, choose);
	layout->slot_count = most_slots;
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

	/* Backwards, so that a jump to an ending becomes that ending, through any other jumps. */
	for (size_t i = count; i--;) {
		steps[i].next = &steps[g_array_index(layout->jumps, size_t, i)];
		if (steps[i].kind == STEP_JUMP && steps[i].next->kind >= STEP_DISPATCH)
			steps[i].kind = steps[i].next->kind;
	}
	return steps;
}

void lay_out_steps(struct compiler *compiler, enum scope first, enum scope last,
		   enum step_kind ending)
{
	struct program *program = compiler->program;
	g_autoptr(GArray) steps = g_array_new(false, false, sizeof(struct step));
	g_autoptr(GArray) jumps = g_array_new(false, true, sizeof(size_t));
	struct layout layout = {compiler, steps, jumps, program->slot_count, NO_RUN, NULL, 1};

	for (enum scope scope = first; scope <= last; scope++) {
		if (!program->roots[scope])
			continue;
		survey(&layout, program->roots[scope]);
		place(&layout, program->roots[scope]);
		program->weight = saturating_add(program->weight, program->roots[scope]->weight);
	}
	add_step(&layout, ending, NULL);
	program->steps = finish_steps(&layout);
	program->slot_count = layout.slot_count;
	program->weight = capped(program->weight);
}
