/*
 * A line of text is its time, its delta, and then what the class's template writes. This file
 * writes and measures the first two, which depend on the lines before.
 */
#include "render/events/text.h"

#include "render/events/flat_line.h"
#include "render/events/text_template.h"

/* No constant text before the time or the delta is longer, whatever the style. */
#define LABEL_BYTES 48
/* Enough for the time, the delta and the text before each. */
#define STAMP_ROOM (2 * (LABEL_BYTES + NUMBER_ROOM))

/* A label is copied whole, which is faster than copying its exact length. */
struct label {
	size_t length;
	char text[LABEL_BYTES];
};

struct text_state {
	struct text_settings settings;
	struct line_templates templates;
	struct label before_time, before_delta;
	/* Every time has this length with its labels, besides the text of its second. */
	size_t stamp_length;
	size_t short_delta_length; /* 0 if the style has no deltas */
};

/*
 * Within a tenth of a second, two lines start alike but for the last eight digits of the time and
 * of the delta. This keeps that start for the line after the writer's `last_stamp`.
 */
struct stamp_cache {
	char text[48];
	size_t length, time_digits_at, delta_digits_at;
	uint32_t time_digits; /* of the line before */
	uint32_t time_left;   /* in that tenth; 0 if nothing is kept */
};

/* Finding a template by the event's id takes one load, where the table of all takes five. */
struct recent_line {
	const struct event_class *class;
	const struct line_template *line;
};

#define RECENT_LINES 1024

/* Each writer, and each thread of the scan, has one. The scan does not use the first three. */
struct thread_state {
	struct stamp_cache stamp;
	struct line_context line;
	struct recent_line recent[RECENT_LINES];
	struct second_cache second;
	struct buffer trial, scratch, cell;
	struct buffer debug_info[DEBUG_INFO_MEMBER_COUNT];
};

/* Moves the content of `text` into a label. */
static void take_label(struct label *label, struct buffer *text)
{
	label->length = g_strlcpy(label->text, buffer_string(text), sizeof(label->text));
	text->length = 0;
}

static struct text_state *text_state_new(struct text_style style, struct symbols *symbols)
{
	struct text_state *state = g_new0(struct text_state, 1);
	bool has_names = text_style_names(&style) & TEXT_NAMES_HEADER;
	g_auto(scoped_buffer) text = {0};

	state->settings = (struct text_settings){style, symbols};
	line_templates_init(&state->templates, text_template_compile, &state->settings);
	if (has_names)
		text_template_put_header_name(&text, &style, "timestamp");
	else
		buffer_putc(&text, '[');
	buffer_puts(&text, text_colors[style.color].time);
	take_label(&state->before_time, &text);

	buffer_puts(&text, text_colors[style.color].reset);
	buffer_puts(&text, has_names ? ", " : "] (");
	if (has_names)
		text_template_put_header_name(&text, &style, "delta");
	take_label(&state->before_delta, &text);
	state->stamp_length = state->before_time.length +
			      (style.clock == CLOCK_CYCLES ? CYCLES_WIDTH : strlen("123456789")) +
			      (style.no_delta ? 0 : state->before_delta.length);
	state->short_delta_length = style.no_delta ? 0 : short_delta_length(style.clock);
	return state;
}

static void text_state_free(void *data)
{
	struct text_state *state = data;

	line_templates_clear(&state->templates);
	g_free(state);
}

static size_t state_memory(const void *state)
{
	return ((const struct text_state *)state)->templates.bytes;
}

static bool prepare(struct format_file *file, G_GNUC_UNUSED GError **error)
{
	if (!file->state)
		file->state = text_state_new(file->style, file->symbols);
	return true;
}

static ALWAYS_INLINE char *put_label(char *at, const struct label *label)
{
	memcpy(at, label->text, sizeof(label->text));
	return at + label->length;
}

/* Returns what deltas are taken between: the event's time, or its cycles. */
static ALWAYS_INLINE nanos stamp_of(const struct stream_cursor *cursor, enum clock_style clock)
{
	return clock == CLOCK_CYCLES ? clock_cycles_stamp(cursor->clock, cursor->decoder.cycles)
				     : cursor_time(cursor);
}

/* The first delta of a block is its gap. */
static void fill_gap(const struct format_file *file, const struct block_place *place, nanos stamp,
		     struct buffer *out)
{
	buffer_commit(out, put_delta_slowly(buffer_reserve(out, NUMBER_ROOM), file->style.clock,
					    place->previous_stamp, stamp));
}

