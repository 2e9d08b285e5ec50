/*
 * Fields as JSON, for JSON Lines and for the cells of tables.
 */
#pragma once

#include "render/events/format.h"

#define REPLACEMENT_TEXT "\xEF\xBF\xBD"
/* Before the name of a field of the common context, where the class's own has the same. */
#define SHADOWED_PREFIX "common."

/* The bytes of the character that starts here, or 0 if that is no UTF-8. */
size_t utf8_length(const uint8_t *at, size_t size);

void put_json_value(struct buffer *out, struct field field, struct buffer *scratch);
/* SCOPE_COMMON_CONTEXT stands for both contexts. */
void put_json_scope(struct buffer *out, const struct decoder *decoder, enum scope scope,
		    struct buffer *scratch);
/* In UTC. False, with nothing written, for a time that no calendar has. */
bool put_iso_time(struct buffer *out, struct second *second, nanos time);

static inline struct bytes bytes_of(const char *text)
{
	return (struct bytes){(const uint8_t *)text, strlen(text)};
}
