/*
 * A field path names a field, as `tid`, `context.a.b` or `args[2]` does. It is resolved once for a
 * class, and then finds the field in each event of that class. A resolved path does not change, so
 * any thread may use it with no lock.
 */
#pragma once

#include "core/decode/decoder.h"

struct field_path {
	enum scope scope;
	const struct node *node;
	size_t length;
	uint64_t steps[]; /* A step is the member, option or element to take at one level. */
};

/* A path that does not start with the name of a scope is looked up in these scopes, in order. */
extern const enum scope field_path_scopes[4];

/* Returns NULL if the class has no such field. The caller frees the result with g_free(). */
struct field_path *field_path_new(const struct program *program, const char *path);
/* Returns false if the event lacks the field, because of an option not taken or a short array. */
bool field_path_find(const struct field_path *field_path, const struct decoder *decoder,
		     struct field *field);
