#include "core/decode/decoder_internal.h"

/* Blames the first field of the run that does not fit. */
static NEVER_INLINE bool overrun(struct decoder *decoder, const struct step *step, uint64_t start)
{
	const struct node *node = step->node;

	while (node && start + node->offset + node->bits <= decoder->end)
		node = node->next_in_run;
	if (!node)
		return stop(decoder, FAULT_OVERRUN, NULL, MIN(start, decoder->end),
			    start + step->bits);
	return stop(decoder, FAULT_OVERRUN, node, start + node->offset,
		    start + node->offset + node->bits);
}

static NEVER_INLINE void prepare_slots(struct record *record, size_t from, size_t count,
				       bool marks_unreached)
{
	if (count > record->slot_capacity) {
		record->slot_capacity = count + 8;
		record->slots = g_renew(uint64_t, record->slots, record->slot_capacity);
	}
	if (marks_unreached && count > from)
		memset(record->slots + from, 0xff, (count - from) * sizeof(uint64_t));
}

static ALWAYS_INLINE void need_slots(const struct decoder *decoder, struct record *record,
				     size_t from, size_t count)
{
	if (UNLIKELY(count > record->slot_capacity || decoder->marks_unreached))
		prepare_slots(record, from, count, decoder->marks_unreached);
}

/* Returns the next step, or NULL after a fault. */
static ALWAYS_INLINE const struct step *choose(struct decoder *decoder, const struct step *step,
					       const struct loop *loop, uint64_t *slots)
{
	const struct node *node = step->node;
	int128 value;

	if (!read_source(decoder, node->source, loop, &value)) {
		stop(decoder, FAULT_NO_SOURCE, node, decoder->position, 0);
		return NULL;
	}

	uint32_t choice = range_map_find(node->choices, value);

	if (UNLIKELY(choice == NO_INDEX) && node->class->kind == FIELD_VARIANT) {
		stop(decoder, FAULT_NO_OPTION, node, decoder->position, value);
		return NULL;
	}
	slots[step->slot + SLOT_CHOICE] = choice;
	return choice == NO_INDEX ? step->next : step + node->children[choice].first_step;
}

/* After an event's header: returns the steps of its class, or NULL after a fault. */
static ALWAYS_INLINE const struct step *dispatch(struct decoder *decoder)
{
	const struct stream_class *stream = decoder->stream_class;
	struct event_class *class =
		stream->only_event ? stream->only_event : stream_class_event(stream, decoder->id);

	if (UNLIKELY(decoder->clock_is_pinned))
		decoder->clock = decoder->pinned_clock;
	decoder->cycles = decoder->clock;
	if (UNLIKELY(!class)) {
		stop(decoder, FAULT_UNKNOWN_ID, NULL, decoder->position, decoder->id);
		return NULL;
	}

	const struct program *program = event_program(class);

	decoder->class = class;
	if (UNLIKELY(!program->steps)) {
		stop(decoder, FAULT_BAD_CLASS, NULL, decoder->position, 0);
		return NULL;
	}
	decoder->program = program;
	decoder->weight += program->weight;
	need_slots(decoder, &decoder->event, stream->header_program->slot_count,
		   program->slot_count);
	return program->steps;
}

static ALWAYS_INLINE void update_clock(struct decoder *decoder, const struct step *step,
				       struct field field)
{
	uint64_t mask = LIKELY(step->mask) ? step->mask : low_bits(field_width(field));

	decoder->clock = counter_widen(decoder->clock, field_unsigned(field), mask);
}

static ALWAYS_INLINE bool pass_run(struct decoder *decoder, const struct step *step,
				   uint64_t *slots)
{
	uint64_t start = (decoder->position + step->mask) & ~step->mask;

	slots[step->slot] = start;
	decoder->position = start + step->bits;
	return LIKELY(decoder->position <= decoder->available) || overrun(decoder, step, start);
}

bool run_steps(struct decoder *decoder, struct record *record, const struct step *step,
	       const struct loop *loop)
{
	uint64_t *slots = slots_of(record, loop);

	while (step) {
		switch (step->kind) {
		case STEP_RUN:
			if (!pass_run(decoder, step++, slots))
				return false;
			break;
		case STEP_EVENT_ID:
			decoder->id = field_unsigned((struct field){step->node, record, slots, 0});
			step++;
			break;
		case STEP_CLOCK:
			update_clock(decoder, step, (struct field){step->node, record, slots, 0});
			step++;
			break;
		case STEP_CHOOSE:
			step = choose(decoder, step, loop, slots);
			break;
		case STEP_JUMP:
			step = step->next;
			break;
		case STEP_DISPATCH:
			step = dispatch(decoder);
			slots = record->slots;
			break;
		case STEP_END:
			return true;
		default:
			if (!run_rare_step(decoder, record, step, loop))
				return false;
			step = step->kind == STEP_LOOP ? step->next : step + 1;
			slots = slots_of(record, loop);
		}
	}
	return false;
}

