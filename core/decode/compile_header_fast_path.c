/*
 * Recognises the event headers and classes that the decoder can read without running their steps.
 * header_fast_path.h describes them.
 */
#include "core/decode/compiler.h"
#include "core/decode/header_fast_path.h"

/* A 64-bit load holds this many bits from any bit of its first byte on. */
#define MAX_UNALIGNED_BITS 57
/* The id of a packed event is read before its size is checked, so it must lie within the slack. */
#define MAX_PACKED_HEADER_BYTES (SLACK_BYTES - sizeof(uint64_t))
#define MAX_PACKED_EVENT_BYTES MIB

static bool take_integer(struct header_integer *integer, const struct node *node,
			 const struct step *run)
{
	const struct field_class *class = node->class;

	if (integer->node || node->slot != run->slot || !class->bits || class->is_mirrored ||
	    class->bits > (class->alignment >= 8 ? 64 : MAX_UNALIGNED_BITS))
		return false;
	*integer = (struct header_integer){node, node->offset, node->mask, node->is_big_endian};
	return true;
}

static bool take_order(struct header_fast_path *fast_path, const struct node *node)
{
	bool agrees = !fast_path->has_order || fast_path->is_big_endian == node->is_big_endian;

	fast_path->has_order = true;
	fast_path->is_big_endian = node->is_big_endian;
	return agrees;
}

/* Takes the steps that only read a field of the run, and returns the first other step. */
static const struct step *pass_run(struct header_fast_path *fast_path, const struct step *run,
				   bool takes_id)
{
	const struct step *step = run + 1;

	while ((step->kind == STEP_EVENT_ID && takes_id &&
		take_integer(&fast_path->id, step->node, run)) ||
	       (step->kind == STEP_CLOCK && take_integer(&fast_path->clock, step->node, run)) ||
	       (step->kind == STEP_ORDER && take_order(fast_path, step->node)))
		step++;
	return step;
}

/* Returns the steps of the option that the lowest ids choose, or NULL. */
static const struct step *take_option(struct header_fast_path *fast_path, const struct step *choose)
{
	const struct node *node = choose->node;
	const struct range_map *choices = node->choices;

	if (node->source->by_option || !fast_path->id.node ||
	    node->source->node != fast_path->id.node || fast_path->id.node->is_signed ||
	    fast_path->clock.node || !choices->disjoint || !choices->count ||
	    choices->ranges->low != 0)
		return NULL;
	fast_path->choice_slot = choose->slot;
	fast_path->choice = choices->ranges->index;
	fast_path->last_id = MIN(choices->ranges->high, UINT64_MAX);
	return choose + node->children[fast_path->choice].first_step;
}

/* Returns whether a run that starts on a byte needs no padding, and ends on a byte. */
static bool is_whole_bytes(const struct step *run)
{
	return run->mask < 8 && run->bits % 8 == 0;
}

static struct packed_integer packed_integer(const struct header_integer *integer, uint64_t start)
{
	uint64_t offset = integer->node ? start + integer->offset : 0;

	return (struct packed_integer){offset / 8, offset % 8, integer->mask};
}

/* Returns one more than the greatest id that is in the stream class's table of ids. */
static uint64_t count_small_ids(const struct stream_class *stream)
{
	uint64_t count = stream->by_id_count;

	while (count && !stream->by_id[count - 1])
		count--;
	return count;
}

static void add_packed_events(const struct compiler *compiler, struct header_fast_path *fast_path)
{
	const struct stream_class *stream = compiler->stream;
	uint64_t first_bits = fast_path->first.bits, bits = first_bits + fast_path->second.bits;
	uint64_t id_count = stream->only_event ? 1 : count_small_ids(stream);

	if (fast_path->first.mask >= 8 || fast_path->second.mask >= 8 ||
	    (first_bits & fast_path->second.mask) || bits % 8 ||
	    bits / 8 > MAX_PACKED_HEADER_BYTES || fast_path->id.is_big_endian ||
	    fast_path->clock.is_big_endian || !id_count)
		return;
	id_count = MIN(id_count - 1, fast_path->last_id) + 1;
	fast_path->packed = (struct packed_events){
		.id = packed_integer(&fast_path->id, 0),
		.clock = packed_integer(&fast_path->clock, first_bits),
		.by_id = arena_new(&compiler->schema->arena, struct packed_class, id_count),
		.id_count = id_count,
		.first_bits = first_bits,
		.header_bits = bits,
		.body_slot = compiler->program->slot_count};
}

void compile_packed_class(struct event_class *class)
{
	const struct stream_class *stream = class->stream_class;
	const struct header_fast_path *fast_path = stream->header_program->fast_path;
	const struct program *program = class->program;
	const struct step *step = program->steps;
	uint64_t id = stream->only_event ? 0 : class->id;

	if (!fast_path || !step || id >= fast_path->packed.id_count ||
	    class != (stream->only_event ? stream->only_event : stream_class_event(stream, id)) ||
	    program->output_estimate > LIMIT_EVENT_BYTES)
		return;
	for (; step->kind != STEP_END; step++) {
		if (step->kind == STEP_STRING ? step->node->class->unit_bytes != 1
					      : step->kind != STEP_RUN || !is_whole_bytes(step) ||
							step->bits / 8 > MAX_PACKED_EVENT_BYTES)
			return;
	}

	struct packed_class *packed = &fast_path->packed.by_id[id];
	const struct step *first = program->steps;

	packed->class = class;
	packed->program = program;
	packed->output_estimate = program->output_estimate;
	if (step == first + (first->kind == STEP_RUN))
		packed->bytes =
			(fast_path->packed.header_bits + (step == first ? 0 : first->bits)) / 8;
	else
		packed->steps_with_strings = first;
}

const struct header_fast_path *compile_header_fast_path(const struct compiler *compiler)
{
	const struct program *header = compiler->program;
	const struct step *step = header->steps;

	if (!step || step->kind != STEP_RUN)
		return NULL;

	/* An absent second run has no size. It, and an absent choice, write to a spare slot. */
	struct header_fast_path fast_path = {.first = *step,
					     .second.slot = header->slot_count,
					     .choice_slot = header->slot_count,
					     .last_id = UINT64_MAX};

	step = pass_run(&fast_path, step, true);
	if (step->kind == STEP_CHOOSE) {
		step = take_option(&fast_path, step);
		if (!step || step->kind != STEP_RUN)
			return NULL;
		fast_path.second = *step;
		step = pass_run(&fast_path, step, false);
	} else {
		fast_path.clock.offset -= fast_path.first.bits;
	}
	if (step->kind != STEP_DISPATCH || !(fast_path.first.bits + fast_path.second.bits))
		return NULL;
	if (!fast_path.clock.node)
		fast_path.clock.offset = 0;
	add_packed_events(compiler, &fast_path);
	return arena_copy(&header->schema->arena, &fast_path, sizeof(fast_path));
}
