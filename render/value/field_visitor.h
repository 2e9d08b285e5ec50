/*
 * Visits the decoded fields that have no members, in the order in which they are stored, and keeps
 * the path of each. After a fault it stops where the decoder stopped, provided that the decoder had
 * `marks_unreached` set. A visit can also be paused before any element of an array, and resumed.
 *
 * The caller owns a visitor, which belongs to one thread.
 */
#pragma once

#include "core/trace/packet_header.h"

struct field_visitor {
	void (*visit)(struct field_visitor *visitor, struct field field);
	struct buffer *out;
	struct buffer path, scratch, value;
	uint64_t limit; /* A field that ends after this bit was not decoded. */
	/* An array of numbers that has a fixed length is visited as one field. */
	bool keeps_arrays;
	bool is_missing; /* The field being visited takes its bytes, but has no value. */

	/* If set, it is called before each element of an array, and returns false to pause. */
	bool (*before_element)(struct field_visitor *visitor);
	struct buffer steps; /* the uint64_t scope, members and elements that lead to the field */
	/* To resume a visit, point this to a copy of the steps at which it paused. */
	const uint64_t *resume_steps;
	size_t resume_step_count;
};

/*
 * Visits the scopes from `first` to `last`, with their names appended to the visitor's path. It
 * returns false if it paused, or met a field that was not decoded.
 */
bool field_visitor_visit_scopes(struct field_visitor *visitor, const struct decoder *decoder,
				enum scope first, enum scope last);
/* Appends a value to `out` as the text format does, but with every control character escaped. */
void field_visitor_put_value(struct field_visitor *visitor, struct field field);
void field_visitor_clear(struct field_visitor *visitor);

/* The header and the context of a packet, decoded so that they can be visited. */
struct visited_header {
	struct packet_header head;
	struct decoder decoder;
	struct stream_window window;
	bool is_valid;
	uint64_t limit; /* for the visitor */
};

/* Reads a packet's header into a zeroed `header`. It fails only if the file cannot be read. */
bool visited_header_read(struct visited_header *header, const struct packet *packet,
			 GError **error);
void visited_header_clear(struct visited_header *header);
