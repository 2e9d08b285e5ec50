#include "tsdl/ctf1/references.h"

/* A larger variant is checked only where it is used, because the check here is quadratic. */
#define MAX_MEMBERS_CHECKED 256

static const char *without_underscore(const char *name)
{
	return name + (*name == '_');
}

static const char *take_origin(struct reference *reference, const char *name)
{
	static const char *const prefixes[SCOPE_COUNT] = {
		[SCOPE_PACKET_HEADER] = "trace.packet.header.",
		[SCOPE_PACKET_CONTEXT] = "stream.packet.context.",
		[SCOPE_EVENT_HEADER] = "stream.event.header.",
		[SCOPE_COMMON_CONTEXT] = "stream.event.context.",
		[SCOPE_SPECIFIC_CONTEXT] = "event.context.",
		[SCOPE_PAYLOAD] = "event.fields.",
	};

	for (reference->origin = 0; reference->origin < SCOPE_RELATIVE; reference->origin++)
		if (prefixes[reference->origin] &&
		    g_str_has_prefix(name, prefixes[reference->origin]))
			return name + strlen(prefixes[reference->origin]);
	return name;
}

static const struct member *find_enclosing_member(const struct parser *parser, const char *name)
{
	for (size_t i = parser->depth; i; i--) {
		const struct frame *frame = &parser->frames[i];
		size_t number =
			frame->kind == FRAME_STRUCT && frame->member_numbers
				? GPOINTER_TO_UINT(g_hash_table_lookup(frame->member_numbers, name))
				: 0;

		if (number)
			return &g_array_index(frame->members, struct member, number - 1);
	}
	return NULL;
}

static bool selects_an_option(const struct labels *labels, const struct field_class *variant)
{
	if (labels->count > MAX_MEMBERS_CHECKED || variant->member_count > MAX_MEMBERS_CHECKED)
		return true;
	for (size_t i = 0; i < labels->count; i++)
		for (size_t j = 0; j < variant->member_count; j++)
			if (!strcmp(without_underscore(labels->names[i]),
				    without_underscore(variant->members[j].declared_name)) ||
			    !strcmp(labels->names[i], variant->members[j].name))
				return true;
	return false;
}

static const char *why_unsuitable(const struct field_class *target,
				  const struct field_class *variant)
{
	if (!variant)
		return target->kind == FIELD_INTEGER && !target->is_signed
			       ? NULL
			       : "is not an unsigned integer";
	if (!target->labels)
		return "is not an enumeration";
	return selects_an_option(target->labels, variant) ? NULL
							  : "has no label that names an option";
}

const struct reference *reference_new(struct parser *parser, const struct operand *name,
				      const struct field_class *variant)
{
	struct reference *reference = arena_new(parser->arena, struct reference, 1);
	g_auto(GStrv) words =
		g_strsplit(take_origin(reference, name->text), ".", LIMIT_TYPE_DEPTH + 2);

	reference->line = name->line;
	reference->searches_outward = reference->names_options = true;
	reference->path_length = g_strv_length(words);
	reference->path = arena_new(parser->arena, const char *, reference->path_length);
	for (size_t i = 0; i < reference->path_length; i++)
		reference->path[i] = parser_word(parser, words[i]);

	const struct member *anchor = reference->origin == SCOPE_RELATIVE
					      ? find_enclosing_member(parser, words[0])
					      : NULL;
	const char *why = anchor && reference->path_length == 1
				  ? why_unsuitable(anchor->class, variant)
				  : NULL;

	if (why)
		parser_spec_violation(parser, name->line, "the %s `%s` %s",
				      variant ? "tag" : "length", name->text, why);
	if (anchor)
		reference->anchor = anchor->serial;
	else
		g_ptr_array_add(parser->unanchored_references, reference);
	return reference;
}

void reference_check_unanchored(struct parser *parser)
{
	FOR_EACH (const struct reference, reference, parser->unanchored_references) {
		const char *last = reference->path[reference->path_length - 1];
		g_autofree char *escaped = g_strconcat("_", last, NULL);

		if (!g_hash_table_contains(parser->field_names, last) &&
		    !g_hash_table_contains(parser->field_names, escaped))
			parser_spec_violation(
				parser, reference->line,
				"`%s` is used as a length or a tag, but no field has that name",
				last);
	}
}
