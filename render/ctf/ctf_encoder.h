/*
 * The encoder is the mirror of the decoder. It compiles exported fields into a flat list of steps,
 * and runs those over something that has been decoded. Adjacent numbers that the source already
 * stores in their exported form become one copy.
 *
 * The encoder writes values only. It never copies the source's padding, or what follows the end of
 * a string, because those bytes may be left over from other events.
 *
 * A program lives in the arena that it was compiled into, and any number of threads may run it. A
 * struct ctf_encoder belongs to one thread.
 */
#pragma once

#include "core/decode/field.h"
#include "render/ctf/ctf_field.h"

struct ctf_program;

/* A zeroed encoder is ready for use once `out` is set. */
struct ctf_encoder {
	struct buffer *out;
	uint8_t spare_bits;  /* of the last byte written, which belong to no field */
	bool clears_schemes; /* the source's packet is compressed, encrypted or checksummed */
	/*
	 * The variable-length classes of which a value did not fit in 64 bits, and the labels that
	 * were cut short of a value; or NULL. Their fields must be translated anew, and all that
	 * was encoded is void.
	 */
	GHashTable *wide_classes;
	struct buffer scratch;
};

/* Compiles the roots of consecutive scopes, of which any may be NULL. */
const struct ctf_program *ctf_encoder_compile(struct arena *arena,
					      const struct ctf_field *const *roots, size_t count);
/* Returns whether the program does nothing but copy a fixed number of whole bytes, and how many. */
bool ctf_encoder_only_copies(const struct ctf_program *program, size_t *bytes);
/* Returns whether every run writes as many bytes as the first, and finds nothing wide. */
bool ctf_encoder_is_fixed(const struct ctf_program *program);

void ctf_encoder_run(struct ctf_encoder *encoder, const struct ctf_program *program,
		     const struct decoded_data *decoded);
void ctf_encoder_clear(struct ctf_encoder *encoder);

/* Writes the low `bytes` bytes of a number and returns their end. It touches 8 bytes. */
static inline char *ctf_encoder_put_number(char *at, uint64_t value, size_t bytes)
{
	value = GUINT64_TO_LE(value);
	memcpy(at, &value, sizeof(value));
	return at + bytes;
}

static inline void ctf_encoder_append_number(struct buffer *out, uint64_t value, size_t bytes)
{
	buffer_commit(out, ctf_encoder_put_number(buffer_reserve(out, bytes), value, bytes));
}
