#include "tsdl/ctf1/compounds.h"

#include "tsdl/ctf1/attributes.h"
#include "tsdl/ctf1/references.h"

#define ENV_PREFIX "env."

static bool is_usable(struct parser *parser, const struct field_class *class, uint64_t line)
{
	return class &&
	       (class->kind != FIELD_VARIANT || class->reference ||
		parser_fail(parser, line,
			    "a variant needs a tag, as in `variant <tag>`, before it is used"));
}

bool compound_add_member(struct parser *parser, const char *name, const struct field_class *class,
			 uint64_t line)
{
	struct frame *frame = parser_frame(parser);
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
		parser_spec_violation(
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

/* Returns whether no two members can be shown with the same name, which is the usual case. */
static bool names_cannot_clash(const struct frame *frame)
{
	const GArray *members = frame->members;

	if (!frame->member_numbers || g_hash_table_size(frame->member_numbers) != members->len)
		return false;
	for (size_t i = 0; i < members->len; i++) {
		const char *name = g_array_index(members, struct member, i).name;

		if (*name == '_' && g_hash_table_contains(frame->member_numbers, name + 1))
			return false;
	}
	return true;
}

static void drop_underscores(GArray *members)
{
	for (size_t i = 0; i < members->len; i++) {
		struct member *member = &g_array_index(members, struct member, i);

		member->name += *member->name == '_';
	}
}

/*
 * A member is shown without one leading underscore, unless that name is taken. Shorter names are
 * handled first, because `a` must keep its name where there is also an `_a`.
 */
static void choose_shown_names(struct parser *parser, GArray *members)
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
	const struct frame *frame = parser_frame(parser);
	struct field_class *class = field_class_new(
		parser->arena, frame->kind == FRAME_VARIANT ? FIELD_VARIANT : FIELD_STRUCT);
	uint64_t line = frame->line;

	if (names_cannot_clash(frame))
		drop_underscores(frame->members);
	else
		choose_shown_names(parser, frame->members);
	field_class_set_members(parser->arena, class, frame->members);
	parser_close_frame(parser);
	return parser_seal_class(parser, class, line);
}

/* Only the alignment is checked. Sealing the copy would take time for each of its members. */
const struct field_class *compound_align(struct parser *parser, const struct field_class *class,
					 const struct operand *alignment)
{
	if (!class || !attribute_check_alignment(parser, alignment))
		return NULL;

	struct field_class *aligned = field_class_copy(parser->arena, class);
	struct field_class probe = {.alignment = (uint64_t)alignment->integer};

	aligned->alignment = MAX(class->alignment, probe.alignment);
	return parser_seal_class(parser, &probe, alignment->line) ? aligned : NULL;
}

const struct field_class *compound_tag_variant(struct parser *parser,
					       const struct field_class *variant,
					       const struct operand *tag)
{
	if (!variant)
		return NULL;
	if (tag->kind != OPERAND_NAME) {
		parser_fail(parser, tag->line, "the tag of a variant must be the name of a field");
		return NULL;
	}

	struct field_class *tagged = field_class_copy(parser->arena, variant);

	tagged->reference = reference_new(parser, tag, variant);
	tagged->referenced_scopes |= BIT(tagged->reference->origin);
	return tagged;
}

static bool take_length_from_env(struct parser *parser, struct field_class *array,
				 const struct operand *length)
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

static void set_length(struct parser *parser, struct field_class *array,
		       const struct operand *length)
{
	if (length->kind == OPERAND_TYPE) {
		array->length_prefix = length->class;
		if (length->class->kind != FIELD_INTEGER || length->class->bits > 64)
			parser_fail(parser, length->line,
				    "the type of a length must be an integer of at most 64 bits");
	} else if (length->kind != OPERAND_NAME) {
		if (attribute_check_unsigned(parser, length, "length"))
			array->length = (uint64_t)length->integer;
	} else if (g_str_has_prefix(length->text, ENV_PREFIX)) {
		take_length_from_env(parser, array, length);
	} else {
		array->reference = reference_new(parser, length, NULL);
	}
}

const struct field_class *compound_array(struct parser *parser, const struct field_class *element,
					 const struct operand *length)
{
	if (!is_usable(parser, element, length->line))
		return NULL;

	bool is_text = element->is_character && element->bits == 8 && element->alignment == 8;
	struct field_class *array =
		field_class_new(parser->arena, is_text ? FIELD_TEXT : FIELD_ARRAY);

	array->element = is_text ? NULL : element;
	set_length(parser, array, length);
	return parser_seal_class(parser, array, length->line);
}