/* Writes the time and the delta, and tries to keep them for the next line. */
static void put_stamp(struct format_writer *writer, const struct stream_cursor *cursor)
{
	const struct text_state *state = writer->file->state;
	struct stamp_cache *cache = &((struct thread_state *)writer->state)->stamp;
	enum clock_style clock = state->settings.style.clock;
	nanos stamp = stamp_of(cursor, clock);
	char *start = buffer_reserve(writer->out, STAMP_ROOM);
	char *at = put_label(start, &state->before_time);
	bool is_usual = clock != CLOCK_CYCLES;

	if (clock == CLOCK_CYCLES)
		at = put_cycles(at, cursor->decoder.cycles);
	else
		at = put_time(at, &writer->second, clock, stamp);
	cache->time_digits_at = at - start - 8;
	cache->delta_digits_at = at - start;
	if (!state->settings.style.no_delta) {
		at = put_label(at, &state->before_delta);
		is_usual &=
			writer->gap.is_left && (uint128)(stamp - writer->last_stamp) < TEN_TO_THE_8;
		if (LIKELY(writer->gap.is_left))
			at = put_delta(at, clock, writer->last_stamp, stamp);
		cache->delta_digits_at = at - start - 8;
	}
	buffer_commit(writer->out, at);
	cache->length = at - start;
	cache->time_left = 0;
	if (is_usual && writer->second.extent && cache->length <= sizeof(cache->text)) {
		memcpy(cache->text, start, sizeof(cache->text));
		cache->time_digits = (uint32_t)(stamp - writer->second.start) % TEN_TO_THE_8;
		cache->time_left = TEN_TO_THE_8 - cache->time_digits;
	}
	if (!state->settings.style.no_delta && !writer->gap.is_left)
		format_writer_leave_gap(writer, stamp);
	writer->last_stamp = stamp;
}

static NEVER_INLINE void put_any_line(struct format_writer *writer, struct stream_cursor *cursor)
{
	struct text_state *state = writer->file->state;
	struct thread_state *thread = writer->state;
	const struct line_template *line =
		line_templates_find_event(&state->templates, &cursor->decoder);

	thread->recent[cursor->decoder.id % RECENT_LINES] =
		(struct recent_line){cursor->decoder.class, line};
	if (cursor->clock)
		put_stamp(writer, cursor);
	thread->line = (struct line_context){&state->templates, cursor,	       &writer->scratch,
					     &writer->cell,	writer->drain, thread->debug_info};
	line_put(&thread->line, line, writer->out, buffer_reserve(writer->out, line->room));
}

/* line_put() with no call for what most lines are: a lead, decimals and strings. */
static ALWAYS_INLINE void put_usual_line(const struct line_context *context,
					 const struct stream_cursor *cursor,
					 const struct line_template *line, struct buffer *out,
					 char *at)
{
	const struct line_op *op = line->after_lead;

	if (UNLIKELY(!op || !cursor->has_packet_memo ||
		     cursor->packet_memo.length > sizeof(size_t) + LINE_TEXT_BLOCK))
		return line_put(context, line, out, at);

	struct packet_text text = packet_text_in(&cursor->packet_memo);
	const struct decoded_data event = cursor->decoder.event;

	memcpy(at, line->lead, sizeof(line->lead));
	at += line->lead_length;
	memcpy(at, text.head + text.head_length, LINE_TEXT_BLOCK);
	for (at += text.tail_length;; op++) {
		if (LIKELY(op->kind == LINE_OP_DECIMAL)) {
			at = put_decimal(put_constant_text(at, op), op, field_root(NULL, &event));
			continue;
		}
		if (op->kind != LINE_OP_C_STRING)
			break;

		struct bytes string = field_bytes(field_root(op->node, &event));

		if (UNLIKELY(ESCAPE_BYTES * string.size + line->room >=
			     (size_t)(out->data + out->capacity - at)))
			break;
		at = put_escaped(put_constant_text(at, op), string);
	}
	if (op->kind != LINE_OP_END)
		return line_put_from(context, line, out, at, op);
	buffer_commit(out, put_constant_text(at, op));
}

/* Most lines are of a recent class, and in the same tenth of a second as the line before. */
static void put_record(void *context, const struct record *record)
{
	struct format_writer *writer = context;
	struct thread_state *thread = writer->state;
	struct stamp_cache *cache = &thread->stamp;
	struct stream_cursor *cursor = record->cursor;
	const struct clock_class *clock = cursor->clock;
	struct buffer *out = writer->out;

	if (UNLIKELY(!clock || clock->frequency != NANOS_PER_SECOND))
		return put_any_line(writer, cursor);

	uint128 gap = cursor_time(cursor) - writer->last_stamp;
	uint32_t delta = (uint32_t)gap;

	if (UNLIKELY(gap >= cache->time_left))
		return put_any_line(writer, cursor);

	size_t recent = cursor->decoder.id % RECENT_LINES;
	const struct line_template *line = thread->recent[recent].line;

	if (UNLIKELY(thread->recent[recent].class != cursor->decoder.class ||
		     out->length + STAMP_ROOM + line->room >= out->capacity))
		return put_any_line(writer, cursor);

	char *at = out->data + out->length;

	writer->last_stamp += delta;
	cache->time_left -= delta;
	cache->time_digits += delta;
	thread->line.cursor = cursor;
	memcpy(at, cache->text, sizeof(cache->text));
	/* In a style with no delta, the rest of the line overwrites its digits. */
	put_eight_digits(at + cache->time_digits_at, cache->time_digits);
	put_eight_digits(at + cache->delta_digits_at, delta);
	put_usual_line(&thread->line, cursor, line, out, at + cache->length);
}

