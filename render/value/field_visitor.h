/*
 * Visits the leaves of what was decoded, in the order in which they are stored, with their paths.
 * After a fault it stops where the decoder did, if that had `marks_unreached` set.
 */
#pragma once

#include "core/trace/packet_header.h"

struct field_walk {
	void (*visit)(struct field_walk *walk, struct field field);
	struct buffer *out;
	struct buffer path, scratch;
	uint64_t limit;	   /* in bits: a field that passes it was not decoded */
	bool keeps_arrays; /* an array of numbers of a fixed length is visited as one */
	bool is_missing;   /* the field takes its bytes, but has no value */
};

/* Appends to the path that is there. False if it met a field that was not decoded. */
bool walk_scopes(struct field_walk *walk, const struct decoder *decoder, enum scope first,
		 enum scope last);
void walk_put_value(struct field_walk *walk, struct field field);
void walk_clear(struct field_walk *walk);

/* A packet's head, decoded for a walk. */
struct walked_head {
	struct head head;
	struct decoder decoder;
	struct window window;
	bool is_sound;
};

/* Reads the head into a zeroed `walked`, and walks it. Fails only if the file cannot be read. */
bool walk_head(struct field_walk *walk, struct walked_head *walked, const struct catalog *catalog,
	       const struct packet *packet, GError **error);
void walked_head_clear(struct walked_head *walked);
