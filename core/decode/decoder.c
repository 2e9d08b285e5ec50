/*
 * The loop of the decoder, and the steps that most events take.
 */
#include "core/decode/decoder_internal.h"

/*
 * Returns where the last leaf of a fixed-size node ends, of those that end by `limit`. If there is
 * none, it returns `before`. The node's offset counts from `base`.
 */
static uint64_t end_of_whole_leaves(const struct node *node, uint64_t base, uint64_t limit,
				    uint64_t before)
{
	uint64_t start = base + node->offset;

	if (start >= limit || !node->bits)
		return before;
	if (start + node->bits <= limit)
		return start + node->bits;
	if (node->class->kind == FIELD_ARRAY) {
		uint64_t shift = (limit - start) / node->stride * node->stride;

		if (shift)
			before = start + shift - node->stride + node->children->bits;
		return end_of_whole_leaves(node->children, base + shift, limit, before);
	}
	for (size_t i = 0; i < node->child_count; i++)
		before = end_of_whole_leaves(&node->children[i], base, limit, before);
	return before;
}

/*
 * Records an overrun, and names the first field of the run that does not fit. The run starts at
 * `start`, and the field before it ends at `before`.
 */
static NEVER_INLINE bool overrun(struct decoder *decoder, const struct step *step, uint64_t before,
				 uint64_t start)
{
	const struct node *node = step->node;

	for (; node; node = node->next_in_run) {
		before = end_of_whole_leaves(node, start, decoder->end, before);
		if (start + node->offset + node->bits > decoder->end)
			break;
	}
	if (node)
		decoder_fail(decoder, FAULT_OVERRUN, node, start + node->offset,
			     start + node->offset + node->bits);
	else
		decoder_fail(decoder, FAULT_OVERRUN, NULL, MIN(start, decoder->end),
			     start + step->bits);
	decoder->fault.decoded_end = before;
	return false;
}

static NEVER_INLINE void prepare_slots(struct decoded_data *decoded, size_t from, size_t count,
				       bool marks_unreached)
{
	if (count > decoded->slot_capacity) {
		decoded->slot_capacity = count + 8;
		decoded->slots = g_renew(uint64_t, decoded->slots, decoded->slot_capacity);
	}
	if (marks_unreached && count > from)
		memset(decoded->slots + from, 0xff, (count - from) * sizeof(uint64_t));
}

static ALWAYS_INLINE void need_slots(const struct decoder *decoder, struct decoded_data *decoded,
				     size_t from, size_t count)
{
	if (UNLIKELY(count > decoded->slot_capacity || decoder->marks_unreached))
		prepare_slots(decoded, from, count, decoder->marks_unreached);
}

/* Selects the option of a variant or an optional. Returns the next step, or NULL after a fault. */
static ALWAYS_INLINE const struct step *choose(struct decoder *decoder, const struct step *step,
					       const struct loop *loop, uint64_t *slots)
{
	const struct node *node = step->node;
	int128 value;

	if (!decoder_read_reference(decoder, node->source, loop, &value)) {
		decoder_fail(decoder, FAULT_NO_SOURCE, node, decoder->position, 0);
		return NULL;
	}

	uint32_t choice = range_map_find(node->choices, value);

	if (UNLIKELY(choice == NO_INDEX) && node->class->kind == FIELD_VARIANT) {
		decoder_fail(decoder, FAULT_NO_OPTION, node, decoder->position, value);
		return NULL;
	}
	slots[step->slot + SLOT_CHOICE] = choice;
	return choice == NO_INDEX ? step->next : step + node->children[choice].first_step;
}

/* Finds the class that the event header names. Returns its steps, or NULL after a fault. */
static ALWAYS_INLINE const struct step *dispatch(struct decoder *decoder)
{
	const struct stream_class *stream = decoder->stream_class;
	struct event_class *class =
		stream->only_event ? stream->only_event : stream_class_event(stream, decoder->id);

	if (UNLIKELY(decoder->has_known_time))
		decoder->clock = decoder->known_time;
	decoder->cycles = decoder->clock;
	if (UNLIKELY(!class)) {
		decoder_fail(decoder, FAULT_UNKNOWN_ID, NULL, decoder->position, decoder->id);
		return NULL;
	}

	const struct program *program = program_for_class(class);

	decoder->class = class;
	if (UNLIKELY(!program->steps)) {
		decoder_fail(decoder, FAULT_BAD_CLASS, NULL, decoder->position, 0);
		return NULL;
	}
	decoder->program = program;
	decoder->output_estimate += program->output_estimate;
	need_slots(decoder, &decoder->event, stream->header_program->slot_count,
		   program->slot_count);
	return program->steps;
}

