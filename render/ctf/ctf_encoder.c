#include "render/ctf/ctf_encoder.h"

#include "render/ctf/ctf_labels.h"
#include "render/value/byte_search.h"

/* A copy moves whole blocks of this size, for which SLACK_BYTES leaves room on both sides. */
#define COPY_BLOCK 32

enum encoder_step_kind {
	ENCODE_COPY,	   /* `bytes` bytes, starting at the field */
	ENCODE_UTF8,	   /* a string or a text in UTF-8, up to its first zero */
	ENCODE_COPY_ARRAY, /* `bytes` bytes for each element of the field */
	ENCODE_FIELD,	   /* as the kind of the field says */
};

struct encoder_step {
	enum encoder_step_kind kind;
	size_t bytes;
	const struct node *node;
	const struct ctf_field *field;
	const struct ctf_program **inner; /* for the element, or for each option */
};

struct ctf_program {
	size_t count;
	size_t copied_bytes; /* the sum of what its ENCODE_COPY steps write */
	struct encoder_step steps[];
};

/* Returns whether the source stores a number exactly as the export does. */
static bool is_copyable(const struct ctf_field *field)
{
	return (field->kind == CTF_INTEGER || field->kind == CTF_FLOAT) && field->node->is_plain &&
	       field->bits == field->node->class->bits && field->bits % 8 == 0 &&
	       !field->is_scheme && !field->has_cut_labels;
}

static void add_copy(GArray *steps, const struct node *node, size_t bytes)
{
	struct encoder_step *last =
		steps->len ? &g_array_index(steps, struct encoder_step, steps->len - 1) : NULL;

	if (last && last->kind == ENCODE_COPY && last->node->slot == node->slot &&
	    last->node->offset + 8 * last->bytes == node->offset)
		last->bytes += bytes;
	else
		g_array_append_vals(
			steps,
			&(struct encoder_step){.kind = ENCODE_COPY, .bytes = bytes, .node = node},
			1);
}

static void add_step(struct arena *arena, GArray *steps, const struct ctf_field *field)
{
	struct encoder_step step = {.kind = ENCODE_FIELD, .node = field->node, .field = field};
	const struct ctf_field *element = field->kind == CTF_ARRAY ? field->children[0] : NULL;

	if (field->kind == CTF_STRING && field->node->class->unit_bytes == 1) {
		step.kind = ENCODE_UTF8;
	} else if (field->kind == CTF_BYTES ||
		   (element && is_copyable(element) && !field->node->frame_slots &&
		    field->node->stride == element->bits)) {
		step.kind = ENCODE_COPY_ARRAY;
		step.bytes = field->children[0]->bits / 8;
	} else if (element || field->kind == CTF_VARIANT) {
		step.inner = arena_new(arena, const struct ctf_program *, field->child_count);
		for (size_t i = 0; i < field->child_count; i++)
			step.inner[i] = ctf_encoder_compile(
				arena, (const struct ctf_field *[]){field->children[i]}, 1);
	}
	g_array_append_val(steps, step);
}

static void add_steps(struct arena *arena, GArray *steps, const struct ctf_field *field)
{
	if (is_copyable(field)) {
		add_copy(steps, field->node, field->bits / 8);
		return;
	}
	/* The step of a structure only moves on to the next byte, as a first scalar would. */
	if (field->kind != CTF_STRUCT || !field->child_count ||
	    field->children[0]->kind > CTF_STRUCT)
		add_step(arena, steps, field);
	for (size_t i = 0; field->kind == CTF_STRUCT && i < field->child_count; i++)
		add_steps(arena, steps, field->children[i]);
}

const struct ctf_program *ctf_encoder_compile(struct arena *arena,
					      const struct ctf_field *const *roots, size_t count)
{
	g_autoptr(GArray) steps = g_array_new(false, false, sizeof(struct encoder_step));

	for (size_t i = 0; i < count; i++)
		if (roots[i])
			add_steps(arena, steps, roots[i]);

	struct ctf_program *program =
		arena_alloc(arena, sizeof(*program) + steps->len * sizeof(struct encoder_step));

	program->count = steps->len;
	for (size_t i = 0; i < steps->len; i++) {
		program->steps[i] = g_array_index(steps, struct encoder_step, i);
		if (program->steps[i].kind == ENCODE_COPY)
			program->copied_bytes += program->steps[i].bytes;
	}
	return program;
}

bool ctf_encoder_only_copies(const struct ctf_program *program, size_t *bytes)
{
	*bytes = program->copied_bytes;
	for (size_t i = 0; i < program->count; i++)
		if (program->steps[i].kind != ENCODE_COPY)
			return false;
	return true;
}

bool ctf_encoder_is_fixed(const struct ctf_program *program)
{
	for (size_t i = 0; i < program->count; i++) {
		const struct encoder_step *step = &program->steps[i];

		if ((step->node && !step->node->class->bits) ||
		    (step->field && step->field->has_cut_labels))
			return false;
	}
	return true;
}

static COLD void note_wide(struct ctf_encoder *encoder, const void *class_or_labels)
{
	if (!encoder->wide_classes)
		encoder->wide_classes = g_hash_table_new(NULL, NULL);
	g_hash_table_add(encoder->wide_classes, (void *)class_or_labels);
}

static uint64_t word_count(struct field field)
{
	return (field_width(field) + 63) / 64;
}

/* Returns the number of the exported option. An absent optional takes its last one. */
static uint32_t option_of(struct field field)
{
	return MIN(field_choice(field), field.node->child_count);
}

