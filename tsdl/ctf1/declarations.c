#include "tsdl/ctf1/declarations.h"

#include "tsdl/ctf1/compounds.h"
#include "tsdl/ctf1/scalars.h"

/* The longest names of C types, such as `const unsigned long long int`, have far fewer words. */
#define MAX_WORDS 16

struct specifiers specifiers_from_word(const char *word, uint64_t line)
{
	return (struct specifiers){.name = word, .word_count = 1, .line = line};
}

struct specifiers specifiers_from_tag(struct parser *parser, const char *keyword, const char *name,
				      uint64_t line)
{
	return specifiers_from_word(arena_printf(&parser->scratch, "%s %s", keyword, name), line);
}

struct specifiers specifiers_from_class(struct parser *parser, const struct field_class *class,
					const char *keyword, const char *name, uint64_t line)
{
	if (class && name)
		parser_define_type(parser, specifiers_from_tag(parser, keyword, name, line).name,
				   class, line);
	return (struct specifiers){.class = class, .class_count = 1, .line = line};
}

struct specifiers specifiers_join(struct parser *parser, struct specifiers first,
				  struct specifiers second)
{
	first.word_count += second.word_count;
	first.class_count += second.class_count;
	first.is_typedef |= second.is_typedef;
	first.class = second.class ? second.class : first.class;
	if (first.word_count > MAX_WORDS)
		parser_fail(parser, second.line, "the name of a type has more than %d words",
			    MAX_WORDS);
	else if (second.name)
		first.name = first.name ? arena_printf(&parser->scratch, "%s %s", first.name,
						       second.name)
					: second.name;
	return first;
}

struct declarator declarator_add_dimension(struct parser *parser, struct declarator declarator,
					   struct operand length)
{
	declarator.innermost =
		arena_copy(&parser->scratch, &(struct dimension){length, declarator.innermost},
			   sizeof(struct dimension));
	return declarator;
}

/* TSDL treats a pointer as a separate type that has stars in its name. */
static const char *name_with_stars(struct parser *parser, const char *name, unsigned stars)
{
	g_autofree char *tail = stars ? g_strnfill(stars, '*') : NULL;

	return stars ? arena_printf(&parser->scratch, "%s %s", name, tail) : name;
}

static char *without_const(const char *name)
{
	g_auto(GStrv) words = g_strsplit(name, " ", -1);
	GString *rest = g_string_new(NULL);

	for (char **word = words; *word; word++)
		if (strcmp(*word, "const") != 0)
			g_string_append_printf(rest, "%s%s", rest->len ? " " : "", *word);
	return g_string_free(rest, false);
}

static const struct field_class *base_type(struct parser *parser, struct specifiers specifiers,
					   unsigned stars)
{
	if (specifiers.class_count) {
		g_autofree char *words = specifiers.name ? without_const(specifiers.name) : NULL;

		if (specifiers.class_count == 1 && !stars && (!words || !*words))
			return specifiers.class;
		parser_fail(parser, specifiers.line,
			    stars ? "a pointer needs a typealias that gives its layout"
				  : "a declaration names two types; is a `;` missing?");
		return NULL;
	}

	const char *name = name_with_stars(parser, specifiers.name, stars);
	const struct field_class *class = parser_find_type(parser, name);
	g_autofree char *bare = class ? NULL : without_const(name);

	if (!class)
		class = parser_find_type(parser, bare);
	if (!class)
		parser_fail(parser, specifiers.line, "the type `%s` is not defined", name);
	return class;
}

const struct field_class *declaration_type(struct parser *parser, struct specifiers specifiers,
					   struct declarator declarator)
{
	const struct field_class *class = base_type(parser, specifiers, declarator.stars);

	for (const struct dimension *dimension = declarator.innermost; dimension && class;
	     dimension = dimension->outer)
		class = compound_array(parser, class, &dimension->length);
	return class && declarator.bits ? scalar_bitfield(parser, class, declarator.bits) : class;
}

bool declaration_add(struct parser *parser, struct specifiers specifiers,
		     struct declarator declarator)
{
	const struct field_class *class = declaration_type(parser, specifiers, declarator);

	if (!class)
		return false;
	if (declarator.bits && (specifiers.is_typedef || (declarator.name && !class->bits)))
		return parser_fail(
			parser, declarator.line,
			"a bitfield must be a field, and one with a name needs at least 1 bit");
	if (specifiers.is_typedef)
		parser_define_type(parser, declarator.name, class, declarator.line);
	else if (parser_frame(parser)->kind != FRAME_BLOCK)
		return compound_add_member(parser, declarator.name, class, declarator.line);
	else
		parser_spec_violation(parser, declarator.line,
				      "a field stands outside any structure; it is passed over");
	return true;
}

bool declaration_add_alias(struct parser *parser, const struct field_class *class,
			   struct specifiers name, unsigned stars)
{
	if (name.class_count || name.is_typedef)
		return parser_fail(parser, name.line,
				   "expected the alias's name after `:=`, found a type");
	if (class)
		parser_define_type(parser, name_with_stars(parser, name.name, stars), class,
				   name.line);
	return class;
}