static ALWAYS_INLINE void update_clock(struct decoder *decoder, const struct step *step,
				       struct field field)
{
	uint64_t mask = LIKELY(step->mask) ? step->mask : low_bits(field_width(field));

	decoder->clock = clock_widen_counter(decoder->clock, field_unsigned(field), mask);
}

static ALWAYS_INLINE bool pass_run(struct decoder *decoder, const struct step *step,
				   uint64_t *slots)
{
	uint64_t before = decoder->position, start = (before + step->mask) & ~step->mask;

	slots[step->slot] = start;
	decoder->position = start + step->bits;
	return LIKELY(decoder->position <= decoder->available) ||
	       overrun(decoder, step, before, start);
}

static ALWAYS_INLINE bool pass_string(struct decoder *decoder, const struct decoded_data *decoded,
				      const struct node *node, uint64_t *slots)
{
	uint64_t start = slots[SLOT_POSITION] = decoder->position;
	const uint8_t *text = decoded_byte(decoded, start);
	size_t unit_bytes = node->class->unit_bytes, room = (decoder->available - start) / 8;
	const uint8_t *zero = LIKELY(unit_bytes == 1)
				      ? memchr(text, 0, room)
				      : decoder_find_zero_unit(text, room, unit_bytes);

	if (UNLIKELY(!zero))
		return decoder_fail(decoder, FAULT_UNTERMINATED, node, start, 0);
	if (!decoder_add_to_estimate(decoder, node, zero - text))
		return false;
	slots[SLOT_LENGTH] = zero - text;
	decoder->position += 8 * (zero - text + unit_bytes);
	return true;
}

bool decoder_run_steps(struct decoder *decoder, struct decoded_data *decoded,
		       const struct step *step, const struct loop *loop)
{
	uint64_t *slots = decoder_slots(decoded, loop);

	while (step) {
		switch (step->kind) {
		case STEP_RUN:
			if (!pass_run(decoder, step++, slots))
				return false;
			break;
		case STEP_EVENT_ID:
			decoder->id = field_unsigned((struct field){step->node, decoded, slots, 0});
			step++;
			break;
		case STEP_CLOCK:
			update_clock(decoder, step, (struct field){step->node, decoded, slots, 0});
			step++;
			break;
		case STEP_CHOOSE:
			step = choose(decoder, step, loop, slots);
			break;
		case STEP_STRING:
			if (!pass_string(decoder, decoded, step->node, slots + step->slot))
				return false;
			step++;
			break;
		case STEP_JUMP:
			step = step->next;
			break;
		case STEP_DISPATCH:
			step = dispatch(decoder);
			slots = decoded->slots;
			break;
		case STEP_END:
			return true;
		default:
			if (!decoder_run_slow_step(decoder, decoded, step, loop))
				return false;
			step = step->kind == STEP_LOOP ? step->next : step + 1;
			slots = decoder_slots(decoded, loop);
		}
	}
	return false;
}

bool decoder_read_packet_scope(struct decoder *decoder, const struct program *program,
			       const struct program *before)
{
	if (!before) {
		decoder->packet.frames_used = 0;
		decoder->output_estimate = 0;
		decoder->has_last_order = false;
		decoder->class = NULL;
	}
	need_slots(decoder, &decoder->packet, before ? before->slot_count : 0,
		   program->slot_count + 1);
	decoder->program = program;
	return decoder_run_steps(decoder, &decoder->packet, program->steps, NULL) &&
	       (before ? decoder_add_to_estimate(decoder, NULL, program->output_estimate) : true);
}

static ALWAYS_INLINE uint64_t read_header_integer(const struct decoded_data *decoded,
						  uint64_t start,
						  const struct header_integer *field)
{
	uint64_t position = start + field->offset,
		 word = load_le64(decoded_byte(decoded, position));

	if (UNLIKELY(field->is_big_endian))
		return GUINT64_SWAP_LE_BE(word) << position % 8 >> field->node->spare_bits;
	return word >> position % 8 & field->mask;
}

/*
 * Decodes an event header. Returns false, with nothing changed, if it does not fit the fast path.
 */
static ALWAYS_INLINE bool take_fast_path(struct decoder *decoder,
					 const struct header_fast_path *fast_path)
{
	uint64_t first = (decoder->position + fast_path->first.mask) & ~fast_path->first.mask;
	uint64_t second =
		(first + fast_path->first.bits + fast_path->second.mask) & ~fast_path->second.mask;
	uint64_t end = second + fast_path->second.bits, *slots = decoder->event.slots;

	if (UNLIKELY(end > decoder->available))
		return false;

	uint64_t id = read_header_integer(&decoder->event, first, &fast_path->id);

	if (UNLIKELY(id > fast_path->last_id))
		return false;
	decoder->clock = clock_widen_counter(
		decoder->clock, read_header_integer(&decoder->event, second, &fast_path->clock),
		fast_path->clock.mask);
	decoder->id = id;
	decoder->position = end;
	decoder->has_last_order = fast_path->has_order;
	decoder->last_was_big_endian = fast_path->is_big_endian;
	slots[fast_path->first.slot] = first;
	slots[fast_path->second.slot] = second;
	slots[fast_path->choice_slot] = fast_path->choice;
	return true;
}

