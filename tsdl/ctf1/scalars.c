#include "tsdl/ctf1/scalars.h"

#include "tsdl/ctf1/attributes.h"

#define CLOCK_PREFIX "clock."
#define CLOCK_SUFFIX ".value"
#define MAX_EXPONENT_BITS 63

static const struct choice encodings[] = {
	{"none NONE", false}, {"UTF8 utf8 ASCII ascii", true}, {0}};

static uint64_t packed_alignment(uint64_t bits)
{
	return bits % 8 ? 1 : 8;
}

static void map_to_clock(struct parser *parser, struct field_class *class)
{
	const struct operand *map = attribute_find(parser, "map");

	if (!map)
		return;

	size_t length = map->kind == OPERAND_NAME ? strlen(map->text) : 0;

	if (length <= strlen(CLOCK_PREFIX CLOCK_SUFFIX) ||
	    !g_str_has_prefix(map->text, CLOCK_PREFIX) ||
	    !g_str_has_suffix(map->text, CLOCK_SUFFIX)) {
		parser_spec_violation(
			parser, map->line,
			"`map` must have the form clock.NAME.value; it is passed over");
	} else if (class->bits <= 64) {
		class->clock_name = arena_strndup(parser->arena, map->text + strlen(CLOCK_PREFIX),
						  length - strlen(CLOCK_PREFIX CLOCK_SUFFIX));
		class->roles = BIT(ROLE_CLOCK);
	}
}

const struct field_class *scalar_integer(struct parser *parser)
{
	static const struct choice bases[] = {{"10 decimal dec d i u", 10},
					      {"16 hexadecimal hex x X p", 16},
					      {"8 octal oct o", 8},
					      {"2 binary bin b", 2},
					      {0}};
	struct field_class *class = field_class_new(parser->arena, FIELD_INTEGER);
	uint64_t line = parser_frame(parser)->line;

	class->bits = attribute_unsigned(parser, "size", 0);
	if (attribute_require(parser, "size", "an integer") && !class->bits)
		parser_fail(parser, line, "`size` is 0, expected at least 1");
	class->alignment = attribute_alignment(parser, packed_alignment(class->bits));
	class->is_signed = attribute_boolean(parser, "signed");
	class->order = attribute_byte_order(parser);
	class->base = attribute_choice(parser, "base", bases, 10);
	class->is_character = attribute_choice(parser, "encoding", encodings, false);
	map_to_clock(parser, class);
	return parser_seal_class(parser, class, line);
}

const struct field_class *scalar_float(struct parser *parser)
{
	struct field_class *class = field_class_new(parser->arena, FIELD_FLOAT);
	uint64_t line = parser_frame(parser)->line;
	uint64_t exponent = attribute_unsigned(parser, "exp_dig", 0),
		 mantissa = attribute_unsigned(parser, "mant_dig", 0);

	if (attribute_require(parser, "exp_dig", "a float") &&
	    attribute_require(parser, "mant_dig", "a float") &&
	    (!exponent || exponent > MAX_EXPONENT_BITS || !mantissa))
		parser_fail(
			parser, line,
			"a float needs an `exp_dig` from 1 to %d, and a `mant_dig` of at least 1",
			MAX_EXPONENT_BITS);
	class->bits = saturating_add(exponent, mantissa);
	class->exponent_bits = (uint32_t)exponent;
	class->alignment = attribute_alignment(parser, packed_alignment(class->bits));
	class->order = attribute_byte_order(parser);
	return parser_seal_class(parser, class, line);
}

const struct field_class *scalar_string(struct parser *parser)
{
	attribute_choice(parser, "encoding", encodings, true);
	return scalar_plain_string(parser);
}

const struct field_class *scalar_plain_string(struct parser *parser)
{
	return parser_seal_class(parser, field_class_new(parser->arena, FIELD_STRING),
				 parser->line);
}

const struct field_class *scalar_plain_integer(struct parser *parser, uint64_t bits, bool is_signed)
{
	struct field_class *class = field_class_new(parser->arena, FIELD_INTEGER);

	class->bits = bits;
	class->alignment = packed_alignment(bits);
	class->is_signed = is_signed;
	field_class_seal(class, NULL);
	return class;
}

const struct field_class *scalar_bitfield(struct parser *parser, const struct field_class *unit,
					  const struct operand *size)
{
	if (!attribute_check_unsigned(parser, size, "size"))
		return NULL;
	if (unit->kind != FIELD_INTEGER || !is_power_of_two(unit->bits) ||
	    size->integer > unit->bits) {
		parser_fail(parser, size->line,
			    "the unit of a bitfield must be an integer whose size is a power of "
			    "two, and no less than the field's");
		return NULL;
	}

	/* As in C, a bitfield of size 0 only ends the current unit. */
	struct field_class *class = size->integer ? field_class_copy(parser->arena, unit)
						  : field_class_new(parser->arena, FIELD_NULL);

	class->unit_bits = (uint32_t)unit->bits;
	class->bits = (uint64_t)size->integer;
	class->alignment = 1;
	return parser_seal_class(parser, class, size->line);
}

bool scalar_enum_open(struct parser *parser, const struct field_class *container, uint64_t line)
{
	parser->container = container;
	parser->next_label_value = 0;
	return !container || container->kind == FIELD_INTEGER ||
	       parser_fail(parser, line,
			   "the container of an enumeration is %s, expected an integer",
			   field_kind_name(container->kind));
}

static bool holds(const struct field_class *container, int128 value)
{
	int128 count = (int128)1 << (MIN(container->bits, 100) - container->is_signed);

	return value < count && value >= (container->is_signed ? -count : 0);
}

bool scalar_enum_add(struct parser *parser, const char *label, const struct operand *low,
		     const struct operand *high, uint64_t line)
{
	if ((low && low->kind != OPERAND_INTEGER) || (high && high->kind != OPERAND_INTEGER))
		return parser_fail(parser, line, "the value of the label `%s` must be an integer",
				   label);

	int128 first = low ? low->integer : parser->next_label_value,
	       last = high ? high->integer : first;

	if (last < first)
		return parser_fail(parser, line,
				   "the range of the label `%s` ends before it starts", label);
	if (parser->container &&
	    (!holds(parser->container, first) || !holds(parser->container, last)))
		parser_spec_violation(
			parser, line,
			"the value of the label `%s` does not fit its %s container of %" PRIu64
			" bits",
			label, parser->container->is_signed ? "signed" : "unsigned",
			parser->container->bits);
	labels_add(&parser->labels, label, first, last);
	parser->next_label_value = last + 1;
	return true;
}

const struct field_class *scalar_enum_close(struct parser *parser, uint64_t line)
{
	struct field_class *class = parser->container
					    ? field_class_copy(parser->arena, parser->container)
					    : field_class_new(parser->arena, FIELD_NULL);

	class->labels = labels_finish(&parser->labels, parser->arena);
	class->is_character = false;
	if (!class->labels->count)
		parser_fail(parser, line, "an enumeration needs at least one label");
	return parser_seal_class(parser, class, line);
}
