/*
 * Names in TSDL are C identifiers, and a reader shows a field's name without one leading
 * underscore. This module spells any name so that TSDL accepts it and readers show it unchanged, or
 * as little changed as possible. Results live in the arena that is given.
 */
#pragma once

#include "core/util/arena.h"

/* Returns whether TSDL accepts the text as the name of a field. */
bool ctf_name_is_identifier(const char *text);

/*
 * Returns the spelling of a field's name. `taken` is the set of the shown names of the field's
 * siblings, and gains the new one. A name that is taken gets a suffix. With `prefers_underscore`,
 * the spelling starts with an underscore even if it needs none, as LTTng's do.
 */
const char *ctf_name_declare(struct arena *arena, GHashTable *taken, const char *name,
			     bool prefers_underscore);

/* Returns an identifier for a clock or an entry of `env`, whose underscores readers keep. */
const char *ctf_name_verbatim(struct arena *arena, GHashTable *taken, const char *name);