static uint64_t number_of(struct ctf_encoder *encoder, const struct ctf_field *exported,
			  struct field field)
{
	switch (exported->kind) {
	case CTF_BOOLEAN:
		return field_truth(field);
	case CTF_LENGTH:
		return field_length(field);
	case CTF_WORD_COUNT:
		return word_count(field);
	case CTF_TAG:
		return option_of(field);
	case CTF_DOUBLE: {
		double value = field_float(field);
		uint64_t bits;

		memcpy(&bits, &value, sizeof(bits));
		return bits;
	}
	default:
		if (UNLIKELY(field_is_wide(field)))
			note_wide(encoder, field.node->class);
		if (UNLIKELY(exported->has_cut_labels) &&
		    !ctf_labels_is_portable(field_integer(field)))
			note_wide(encoder, field.node->class->labels);
		if (UNLIKELY(exported->is_scheme) && encoder->clears_schemes)
			return 0;
		return (uint64_t)field_integer(field) & low_bits(exported->bits);
	}
}

/* The first word of a signed number is extended with the sign. */
static void put_words(struct buffer *out, struct field field)
{
	uint64_t width = field_width(field);
	bool is_negative = field.node->is_signed && field_word(field, width - 1);

	for (uint64_t left = word_count(field); left; left--) {
		uint64_t from = 64 * (left - 1);
		uint64_t sign = is_negative ? ~low_bits(width - from) : 0;

		ctf_encoder_append_number(out, field_word(field, from) | sign, sizeof(uint64_t));
	}
}

static void put_string(struct ctf_encoder *encoder, struct field field)
{
	struct bytes text = field_text(field, &encoder->scratch);

	buffer_append(encoder->out, text.data, text.size);
	buffer_putc(encoder->out, '\0');
}

static void run_steps(struct ctf_encoder *encoder, const struct ctf_program *program,
		      struct field field);

static NEVER_INLINE void put_field(struct ctf_encoder *encoder, const struct encoder_step *step,
				   struct field field)
{
	const struct ctf_field *exported = step->field;

	/* A variant has no alignment of its own, and neither has an array of variants. */
	if (ctf_field_element(exported)->kind != CTF_VARIANT)
		encoder->spare_bits = -exported->bits & 7;
	if (step->kind == ENCODE_COPY_ARRAY) {
		buffer_append(encoder->out, field_bytes(field).data,
			      step->bytes * field_length(field));
		return;
	}
	switch (exported->kind) {
	case CTF_STRING:
		put_string(encoder, field);
		break;
	case CTF_STRUCT:
		break;
	case CTF_VARIANT:
		run_steps(encoder, step->inner[option_of(field)], field);
		break;
	case CTF_ARRAY:
		for (uint64_t i = 0, count = field_length(field); i < count; i++)
			run_steps(encoder, step->inner[0], field_element(field, i));
		break;
	case CTF_WORDS:
		put_words(encoder->out, field);
		break;
	default:
		ctf_encoder_append_number(encoder->out, number_of(encoder, exported, field),
					  bytes_for_bits(exported->bits));
	}
}

static ALWAYS_INLINE char *copy_bytes(char *at, const uint8_t *bytes, size_t size)
{
	if (LIKELY(size <= COPY_BLOCK))
		memcpy(at, bytes, COPY_BLOCK);
	else
		memcpy(at, bytes, size);
	return at + size;
}

/* A short text is searched in one step, which may read past its end. */
static ALWAYS_INLINE size_t length_before_zero(struct bytes text)
{
	size_t zero = first_found((byte_block)(load_block(text.data) == 0));

	if (LIKELY(zero < BLOCK_BYTES || text.size <= BLOCK_BYTES))
		return MIN(zero, text.size);
	return strnlen((const char *)text.data, text.size);
}

/* There is always room for all the program's copies, so a copy needs no check. */
static ALWAYS_INLINE void run_steps_inline(struct ctf_encoder *encoder,
					   const struct ctf_program *program, struct field field)
{
	struct buffer *out = encoder->out;
	char *at = buffer_reserve(out, program->copied_bytes);

	for (const struct encoder_step *step = program->steps, *end = step + program->count;
	     step < end; step++) {
		field.node = step->node;
		if (LIKELY(step->kind == ENCODE_COPY)) {
			at = copy_bytes(at, decoded_byte(field.decoded, field_position(field)),
					step->bytes);
			encoder->spare_bits = 0;
			continue;
		}
		buffer_commit(out, at);
		if (step->kind == ENCODE_UTF8) {
			struct bytes text = field_bytes(field);
			size_t length = length_before_zero(text);

			at = copy_bytes(buffer_reserve(out, length + 1 + program->copied_bytes),
					text.data, length);
			*at++ = '\0';
			encoder->spare_bits = 0;
		} else {
			put_field(encoder, step, field);
			at = buffer_reserve(out, program->copied_bytes);
		}
	}
	buffer_commit(out, at);
}

static void run_steps(struct ctf_encoder *encoder, const struct ctf_program *program,
		      struct field field)
{
	run_steps_inline(encoder, program, field);
}

void ctf_encoder_run(struct ctf_encoder *encoder, const struct ctf_program *program,
		     const struct decoded_data *decoded)
{
	encoder->spare_bits = 0;
	run_steps_inline(encoder, program, field_root(NULL, decoded));
}

void ctf_encoder_clear(struct ctf_encoder *encoder)
{
	g_clear_pointer(&encoder->wide_classes, g_hash_table_unref);
	buffer_clear(&encoder->scratch);
}
