#include "render/ctf/ctf_name.h"

#define IDENTIFIER_BYTES G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

bool ctf_name_is_identifier(const char *text)
{
	static const char *const keywords[] = {
		"align",	  "callsite", "char",	    "clock",   "const",
		"double",	  "enum",     "env",	    "event",   "float",
		"floating_point", "int",      "integer",    "long",    "short",
		"signed",	  "stream",   "string",	    "struct",  "trace",
		"typealias",	  "typedef",  "unsigned",   "variant", "void",
		"_Bool",	  "_Complex", "_Imaginary", NULL};

	return *text && !g_ascii_isdigit(*text) && !text[strspn(text, IDENTIFIER_BYTES)] &&
	       !g_strv_contains(keywords, text);
}

static char *replace_other_bytes(struct arena *arena, const char *name)
{
	return g_strcanon(arena_strdup(arena, *name ? name : "unnamed"), IDENTIFIER_BYTES, '_');
}

/* Suffixes start at the number of names, so that many equal names need no long search. */
static const char *with_suffix(struct arena *arena, GHashTable *taken, const char *name)
{
	return arena_printf(arena, "%s_%u", name, g_hash_table_size(taken) + 1);
}

const char *ctf_name_declare(struct arena *arena, GHashTable *taken, const char *name,
			     bool prefers_underscore)
{
	for (const char *shown = replace_other_bytes(arena, name);;
	     shown = with_suffix(arena, taken, shown)) {
		const char *escaped = arena_printf(arena, "_%s", shown);
		bool may_be_bare = *shown != '_' && ctf_name_is_identifier(shown);
		/* babeltrace2 refuses a spelling that is the shown name of an earlier field. */
		bool may_be_escaped =
			ctf_name_is_identifier(escaped) && !g_hash_table_contains(taken, escaped);

		if (g_hash_table_contains(taken, shown) || !(may_be_bare || may_be_escaped))
			continue;
		g_hash_table_add(taken, (char *)shown);
		return may_be_escaped && (prefers_underscore || !may_be_bare) ? escaped : shown;
	}
}

const char *ctf_name_verbatim(struct arena *arena, GHashTable *taken, const char *name)
{
	const char *identifier = replace_other_bytes(arena, name);

	if (!ctf_name_is_identifier(identifier))
		identifier = arena_printf(arena, "_%s", identifier);
	while (g_hash_table_contains(taken, identifier))
		identifier = with_suffix(arena, taken, identifier);
	g_hash_table_add(taken, (char *)identifier);
	return identifier;
}
