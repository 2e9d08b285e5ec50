/*
 * Finds the name that a user most likely meant by one that does not exist. A name is suggested only
 * if it is near: a few typing mistakes away, or with the wrong name as a part of it.
 *
 * A suggestion is a plain value on the caller's stack.
 */
#pragma once

#include "core/util/buffer.h"

/* A longer name is never suggested, which bounds the cost of a comparison. */
#define MAX_SUGGESTION_BYTES 128

struct suggestion {
	const char *typed;
	char nearest[MAX_SUGGESTION_BYTES + 1]; /* empty while no name is near */
	size_t distance;
};

/* `typed` must outlive the suggestion. */
struct suggestion suggestion_start(const char *typed);
/* Offers `name`. `spelling` is what the user may have tried to type for it, often `name` itself. */
void suggestion_consider(struct suggestion *suggestion, const char *spelling, const char *name);
/* Appends "; the nearest NOUN is `NAME`" if any name is near. */
void suggestion_put(const struct suggestion *suggestion, const char *noun, struct buffer *out);
