#include "core/decoder.h"

/* The element in progress of each array around the step in progress, innermost first. */
struct loop {
	const struct loop *outer;
	size_t frame;
	uint16_t depth;
};

static ALWAYS_INLINE bool stop(struct decoder *decoder, enum fault_kind kind,
			       const struct node *node, uint64_t position, int128 value)
{
	decoder->fault = (struct fault){kind, node, position, value};
	return false;
}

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

static ALWAYS_INLINE uint64_t *slots_of(const struct record *record, const struct loop *loop)
{
	return loop ? record->frames + loop->frame : record->slots;
}

static ALWAYS_INLINE struct field locate(const struct decoder *decoder, const struct node *node,
					 const struct loop *loop)
{
	const struct record *record =
		node->scope <= SCOPE_PACKET_CONTEXT ? &decoder->packet : &decoder->event;

	while (loop && loop->depth > node->loop_depth)
		loop = loop->outer;
	return (struct field){node, record, slots_of(record, loop), 0};
}

/* False if the way to the field leads through an option that was not taken. */
static ALWAYS_INLINE bool read_source(const struct decoder *decoder, const struct source *source,
				      const struct loop *loop, int128 *value)
{
	while (UNLIKELY(source->by_option)) {
		uint32_t choice = field_choice(locate(decoder, source->node, loop));

		if (choice == NO_INDEX || !source->by_option[choice])
			return false;
		source = source->by_option[choice];
	}

	struct field field = locate(decoder, source->node, loop);

	*value = field_integer(field);
	return LIKELY(source->node->is_plain) || !field_is_wide(field);
}

static ALWAYS_INLINE bool add_weight(struct decoder *decoder, const struct node *node,
				     uint64_t weight)
{
	decoder->weight = saturating_add(decoder->weight, weight);
	return LIKELY(decoder->weight <= LIMIT_EVENT_BYTES) ||
	       stop(decoder, FAULT_TOO_HEAVY, node, decoder->position, 0);
}

static const uint8_t *find_zero_unit(const uint8_t *at, size_t size, size_t unit_bytes)
{
	static const uint8_t zeros[4];

	if (LIKELY(unit_bytes == 1))
		return memchr(at, 0, size);
	for (; size >= unit_bytes; at += unit_bytes, size -= unit_bytes)
		if (!memcmp(at, zeros, unit_bytes))
			return at;
	return NULL;
}

static bool pass_string(struct decoder *decoder, const struct record *record,
			const struct node *node, uint64_t *slots)
{
	uint64_t start = slots[SLOT_POSITION] = decoder->position;
	const uint8_t *text = record_byte(record, start);
	size_t unit_bytes = node->class->unit_bytes;
	const uint8_t *zero = find_zero_unit(text, (decoder->available - start) / 8, unit_bytes);

	if (UNLIKELY(!zero))
		return stop(decoder, FAULT_UNTERMINATED, node, start, 0);
	if (!add_weight(decoder, node, zero - text))
		return false;
	slots[SLOT_LENGTH] = zero - text;
	decoder->position += 8 * (zero - text + unit_bytes);
	return true;
}

static bool pass_varint(struct decoder *decoder, const struct record *record,
			const struct node *node, uint64_t *slots)
{
	uint64_t start = slots[SLOT_POSITION] = decoder->position;
	const uint8_t *bytes = record_byte(record, start);
	size_t room = (decoder->available - start) / 8, count = 0;
	uint64_t value = 0;
	bool is_wide = false;

	do {
		if (count == room)
			return stop(decoder, FAULT_UNTERMINATED, node, start, 0);
		if (count < 10)
			value |= (uint64_t)(bytes[count] & 0x7f) << 7 * count;
	} while (bytes[count++] & 0x80);
	if (node->is_signed && count < 10 && (bytes[count - 1] & 0x40))
		value |= ~low_bits(7 * count);

	/* It fits if all bits past the 64th only repeat the sign. */
	uint8_t sign = node->is_signed && (int64_t)value < 0 ? 0x7f : 0;

	for (size_t i = 9; i < count; i++)
		is_wide |= ((bytes[i] ^ sign) & (i == 9 ? 0x7e : 0x7f)) != 0;
	if (!add_weight(decoder, node, 2 * count))
		return false;
	slots[SLOT_LENGTH] = count;
	slots[SLOT_VALUE] = value;
	slots[SLOT_IS_WIDE] = is_wide;
	decoder->position += 8 * count;
	return true;
}

/* Finds an array's length, and refuses it unless `each` bits for each element could fit. */
static ALWAYS_INLINE bool read_length(struct decoder *decoder, const struct node *node,
				      const struct loop *loop, uint64_t each, uint64_t *length)
{
	int128 value = node->class->length;
	uint64_t last = node->children ? node->children->bits : 8;

	if (node->source && !read_source(decoder, node->source, loop, &value))
		return stop(decoder, FAULT_NO_SOURCE, node, decoder->position, 0);
	*length = (uint64_t)value;
	if (value < 0 || (value && saturating_add(saturating_multiply(*length - 1, each), last) >
					   decoder->end - decoder->position))
		return stop(decoder, FAULT_LENGTH, node, decoder->position, value);
	return add_weight(decoder, node, saturating_multiply(*length, element_weight(node)));
}

static bool ends_in_partial_unit(const struct record *record, const struct node *node,
				 uint64_t position, uint64_t length)
{
	size_t unit_bytes = node->class->unit_bytes;

	return length % unit_bytes &&
	       !find_zero_unit(record_byte(record, position), length, unit_bytes);
}

