/*
 * Makes sense of a name under `spans/`, such as `syscall` or `between/malloc..free,ptr`, and checks
 * it against the classes of a trace. Whoever parses a definition owns it, and it never changes.
 */
#pragma once

#include "core/analysis/pairing_rules.h"

#define MAX_SPAN_KEYS 16

struct span_definition {
	const struct span_kind *kind;
	const struct pairing_rules *rules;
	/* These are the two classes and the key fields that the user gave to `between`. */
	char *begin_class, *end_class;
	char **keys;
};

bool span_definition_parse(struct span_definition *definition, const char *name, GError **error);
void span_definition_clear(struct span_definition *definition);

typedef struct span_definition scoped_span_definition;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(scoped_span_definition, span_definition_clear)

/* Fails, with what to record or with a near name, if the trace can have no such span. */
bool span_definition_check(const struct span_definition *definition,
			   const struct query_context *context, GError **error);
