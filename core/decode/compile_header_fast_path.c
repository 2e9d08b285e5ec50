/*
 * Finds the straight path through an event header's steps, if it has one. See struct shortcut.
 */
#include "core/decode/compiler.h"

#define MOST_UNALIGNED_BITS 57

static bool take_peek(struct peek *peek, const struct node *node, const struct step *run)
{
	const struct field_class *class = node->class;

	if (peek->node || node->slot != run->slot || !class->bits || class->is_mirrored ||
	    class->bits > (class->alignment >= 8 ? 64 : MOST_UNALIGNED_BITS))
		return false;
	*peek = (struct peek){node, node->offset, node->mask, node->is_big_endian};
	return true;
}

static bool take_order(struct shortcut *shortcut, const struct node *node)
{
	bool agrees = !shortcut->has_order || shortcut->is_big_endian == node->is_big_endian;

	shortcut->has_order = true;
	shortcut->is_big_endian = node->is_big_endian;
	return agrees;
}

/* Returns the first step that does more than read a field of the run. */
static const struct step *pass_run(struct shortcut *shortcut, const struct step *run, bool takes_id)
{
	const struct step *step = run + 1;

	while ((step->kind == STEP_EVENT_ID && takes_id &&
		take_peek(&shortcut->id, step->node, run)) ||
	       (step->kind == STEP_CLOCK && take_peek(&shortcut->clock, step->node, run)) ||
	       (step->kind == STEP_ORDER && take_order(shortcut, step->node)))
		step++;
	return step;
}

/* Returns the steps of the option that the lowest ids choose, or NULL. */
static const struct step *take_option(struct shortcut *shortcut, const struct step *choose)
{
	const struct node *node = choose->node;
	const struct range_map *choices = node->choices;

	if (node->source->by_option || !shortcut->id.node ||
	    node->source->node != shortcut->id.node || shortcut->id.node->is_signed ||
	    shortcut->clock.node || !choices->disjoint || !choices->count ||
	    choices->ranges->low != 0)
		return NULL;
	shortcut->choice_slot = choose->slot;
	shortcut->choice = choices->ranges->index;
	shortcut->last_id = MIN(choices->ranges->high, UINT64_MAX);
	return choose + node->children[shortcut->choice].first_step;
}

const struct shortcut *find_shortcut(const struct program *header)
{
	const struct step *step = header->steps;

	if (!step || step->kind != STEP_RUN)
		return NULL;

	/* What a header lacks is of no size, and goes to the spare slot past its own. */
	struct shortcut shortcut = {.first = *step,
				    .second.slot = header->slot_count,
				    .choice_slot = header->slot_count,
				    .last_id = UINT64_MAX};

	step = pass_run(&shortcut, step, true);
	if (step->kind == STEP_CHOOSE) {
		step = take_option(&shortcut, step);
		if (!step || step->kind != STEP_RUN)
			return NULL;
		shortcut.second = *step;
		step = pass_run(&shortcut, step, false);
	} else {
		shortcut.clock.offset -= shortcut.first.bits;
	}
	if (step->kind != STEP_DISPATCH || !(shortcut.first.bits + shortcut.second.bits))
		return NULL;
	if (!shortcut.clock.node)
		shortcut.clock.offset = 0;
	return arena_copy(&header->schema->arena, &shortcut, sizeof(shortcut));
}
