#include "tsdl/ctf1/attributes.h"

#include <uuid/uuid.h>

#include "core/util/number_format.h"

void attribute_add(struct parser *parser, const char *name, struct operand value)
{
	struct attribute attribute = {name, value};

	g_array_append_val(parser_frame(parser)->attributes, attribute);
}

const struct operand *attribute_find(struct parser *parser, const char *name)
{
	const GArray *attributes = parser_frame(parser)->attributes;
	const struct operand *found = NULL;

	for (size_t i = 0; i < attributes->len; i++) {
		const struct attribute *attribute = &g_array_index(attributes, struct attribute, i);

		if (*attribute->name != *name || strcmp(attribute->name, name) != 0)
			continue;
		if (found)
			parser_spec_violation(parser, attribute->value.line,
					      "`%s` is set twice; the later one counts", name);
		found = &attribute->value;
	}
	return found;
}

bool attribute_require(struct parser *parser, const char *name, const char *owner)
{
	return attribute_find(parser, name) ||
	       parser_fail(parser, parser_frame(parser)->line, "%s needs the attribute `%s`", owner,
			   name);
}

static const char *spelling_of(const struct operand *value, char number[NUMBER_ROOM])
{
	if (value->kind != OPERAND_INTEGER)
		return value->text;
	*put_integer(number, value->integer) = '\0';
	return number;
}

static bool refuse(struct parser *parser, const struct operand *value, const char *what,
		   const char *expected)
{
	const char *quote = value->kind == OPERAND_STRING ? "\"" : "";
	char number[NUMBER_ROOM];

	return parser_fail(parser, value->line, "`%s` is %s%s%s, expected %s", what, quote,
			   value->class ? field_kind_name(value->class->kind)
					: spelling_of(value, number),
			   quote, expected);
}

bool attribute_check_unsigned(struct parser *parser, const struct operand *value, const char *what)
{
	return (value->kind == OPERAND_INTEGER && value->integer >= 0) ||
	       refuse(parser, value, what, "an integer that is not negative");
}

bool attribute_check_alignment(struct parser *parser, const struct operand *value)
{
	return (value->kind == OPERAND_INTEGER && value->integer > 0 &&
		is_power_of_two((uint64_t)value->integer)) ||
	       refuse(parser, value, "align", "a power of two");
}

uint64_t attribute_unsigned(struct parser *parser, const char *name, uint64_t otherwise)
{
	const struct operand *value = attribute_find(parser, name);

	return value && attribute_check_unsigned(parser, value, name) ? (uint64_t)value->integer
								      : otherwise;
}

int128 attribute_integer(struct parser *parser, const char *name)
{
	const struct operand *value = attribute_find(parser, name);

	return value && (value->kind == OPERAND_INTEGER ||
			 refuse(parser, value, name, "an integer"))
		       ? value->integer
		       : 0;
}

uint64_t attribute_alignment(struct parser *parser, uint64_t otherwise)
{
	const struct operand *value = attribute_find(parser, "align");

	return value && attribute_check_alignment(parser, value) ? (uint64_t)value->integer
								 : otherwise;
}

static bool is_among(const char *word, const char *words)
{
	size_t length = strlen(word);

	for (const char *at = words; length && (at = strstr(at, word)); at++)
		if ((at == words || at[-1] == ' ') && (!at[length] || at[length] == ' '))
			return true;
	return false;
}

int attribute_choice(struct parser *parser, const char *name, const struct choice *choices,
		     int otherwise)
{
	const struct operand *value = attribute_find(parser, name);
	g_auto(scoped_buffer) expected = {0};
	char number[NUMBER_ROOM];

	if (!value)
		return otherwise;
	for (const struct choice *choice = choices; choice->words; choice++)
		if ((value->kind == OPERAND_INTEGER || value->kind == OPERAND_NAME) &&
		    is_among(spelling_of(value, number), choice->words))
			return choice->meaning;
	buffer_puts(&expected, "one of:");
	for (const struct choice *choice = choices; choice->words; choice++)
		buffer_printf(&expected, " %s", choice->words);
	refuse(parser, value, name, buffer_string(&expected));
	return otherwise;
}

bool attribute_boolean(struct parser *parser, const char *name)
{
	static const struct choice truths[] = {
		{"true TRUE 1", true}, {"false FALSE 0", false}, {0}};

	return attribute_choice(parser, name, truths, false);
}

enum byte_order attribute_byte_order(struct parser *parser)
{
	static const struct choice orders[] = {
		{"le", ORDER_LITTLE}, {"be network", ORDER_BIG}, {"native", ORDER_NATIVE}, {0}};

	return attribute_choice(parser, "byte_order", orders, ORDER_NATIVE);
}

const char *attribute_text(struct parser *parser, const char *name)
{
	const struct operand *value = attribute_find(parser, name);

	return value && (value->text || refuse(parser, value, name, "a string or a name"))
		       ? value->text
		       : NULL;
}

const char *attribute_required_text(struct parser *parser, const char *name, const char *owner)
{
	return attribute_require(parser, name, owner) ? attribute_text(parser, name) : NULL;
}

bool attribute_uuid(struct parser *parser, uint8_t uuid[UUID_BYTES])
{
	const struct operand *value = attribute_find(parser, "uuid");

	return value &&
	       ((value->kind == OPERAND_STRING && !uuid_parse(value->text, uuid)) ||
		refuse(parser, value, "uuid", "a string of 8-4-4-4-12 hexadecimal digits"));
}

const struct field_class *attribute_type(struct parser *parser, const char *name)
{
	const struct operand *value = attribute_find(parser, name);

	return value && (value->class || refuse(parser, value, name, "a type")) ? value->class
										: NULL;
}

const struct field_class *attribute_structure(struct parser *parser, const char *name)
{
	const struct field_class *class = attribute_type(parser, name);

	if (!class || class->kind == FIELD_STRUCT)
		return class;
	refuse(parser, attribute_find(parser, name), name, "a structure");
	return NULL;
}
