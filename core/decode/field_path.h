/*
 * A field that is named by a path, such as `tid`, `context.a.b` or `args[2]`, resolved once for a
 * class and then found in each of its events.
 */
#pragma once

#include "core/decode/decoder.h"

struct probe {
	enum scope scope;
	const struct node *node;
	size_t length;
	uint64_t steps[]; /* the member, option or element to take at each level */
};

/* The scopes that a bare path is looked up in, in that order. */
extern const enum scope searched_scopes[4];

/* NULL if the class has no such field. The caller frees it. */
struct probe *probe_new(const struct program *program, const char *path);
/* False if the event lacks the field: an option was not taken, or an array is too short. */
bool probe_find(const struct probe *probe, const struct decoder *decoder, struct field *field);