/* Returns the length of a line without the digits of its delta. */
static ALWAYS_INLINE size_t measure_line(struct text_state *state, struct stream_cursor *cursor,
					 struct thread_state *thread)
{
	const struct text_style *style = &state->settings.style;
	size_t length = line_length(
		&(struct line_context){&state->templates, cursor, &thread->scratch, &thread->cell,
				       NULL, thread->debug_info},
		line_templates_find_event(&state->templates, &cursor->decoder), &thread->trial);

	if (UNLIKELY(!cursor->clock))
		return length;
	if (LIKELY(style->clock != CLOCK_CYCLES))
		second_cache_enter(&thread->second, style->clock, cursor_time(cursor));
	return length + thread->second.length + state->stamp_length;
}

static size_t delta_length(enum clock_style clock, nanos previous, nanos stamp)
{
	char text[NUMBER_ROOM];

	if (LIKELY((uint128)(stamp - previous) < short_delta_limit(clock)))
		return short_delta_length(clock);
	return put_delta_slowly(text, clock, previous, stamp) - text;
}

static void measure_record(void *context, const struct record *record)
{
	struct format_writer *writer = context;
	const struct text_style *style = &writer->file->style;

	writer->measured += measure_line(writer->file->state, record->cursor, writer->state);
	if (!record->cursor->clock || style->no_delta)
		return;

	nanos stamp = stamp_of(record->cursor, style->clock);

	if (LIKELY(writer->gap.is_left))
		writer->measured += delta_length(style->clock, writer->last_stamp, stamp);
	else
		format_writer_leave_gap(writer, stamp);
	writer->last_stamp = stamp;
}

static void clear_thread_state(void *data)
{
	struct thread_state *state = data;

	buffer_clear(&state->trial);
	buffer_clear(&state->scratch);
	buffer_clear(&state->cell);
	for (size_t i = 0; i < DEBUG_INFO_MEMBER_COUNT; i++)
		buffer_clear(&state->debug_info[i]);
}

static void clear_writer(struct format_writer *writer)
{
	clear_thread_state(writer->state);
}

const struct format text_format = {
	.name = "text",
	.suffix = ".txt",
	.is_sized_by_scan = true,
	.uses_drain = true,
	.prepare = prepare,
	.free_state = text_state_free,
	.state_memory = state_memory,
	.writer_state_size = sizeof(struct thread_state),
	.put_record = put_record,
	.clear_writer = clear_writer,
	.fill_gap = fill_gap,
	.measure_record = measure_record,
};

static struct text_state *state_of_sizer(const struct record_sizer *sizer)
{
	return ((const struct text_sizer *)sizer)->state;
}

static NEVER_INLINE size_t measure_any_line(struct text_state *state, struct thread_state *thread,
					    struct stream_cursor *cursor)
{
	return measure_line(state, cursor, thread) +
	       (cursor->clock ? state->short_delta_length : 0);
}

/* Most lines are flat, and in the same second as the line before. Those need no call. */
static size_t measure_for_scan(const struct record_sizer *sizer, void *thread_state,
			       struct stream_cursor *cursor)
{
	struct text_state *state = state_of_sizer(sizer);
	struct thread_state *thread = thread_state;
	const struct clock_class *clock = cursor->clock;
	const struct line_template *line =
		line_templates_peek_event(&state->templates, &cursor->decoder);

	if (UNLIKELY(!line || !line->flat || !clock || clock->frequency != NANOS_PER_SECOND ||
		     !second_cache_holds(&thread->second, cursor_time(cursor))))
		return measure_any_line(state, thread, cursor);

	size_t length = flat_line_length(line->flat, cursor);

	if (UNLIKELY(length == FLAT_LINE_UNKNOWN))
		return measure_any_line(state, thread, cursor);
	return length + thread->second.length + state->stamp_length + state->short_delta_length;
}

/* Returns how much longer than a short delta this one is. */
static size_t long_delta_excess(const struct record_sizer *sizer, nanos delta)
{
	const struct text_style *style = &state_of_sizer(sizer)->settings.style;

	return style->no_delta
		       ? 0
		       : delta_length(style->clock, 0, delta) - short_delta_length(style->clock);
}

struct text_sizer text_sizer_new(struct text_style style, struct symbols *symbols)
{
	return (struct text_sizer){
		{.measure = measure_for_scan,
		 .state_size = sizeof(struct thread_state),
		 .clear_state = clear_thread_state,
		 .gap_length = long_delta_excess,
		 .short_gap = short_delta_limit(style.clock),
		 .timestamp = style.clock == CLOCK_CYCLES ? clock_cycles_stamp : NULL},
		text_state_new(style, symbols)};
}

void text_sizer_clear(struct text_sizer *sizer)
{
	g_clear_pointer(&sizer->state, text_state_free);
}
