/*
 * The interface between the code that finds a metadata file and the front ends that parse it.
 * Neither side includes the other. The caller owns the request and all that the reader returns.
 */
#pragma once

#include "core/schema/schema.h"

/* The header of a metadata packet says how its content is stored. A scheme of 0 means none. */
struct metadata_schemes {
	uint8_t compression, encryption, checksum;
	uint32_t digest;
};

struct metadata_request {
	const uint8_t *data;
	size_t size;
	/* The tracer is still writing, so an unfinished declaration at the end is no fault. */
	bool is_growing;
	struct reporter reporter;

	/* Appends the content of one packet to `out`, unless it is longer than `limit`. */
	bool (*unpack)(const void *key, struct metadata_schemes schemes, const uint8_t *stored,
		       size_t size, size_t limit, struct buffer *out, GError **error);
	const void *key;
};

/* Directories whose metadata files are equal share one of these. */
struct metadata {
	unsigned references;
	GBytes *stored;
	GBytes *text; /* the text for people to read, out of its packets */
	bool is_encrypted;
	struct schema *schema; /* NULL if the metadata cannot be read */
};

/*
 * Sets the text, the schema and `is_encrypted`, and reports all that is wrong. The schema has yet
 * to be compiled.
 */
typedef void metadata_reader(const struct metadata_request *request, struct metadata *metadata);