bool decode_packet_scope(struct decoder *decoder, const struct program *program,
			 const struct program *before)
{
	if (!before) {
		decoder->packet.frames_used = 0;
		decoder->weight = 0;
		decoder->has_last_order = false;
		decoder->class = NULL;
	}
	need_slots(decoder, &decoder->packet, before ? before->slot_count : 0,
		   program->slot_count + 1);
	decoder->program = program;
	return run_steps(decoder, &decoder->packet, program->steps, NULL) &&
	       (before ? add_weight(decoder, NULL, program->weight) : true);
}

static ALWAYS_INLINE uint64_t peek(const struct record *record, uint64_t start,
				   const struct peek *field)
{
	uint64_t position = start + field->offset, word = load_le64(record_byte(record, position));

	if (UNLIKELY(field->is_big_endian))
		return GUINT64_SWAP_LE_BE(word) << position % 8 >> field->node->spare_bits;
	return word >> position % 8 & field->mask;
}

/* False, with nothing changed, if this header does not go that way. */
static ALWAYS_INLINE bool take_shortcut(struct decoder *decoder, const struct shortcut *shortcut)
{
	uint64_t first = (decoder->position + shortcut->first.mask) & ~shortcut->first.mask;
	uint64_t second =
		(first + shortcut->first.bits + shortcut->second.mask) & ~shortcut->second.mask;
	uint64_t end = second + shortcut->second.bits, *slots = decoder->event.slots;

	if (UNLIKELY(end > decoder->available))
		return false;

	uint64_t id = peek(&decoder->event, first, &shortcut->id);

	if (UNLIKELY(id > shortcut->last_id))
		return false;
	decoder->clock =
		counter_widen(decoder->clock, peek(&decoder->event, second, &shortcut->clock),
			      shortcut->clock.mask);
	decoder->id = id;
	decoder->position = end;
	decoder->has_last_order = shortcut->has_order;
	decoder->last_was_big_endian = shortcut->is_big_endian;
	slots[shortcut->first.slot] = first;
	slots[shortcut->second.slot] = second;
	slots[shortcut->choice_slot] = shortcut->choice;
	return true;
}

static ALWAYS_INLINE bool is_light_enough(struct decoder *decoder, uint64_t start)
{
	return LIKELY(decoder->weight <= LIMIT_EVENT_BYTES) ||
	       stop(decoder, FAULT_TOO_HEAVY, NULL, start, 0);
}

static NEVER_INLINE bool decode_step_by_step(struct decoder *decoder, const struct program *header)
{
	uint64_t start = decoder->position;

	decoder->id = 0;
	decoder->has_last_order = false;
	need_slots(decoder, &decoder->event, 0, header->slot_count + 1);
	if (!run_steps(decoder, &decoder->event, header->steps, NULL))
		return false;
	if (UNLIKELY(decoder->position == start))
		return stop(decoder, FAULT_EMPTY_EVENT, NULL, start, 0);
	return is_light_enough(decoder, start);
}

bool decode_event(struct decoder *decoder)
{
	const struct program *header = decoder->stream_class->header_program;
	uint64_t start = decoder->position;

	decoder->weight = 0;
	decoder->class = NULL;
	decoder->program = header;
	decoder->event.frames_used = 0;
	if (UNLIKELY(!header->shortcut || header->slot_count >= decoder->event.slot_capacity ||
		     decoder->marks_unreached || !take_shortcut(decoder, header->shortcut)))
		return decode_step_by_step(decoder, header);

	const struct step *step = dispatch(decoder);

	if (UNLIKELY(!step))
		return false;
	/* Most classes are one run. */
	if (LIKELY(step->kind == STEP_RUN) && !pass_run(decoder, step++, decoder->event.slots))
		return false;
	return (LIKELY(step->kind == STEP_END) ||
		run_steps(decoder, &decoder->event, step, NULL)) &&
	       is_light_enough(decoder, start);
}

bool decoder_needs_bytes(const struct decoder *decoder)
{
	return decoder->available < decoder->end &&
	       (decoder->fault.kind == FAULT_UNTERMINATED ||
		(decoder->fault.kind == FAULT_OVERRUN && decoder->fault.value <= decoder->end));
}

bool decoder_ran_out(const struct decoder *decoder)
{
	enum fault_kind kind = decoder->fault.kind;

	return kind == FAULT_OVERRUN || kind == FAULT_LENGTH || kind == FAULT_UNTERMINATED;
}

void decoder_clear(struct decoder *decoder)
{
	g_free(decoder->event.slots);
	g_free(decoder->event.frames);
	g_free(decoder->packet.slots);
	g_free(decoder->packet.frames);
}