static bool pass_sized(struct decoder *decoder, const struct record *record,
		       const struct node *node, const struct loop *loop, uint64_t *slots)
{
	uint64_t start = slots[SLOT_POSITION] = decoder->position;
	uint64_t length = 0;

	if (!read_length(decoder, node, loop, node->stride, &length))
		return false;
	if (length)
		decoder->position +=
			(length - 1) * node->stride + (node->children ? node->children->bits : 8);
	if (decoder->position > decoder->available)
		return stop(decoder, FAULT_OVERRUN, node, start, decoder->position);
	if (UNLIKELY(node->class->unit_bytes > 1) &&
	    ends_in_partial_unit(record, node, start, length))
		return stop(decoder, FAULT_PARTIAL_UNIT, node, start, length);
	slots[SLOT_LENGTH] = length;
	return true;
}

static bool run_steps(struct decoder *decoder, struct record *record, const struct step *step,
		      const struct loop *loop);

static bool pass_loop(struct decoder *decoder, struct record *record, const struct step *step,
		      const struct loop *outer)
{
	const struct node *node = step->node;
	struct loop loop = {outer, record->frames_used, node->loop_depth + 1};
	uint64_t length = 0;

	slots_of(record, outer)[step->slot + SLOT_POSITION] = decoder->position;
	if (!read_length(decoder, node, outer, node->children->bits, &length))
		return false;
	record->frames_used += length * node->frame_slots;
	if (record->frames_used > record->frame_capacity || !record->frames) {
		record->frame_capacity = record->frames_used / 2 * 3 + 8;
		record->frames = g_renew(uint64_t, record->frames, record->frame_capacity);
	}
	if (decoder->marks_unreached)
		memset(record->frames + loop.frame, 0xff,
		       length * node->frame_slots * sizeof(uint64_t));
	slots_of(record, outer)[step->slot + SLOT_LENGTH] = length;
	slots_of(record, outer)[step->slot + SLOT_FRAMES] = loop.frame;
	for (; length; length--, loop.frame += node->frame_slots)
		if (!run_steps(decoder, record, step + 1, &loop))
			return false;
	return true;
}

static void note_roles(struct decoder *decoder, struct field field)
{
	const struct node *node = field.node;
	bool is_number = node->class->kind == FIELD_INTEGER;

	for (enum role role = 0; decoder->roles && role < PACKET_ROLE_COUNT; role++) {
		if (!(node->roles & BIT(role)))
			continue;
		decoder->roles->seen |= BIT(role);
		decoder->roles->of[role].position = field_position(field);
		decoder->roles->of[role].bits =
			is_number ? field_width(field) : 8 * field_length(field);
		decoder->roles->of[role].value = is_number ? field_unsigned(field) : 0;
		if (!is_number)
			decoder->roles->are_bytes |= BIT(role);
	}
}

static bool guard_order(struct decoder *decoder, struct field field)
{
	uint64_t position = field_position(field);

	if (position % 8 && decoder->has_last_order &&
	    decoder->last_was_big_endian != field.node->is_big_endian)
		return stop(decoder, FAULT_BYTE_ORDER, field.node, position, 0);
	decoder->has_last_order = true;
	decoder->last_was_big_endian = field.node->is_big_endian;
	return true;
}

/* Ends a member of a union. Each must end where the first did. */
static bool end_member(struct decoder *decoder, const struct step *step, uint64_t *slots)
{
	if (step->bits && slots[SLOT_LENGTH] != decoder->position)
		return stop(decoder, FAULT_UNION_SIZES, step->node, slots[SLOT_POSITION], 0);
	slots[SLOT_LENGTH] = decoder->position;
	if (step->kind == STEP_REWIND)
		decoder->position = slots[SLOT_POSITION];
	return true;
}

static bool enter_unit(struct decoder *decoder, const struct node *node)
{
	uint64_t unit = node->class->unit_bits, used = decoder->position % unit;

	if (used && (!node->class->bits || used + node->class->bits > unit))
		decoder->position += unit - used;
	return decoder->position <= decoder->available ||
	       stop(decoder, FAULT_OVERRUN, node, decoder->position - unit + used,
		    decoder->position);
}

/* The steps that few events have; they stay out of the loop below to keep it tight. */
static NEVER_INLINE bool run_rare_step(struct decoder *decoder, struct record *record,
				       const struct step *step, const struct loop *loop)
{
	struct field field = {step->node, record, slots_of(record, loop), 0};
	uint64_t *slots = slots_of(record, loop) + step->slot;
	int128 mask = 0;

	switch (step->kind) {
	case STEP_STRING:
		return pass_string(decoder, record, step->node, slots);
	case STEP_VARINT:
		return pass_varint(decoder, record, step->node, slots);
	case STEP_SIZED:
		return pass_sized(decoder, record, step->node, loop, slots);
	case STEP_LOOP:
		return pass_loop(decoder, record, step, loop);
	case STEP_ROLES:
		note_roles(decoder, field);
		return true;
	case STEP_MASK:
		slots[SLOT_CHOICE] = read_source(decoder, step->node->source, loop, &mask) && mask
					     ? NO_INDEX
					     : 0;
		return true;
	case STEP_UNIT:
		return enter_unit(decoder, step->node);
	case STEP_ORDER:
		return guard_order(decoder, field);
	default:
		return end_member(decoder, step, slots);
	}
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

static bool run_steps(struct decoder *decoder, struct record *record, const struct step *step,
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
