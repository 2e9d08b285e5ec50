#include "tsdl/ctf1/scalars.h"

#include "tsdl/ctf1/attributes.h"

#define CLOCK_PREFIX "clock."
#define CLOCK_SUFFIX ".value"
#define MOST_EXPONENT_BITS 63

static const struct choice encodings[] = {
	{"none NONE", false}, {"UTF8 utf8 ASCII ascii", true}, {0}};

const struct field_class *seal_class(struct parser *parser, struct field_class *class,
				     uint64_t line)
{
	g_autoptr(GError) error = NULL;

	if (!parser->failed && !field_class_seal(class, &error))
		parser_fail(parser, line, "%s", error->message);
	return parser->failed || error ? NULL : class;
}

static uint64_t packed_alignment(uint64_t bits)
{
	return bits % 8 ? 1 : 8;
}

static void map_to_clock(struct parser *parser, struct field_class *class)
{
	const struct value *map = find_attribute(parser, "map");

	if (!map)
		return;

	size_t length = map->kind == VALUE_NAME ? strlen(map->text) : 0;

	if (length <= strlen(CLOCK_PREFIX CLOCK_SUFFIX) ||
	    !g_str_has_prefix(map->text, CLOCK_PREFIX) ||
	    !g_str_has_suffix(map->text, CLOCK_SUFFIX)) {
		parser_breach(parser, map->line,
			      "`map` must have the form clock.NAME.value; it is passed over");
	} else if (class->bits <= 64) {
		class->clock_name = arena_strndup(parser->arena, map->text + strlen(CLOCK_PREFIX),
						  length - strlen(CLOCK_PREFIX CLOCK_SUFFIX));
		class->roles = BIT(ROLE_CLOCK);
	}
}

const struct field_class *integer_class(struct parser *parser)
{
	static const struct choice bases[] = {{"10 decimal dec d i u", 10},
					      {"16 hexadecimal hex x X p", 16},
					      {"8 octal oct o", 8},
					      {"2 binary bin b", 2},
					      {0}};
	struct field_class *class = field_class_new(parser->arena, FIELD_INTEGER);
	uint64_t line = innermost_frame(parser)->line;

	class->bits = get_unsigned(parser, "size", 0);
	if (require_attribute(parser, "size", "an integer") && !class->bits)
		parser_fail(parser, line, "`size` is 0, expected at least 1");
	class->alignment = get_alignment(parser, packed_alignment(class->bits));
	class->is_signed = get_boolean(parser, "signed");
	class->order = get_byte_order(parser);
	class->base = get_choice(parser, "base", bases, 10);
	class->is_character = get_choice(parser, "encoding", encodings, false);
	map_to_clock(parser, class);
	return seal_class(parser, class, line);
}

const struct field_class *float_class(struct parser *parser)
{
	struct field_class *class = field_class_new(parser->arena, FIELD_FLOAT);
	uint64_t line = innermost_frame(parser)->line;
	uint64_t exponent = get_unsigned(parser, "exp_dig", 0),
		 mantissa = get_unsigned(parser, "mant_dig", 0);

	if (require_attribute(parser, "exp_dig", "a float") &&
	    require_attribute(parser, "mant_dig", "a float") &&
	    (!exponent || exponent > MOST_EXPONENT_BITS || !mantissa))
		parser_fail(
			parser, line,
			"a float needs an `exp_dig` from 1 to %d, and a `mant_dig` of at least 1",
			MOST_EXPONENT_BITS);
	class->bits = saturating_add(exponent, mantissa);
	class->exponent_bits = (uint32_t)exponent;
	class->alignment = get_alignment(parser, packed_alignment(class->bits));
	class->order = get_byte_order(parser);
	return seal_class(parser, class, line);
}

const struct field_class *string_class(struct parser *parser)
{
	get_choice(parser, "encoding", encodings, true);
	return plain_string(parser);
}

const struct field_class *plain_string(struct parser *parser)
{
	return seal_class(parser, field_class_new(parser->arena, FIELD_STRING), parser->line);
}

const struct field_class *plain_integer(struct parser *parser, uint64_t bits, bool is_signed)
{
	struct field_class *class = field_class_new(parser->arena, FIELD_INTEGER);

	class->bits = bits;
	class->alignment = packed_alignment(bits);
	class->is_signed = is_signed;
	field_class_seal(class, NULL);
	return class;
}

const struct field_class *bitfield_class(struct parser *parser, const struct field_class *unit,
					 const struct value *size)
{
	if (!check_unsigned(parser, size, "size"))
		return NULL;
	if (unit->kind != FIELD_INTEGER || !is_power_of_two(unit->bits) ||
	    size->integer > unit->bits) {
		parser_fail(parser, size->line,
			    "the unit of a bitfield must be an integer whose size is a power of "
			    "two, and no less than the field's");
		return NULL;
	}

	/* As in C, one of size 0 only closes its unit. */
	struct field_class *class = size->integer ? field_class_copy(parser->arena, unit)
						  : field_class_new(parser->arena, FIELD_NULL);

	class->unit_bits = (uint32_t)unit->bits;
	class->bits = (uint64_t)size->integer;
	class->alignment = 1;
	return seal_class(parser, class, size->line);
}

bool enumeration_open(struct parser *parser, const struct field_class *container, uint64_t line)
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

bool enumeration_add(struct parser *parser, const char *label, const struct value *low,
		     const struct value *high, uint64_t line)
{
	if ((low && low->kind != VALUE_INTEGER) || (high && high->kind != VALUE_INTEGER))
		return parser_fail(parser, line, "the value of the label `%s` must be an integer",
				   label);

	int128 first = low ? low->integer : parser->next_label_value,
	       last = high ? high->integer : first;

	if (last < first)
		return parser_fail(parser, line,
				   "the range of the label `%s` ends before it starts", label);
	if (parser->container &&
	    (!holds(parser->container, first) || !holds(parser->container, last)))
		parser_breach(
			parser, line,
			"the value of the label `%s` does not fit its %s container of %" PRIu64
			" bits",
			label, parser->container->is_signed ? "signed" : "unsigned",
			parser->container->bits);
	labels_add(&parser->labels, label, first, last);
	parser->next_label_value = last + 1;
	return true;
}

const struct field_class *enumeration_close(struct parser *parser, uint64_t line)
{
	struct field_class *class = parser->container
					    ? field_class_copy(parser->arena, parser->container)
					    : field_class_new(parser->arena, FIELD_NULL);

	class->labels = labels_finish(&parser->labels, parser->arena);
	class->is_character = false;
	if (!class->labels->count)
		parser_fail(parser, line, "an enumeration needs at least one label");
	return seal_class(parser, class, line);
}
