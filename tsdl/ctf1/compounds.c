#include "tsdl/ctf1/compounds.h"

#include "tsdl/ctf1/attributes.h"
#include "tsdl/ctf1/references.h"
#include "tsdl/ctf1/scalars.h"

#define ENV_PREFIX "env."

static bool is_usable(struct parser *parser, const struct field_class *class, uint64_t line)
{
	return class &&
	       (class->kind != FIELD_VARIANT || class->reference ||
		parser_fail(parser, line,
			    "a variant needs a tag, as in `variant <tag>`, before it is used"));
}

bool add_member(struct parser *parser, const char *name, const struct field_class *class,
		uint64_t line)
{
	struct frame *frame = innermost_frame(parser);
	struct member member = {name, name, class, ++parser->serials};

	if (!is_usable(parser, class, line))
		return false;
	if (!name && frame->kind == FRAME_VARIANT)
		return parser_fail(parser, line, "an option of a variant needs a name");
	g_array_append_val(frame->members, member);
	if (!name)
		return true;
	if (!frame->member_numbers)
		frame->member_numbers = g_hash_table_new(g_str_hash, g_str_equal);
	if (!g_hash_table_insert(frame->member_numbers, (char *)name,
				 GUINT_TO_POINTER(frame->members->len)))
		parser_breach(
			parser, line,
			"the field `%s` is declared twice; the later one is shown with a number",
			name);
	g_hash_table_add(parser->field_names, (char *)name);
	return true;
}

static int by_name_length(const void *a, const void *b)
{
	return COMPARE(strlen((*(struct member *const *)a)->name),
		       strlen((*(struct member *const *)b)->name));
}

/* A name loses one underscore, unless that clashes. Shorter ones go first, as they have no choice.
 */
static void settle_shown_names(struct parser *parser, GArray *members)
{
	g_autoptr(GHashTable) shown = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) named = g_ptr_array_sized_new(members->len);

	for (size_t i = 0; i < members->len; i++)
		if (g_array_index(members, struct member, i).name)
			g_ptr_array_add(named, &g_array_index(members, struct member, i));
	g_ptr_array_sort(named, by_name_length);
	FOR_EACH (struct member, member, named) {
		if (*member->name == '_' && !g_hash_table_contains(shown, member->name + 1))
			member->name++;
		else if (g_hash_table_contains(shown, member->name))
			member->name = arena_printf(parser->arena, "%s#%td", member->name,
						    member - (struct member *)members->data);
		g_hash_table_add(shown, (char *)member->name);
	}
}

const struct field_class *compound_close(struct parser *parser)
{
	const struct frame *frame = innermost_frame(parser);
	struct field_class *class = field_class_new(
		parser->arena, frame->kind == FRAME_VARIANT ? FIELD_VARIANT : FIELD_STRUCT);
	uint64_t line = frame->line;

	settle_shown_names(parser, frame->members);
	field_class_set_members(parser->arena, class, frame->members);
	frame_close(parser);
	return seal_class(parser, class, line);
}

/* Sealing again would cost each use of an alias the time of all its members. */
const struct field_class *with_alignment(struct parser *parser, const struct field_class *class,
					 const struct value *alignment)
{
	if (!class || !check_alignment(parser, alignment))
		return NULL;

	struct field_class *aligned = field_class_copy(parser->arena, class);
	struct field_class probe = {.alignment = (uint64_t)alignment->integer};

	aligned->alignment = MAX(class->alignment, probe.alignment);
	return seal_class(parser, &probe, alignment->line) ? aligned : NULL;
}

const struct field_class *with_tag(struct parser *parser, const struct field_class *variant,
				   const struct value *tag)
{
	if (!variant)
		return NULL;
	if (tag->kind != VALUE_NAME) {
		parser_fail(parser, tag->line, "the tag of a variant must be the name of a field");
		return NULL;
	}

	struct field_class *tagged = field_class_copy(parser->arena, variant);

	tagged->reference = make_reference(parser, tag, variant);
	tagged->referenced_scopes |= BIT(tagged->reference->origin);
	return tagged;
}

static bool take_length_from_env(struct parser *parser, struct field_class *array,
				 const struct value *length)
{
	const struct env_entry *entry =
		schema_env(parser->schema, length->text + strlen(ENV_PREFIX));

	return (entry && entry->is_number &&
		g_ascii_string_to_unsigned(entry->value, 10, 0, UINT64_MAX, &array->length,
					   NULL)) ||
	       parser_fail(parser, length->line,
			   "the length `%s` names no unsigned integer in an earlier `env` block",
			   length->text);
}

static void set_length(struct parser *parser, struct field_class *array, const struct value *length)
{
	if (length->kind == VALUE_TYPE) {
		array->length_prefix = length->class;
		if (length->class->kind != FIELD_INTEGER || length->class->bits > 64)
			parser_fail(parser, length->line,
				    "the type of a length must be an integer of at most 64 bits");
	} else if (length->kind != VALUE_NAME) {
		if (check_unsigned(parser, length, "length"))
			array->length = (uint64_t)length->integer;
	} else if (g_str_has_prefix(length->text, ENV_PREFIX)) {
		take_length_from_env(parser, array, length);
	} else {
		array->reference = make_reference(parser, length, NULL);
	}
}

const struct field_class *array_class(struct parser *parser, const struct field_class *element,
				      const struct value *length)
{
	if (!is_usable(parser, element, length->line))
		return NULL;

	bool is_text = element->is_character && element->bits == 8 && element->alignment == 8;
	struct field_class *array =
		field_class_new(parser->arena, is_text ? FIELD_TEXT : FIELD_ARRAY);

	array->element = is_text ? NULL : element;
	set_length(parser, array, length);
	return seal_class(parser, array, length->line);
}