static ALWAYS_INLINE bool is_within_limit(struct decoder *decoder, uint64_t start)
{
	return LIKELY(decoder->output_estimate <= LIMIT_EVENT_BYTES) ||
	       decoder_fail(decoder, FAULT_TOO_HEAVY, NULL, start, 0);
}

static NEVER_INLINE bool decode_step_by_step(struct decoder *decoder, const struct program *header)
{
	uint64_t start = decoder->position;

	decoder->id = 0;
	decoder->has_last_order = false;
	need_slots(decoder, &decoder->event, 0, header->slot_count + 1);
	if (!decoder_run_steps(decoder, &decoder->event, header->steps, NULL))
		return false;
	if (UNLIKELY(decoder->position == start))
		return decoder_fail(decoder, FAULT_EMPTY_EVENT, NULL, start, 0);
	return is_within_limit(decoder, start);
}

bool decoder_read_event(struct decoder *decoder)
{
	const struct program *header = decoder->stream_class->header_program;
	uint64_t start = decoder->position;

	decoder->output_estimate = 0;
	decoder->class = NULL;
	decoder->program = header;
	decoder->event.frames_used = 0;
	if (UNLIKELY(!header->fast_path || header->slot_count >= decoder->event.slot_capacity ||
		     decoder->marks_unreached || !take_fast_path(decoder, header->fast_path)))
		return decode_step_by_step(decoder, header);

	const struct step *step = dispatch(decoder);

	if (UNLIKELY(!step))
		return false;
	/* Most classes start with a run, and many have no other step. */
	if (LIKELY(step->kind == STEP_RUN) && !pass_run(decoder, step++, decoder->event.slots))
		return false;
	return (LIKELY(step->kind == STEP_END) ||
		decoder_run_steps(decoder, &decoder->event, step, NULL)) &&
	       is_within_limit(decoder, start);
}

bool decoder_read_packed_strings(struct decoder *decoder, const struct header_fast_path *fast_path)
{
	const struct packed_events *packed = &fast_path->packed;
	const uint8_t *event = decoded_byte(&decoder->event, decoder->position);
	uint64_t id = packed_integer_read(&packed->id, event), *slots = decoder->event.slots;
	uint64_t at = decoder->position + packed->header_bits, text_bytes = 0;
	const struct step *step =
		id < packed->id_count ? atomic_load_explicit(&packed->by_id[id].steps_with_strings,
							     memory_order_acquire)
				      : NULL;

	if (!step || packed->by_id[id].program->slot_count > decoder->event.slot_capacity)
		return false;
	for (; step->kind != STEP_END; step++) {
		slots[step->slot + SLOT_POSITION] = at;
		if (step->kind == STEP_RUN) {
			at += step->bits;
			continue;
		}

		const uint8_t *text = decoded_byte(&decoder->event, at);
		const uint8_t *zero = at < decoder->available
					      ? memchr(text, 0, (decoder->available - at) / 8)
					      : NULL;

		if (!zero)
			return false;
		text_bytes += slots[step->slot + SLOT_LENGTH] = zero - text;
		at += 8 * (zero - text + 1);
	}
	if (at > decoder->available ||
	    packed->by_id[id].output_estimate + text_bytes > LIMIT_EVENT_BYTES)
		return false;
	decoder_take_packed_event(decoder, fast_path, id, (at - decoder->position) / 8,
				  packed_event_time(packed, event, decoder->clock));
	decoder->output_estimate += text_bytes;
	return true;
}

bool decoder_needs_bytes(const struct decoder *decoder)
{
	return decoder->available < decoder->end &&
	       (decoder->fault.kind == FAULT_UNTERMINATED ||
		(decoder->fault.kind == FAULT_OVERRUN && decoder->fault.value <= decoder->end));
}

bool decoder_ran_out(const struct decoder *decoder)
{
	enum decoder_error_kind kind = decoder->fault.kind;

	return kind == FAULT_OVERRUN || kind == FAULT_LENGTH || kind == FAULT_UNTERMINATED;
}

void decoder_clear(struct decoder *decoder)
{
	g_free(decoder->event.slots);
	g_free(decoder->event.frames);
	g_free(decoder->packet.slots);
	g_free(decoder->packet.frames);
}
