/*
 * Writes strings and fields as JSON. doc/formats.md says what each type of field becomes.
 *
 * Each function appends to a buffer that the caller owns. `scratch` is working space, whose content
 * is replaced. Nothing is shared, so any thread may call them.
 */
#pragma once

#include "core/decode/decoder.h"
#include "core/util/buffer.h"

/* U+FFFD in UTF-8. It stands for each byte that is not part of a character. */
#define REPLACEMENT_TEXT "\xEF\xBF\xBD"
/* Precedes the name of a common context field if the class's own context has that name too. */
#define SHADOWED_PREFIX "common."

enum json_pointers {
	JSON_POINTERS_AS_NUMBERS,
	JSON_POINTERS_AS_TEXT
};

/* Returns the size of the UTF-8 character that starts at `at`, or 0 if none does. */
size_t json_utf8_length(const uint8_t *at, size_t size);

/* Writes a string with its quotes. Bytes that are not UTF-8 become U+FFFD. */
void json_put_string(struct buffer *out, struct bytes text);
/* Writes a string without its quotes. */
void json_put_characters(struct buffer *out, struct bytes text);
void json_put_value(struct buffer *out, struct field field, struct buffer *scratch);
/* Writes a scope as an object. SCOPE_COMMON_CONTEXT gives one object of both contexts. */
void json_put_scope_with(struct buffer *out, const struct decoder *decoder, enum scope scope,
			 enum json_pointers pointers, struct buffer *scratch);

static inline void json_put_scope(struct buffer *out, const struct decoder *decoder,
				  enum scope scope, struct buffer *scratch)
{
	json_put_scope_with(out, decoder, scope, JSON_POINTERS_AS_NUMBERS, scratch);
}

/* Returns whether JSON and tables show this member of a structure. */
static inline bool json_shows_member(const struct node *member)
{
	return !node_is_padding(member) &&
	       !(member->is_hidden && member->scope == SCOPE_PACKET_CONTEXT);
}

/* Writes the key of a member or of a variant's option, with its quotes and its colon. */
void json_put_key(struct buffer *out, const struct node *member);
