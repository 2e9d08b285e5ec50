/*
 * The length of a line of text, without writing it. This is what makes exact sizes cheap.
 */
#include "render/events/text_template.h"
#include "render/events/text.h"
#include "render/value/text_value.h"

struct gauge {
	struct second second;
	struct buffer trial, scratch;
};

static size_t measure_inner(struct gauge *gauge, const struct plan *plan, struct field field);

static size_t measure_elements(struct gauge *gauge, const struct plan *plan, struct field array)
{
	uint64_t count = field_length(array);
	size_t length = count ? count * strlen(", [0") - 1 : 0;

	for (size_t digits = 1;
	     digits < G_N_ELEMENTS(powers_of_ten) && powers_of_ten[digits] < count; digits++)
		length += count - powers_of_ten[digits];
	/* Elements of no size are all alike, and a few bytes can ask for millions. */
	if (count && !array.node->frame_slots && !array.node->stride)
		return length + count * measure_inner(gauge, plan, field_element(array, 0));
	for (uint64_t i = 0; i < count; i++)
		length += measure_inner(gauge, plan, field_element(array, i));
	return length;
}

static NEVER_INLINE size_t measure_rare(struct gauge *gauge, const struct stroke *stroke,
					struct field field)
{
	if (stroke->kind == STROKE_ARRAY)
		return measure_elements(gauge, stroke->inner[0], field);
	if (stroke->kind == STROKE_OPTION)
		return field_choice(field) == NO_INDEX
			       ? strlen(ABSENT_TEXT)
			       : measure_inner(gauge, stroke->inner[field_choice(field)], field);
	gauge->trial.length = 0;
	if (stroke->kind == STROKE_LABELS)
		put_text_labels(&gauge->trial, field);
	else
		put_text_value(&gauge->trial, field, &gauge->scratch);
	return gauge->trial.length;
}

/* Only a whole line, which has a `cursor`, holds the packet context. */
static ALWAYS_INLINE size_t measure_plan(struct gauge *gauge, const struct plan *plan,
					 struct field field, struct cursor *cursor)
{
	size_t length = plan->text_length;

	for (const struct stroke *stroke = plan->strokes;; stroke++) {
		field.node = stroke->node;
		switch (stroke->kind) {
		case STROKE_UNSIGNED:
			length += decimal_length(field_unsigned(field));
			break;
		case STROKE_SIGNED: {
			int64_t value = field_signed(field);

			length += (value < 0) + decimal_length(magnitude_of(value));
			break;
		}
		case STROKE_HEX:
			length += hex_length(hex_bits(field));
			break;
		case STROKE_STRING:
			length += escaped_length(field_bytes(field));
			break;
		case STROKE_PACKET_CONTEXT:
			if (UNLIKELY(cursor && !cursor->has_memo))
				text_fill_memo(cursor, &gauge->scratch);
			length += cursor ? cursor->memo.length : 0;
			break;
		case STROKE_END:
			return length;
		default:
			length += measure_rare(gauge, stroke, field);
		}
	}
}

static size_t measure_inner(struct gauge *gauge, const struct plan *plan, struct field field)
{
	return measure_plan(gauge, plan, field, NULL);
}

static ALWAYS_INLINE size_t measure_stamp(struct gauge *gauge, struct style style,
					  const struct cursor *cursor)
{
	if (UNLIKELY(style.clock == CLOCK_CYCLES))
		return strlen("[] ") + CYCLES_WIDTH +
		       (style.no_delta ? 0 : strlen("(+000000000000) "));
	second_enter(&gauge->second, style.clock, cursor_time(cursor));
	return gauge->second.length + strlen("[123456789] ") +
	       (style.no_delta ? 0 : strlen("(+0.000000000) "));
}

static size_t measure_line(const struct ruler *ruler, void *gauge, struct cursor *cursor)
{
	const struct plan *plan = plan_of(cursor->decoder.program, cursor->decoder.class);
	size_t stamp =
		LIKELY(cursor->clock)
			? measure_stamp(gauge, ((const struct text_ruler *)ruler)->style, cursor)
			: 0;

	return stamp + measure_plan(gauge, plan, field_root(NULL, &cursor->decoder.event), cursor);
}

static size_t delta_excess(const struct ruler *ruler, nanos delta)
{
	struct style style = ((const struct text_ruler *)ruler)->style;
	char text[2 * NUMBER_ROOM];

	return style.no_delta ? 0
			      : put_delta_slowly(text, style.clock, 0, delta) -
					put_delta_slowly(text, style.clock, 0, 0);
}

static void clear_gauge(void *state)
{
	struct gauge *gauge = state;

	buffer_clear(&gauge->trial);
	buffer_clear(&gauge->scratch);
}

struct text_ruler text_ruler(struct style style)
{
	bool counts_cycles = style.clock == CLOCK_CYCLES;

	return (struct text_ruler){{measure_line, sizeof(struct gauge), clear_gauge, delta_excess,
				    counts_cycles ? USUAL_DELTA_CYCLES : USUAL_DELTA_NANOS,
				    counts_cycles},
				   style};
}
