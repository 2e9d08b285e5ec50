#include "tsdl/ctf2/json_reader.h"

#include "core/util/number_format.h"

void json_reader_init(struct json_reader *reader, const struct source_text *text,
		      const char *version)
{
	*reader = (struct json_reader){.text = text,
				       .schema = schema_new(version, text->size),
				       .aliases = g_hash_table_new(g_str_hash, g_str_equal),
				       .line = 1};
	reader->arena = &reader->schema->arena;
	reader->schema->guards_byte_order = true;
}

struct schema *json_reader_finish(struct json_reader *reader)
{
	g_hash_table_unref(reader->aliases);
	if (reader->failed)
		g_clear_pointer(&reader->schema, schema_free);
	return reader->schema;
}

static void put_path(const struct json *at, struct buffer *out)
{
	if (!at->parent)
		return;
	put_path(at->parent, out);
	if (at->key)
		buffer_printf(out, "%s%.100s", at->parent->parent ? "." : "", at->key);
	else
		buffer_printf(out, "[%zu]", at->index);
}

const char *json_place(const struct json *at)
{
	g_auto(scoped_buffer) place = {0};

	if (at->reader->fragment_number)
		buffer_printf(&place, "fragment %zu: ", at->reader->fragment_number);
	put_path(at, &place);
	buffer_puts(&place, at->parent ? ": " : "");

	/* The end of a long path tells most, and a message has room for only so much. */
	size_t kept = MIN(place.length, 400);
	const char *whole = buffer_string(&place);

	if (kept == place.length)
		return arena_strdup(at->reader->arena, whole);
	return arena_printf(at->reader->arena, "%.100s...%s", whole,
			    whole + place.length - kept + 100);
}

bool json_fail(const struct json *at, const char *format, ...)
{
	va_list arguments;

	if (at->reader->failed)
		return false;
	va_start(arguments, format);
	g_autofree char *message = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	reporter_add(at->reader->text->reporter, PROBLEM_METADATA, at->reader->line, "%s%s",
		     json_place(at), message);
	at->reader->failed = true;
	return false;
}

struct json json_member(const struct json *object, const char *key)
{
	struct json member = {.reader = object->reader, .parent = object, .key = key};

	member.exists = json_is(object, json_type_object) &&
			json_object_object_get_ex(object->value, key, &member.value) &&
			member.value;
	return member;
}

struct json json_required(const struct json *object, const char *key)
{
	struct json member = json_member(object, key);

	if (!member.exists)
		json_fail(object, "the property `%s` is required", key);
	return member;
}

struct json json_item(const struct json *array, size_t index)
{
	return (struct json){array->reader, json_object_array_get_idx(array->value, index),
			     true,	    array,
			     NULL,	    index};
}

static const char *type_name(enum json_type type)
{
	static const char *const names[] = {[json_type_null] = "null",
					    [json_type_boolean] = "a boolean",
					    [json_type_double] = "a real number",
					    [json_type_int] = "an integer",
					    [json_type_object] = "an object",
					    [json_type_array] = "an array",
					    [json_type_string] = "a string"};

	return names[type];
}

bool json_expect(const struct json *at, enum json_type type)
{
	if (!at->exists || at->reader->failed)
		return false;
	return json_is(at, type) ||
	       json_fail(at, "found %s, expected %s", type_name(json_object_get_type(at->value)),
			 type_name(type));
}

size_t json_length(const struct json *at)
{
	return json_expect(at, json_type_array) ? json_object_array_length(at->value) : 0;
}

static bool read_integer_object(const struct json *at, int128 *value)
{
	unsigned base = (unsigned)json_integer(json_member(at, "base"), 2, 16, 10);
	const char *text = json_text(json_required(at, "value"));
	uint64_t magnitude;

	if (!text)
		return false;
	if (!g_ascii_string_to_unsigned(text + (*text == '-'), base, 0, UINT64_MAX, &magnitude,
					NULL))
		return json_fail(at, "`%s` is no number of 64 bits in base %u", text, base);
	*value = *text == '-' ? -(int128)magnitude : magnitude;
	return true;
}

static bool read_integer(const struct json *at, int128 *value)
{
	if (at->reader->has_integer_objects && json_is(at, json_type_object))
		return read_integer_object(at, value);
	if (!json_expect(at, json_type_int))
		return false;
	*value = json_object_get_int64(at->value);
	if (*value == INT64_MAX)
		*value = json_object_get_uint64(at->value);
	return !at->reader->has_huge_integer || (*value != INT64_MIN && *value != UINT64_MAX) ||
	       json_fail(at, "the integer does not fit in 64 bits");
}

int128 json_integer(struct json at, int128 least, int128 max, int128 otherwise)
{
	char found[NUMBER_ROOM], bound[NUMBER_ROOM];
	int128 value = 0;

	if (!read_integer(&at, &value))
		return otherwise;
	if (value >= least && value <= max)
		return value;
	*put_integer(found, value) = '\0';
	*put_integer(bound, value < least ? least : max) = '\0';
	json_fail(&at, "found %s, expected at %s %s", found, value < least ? "least" : "most",
		  bound);
	return otherwise;
}

bool json_boolean(struct json at)
{
	return json_expect(&at, json_type_boolean) && json_object_get_boolean(at.value);
}

const char *json_text(struct json at)
{
	return json_expect(&at, json_type_string)
		       ? arena_strdup(at.reader->arena, json_object_get_string(at.value))
		       : NULL;
}

int json_choice(struct json at, const char *const *words, int otherwise)
{
	if (!json_expect(&at, json_type_string))
		return otherwise;
	for (int i = 0; words[i]; i++)
		if (*words[i] && !strcmp(words[i], json_object_get_string(at.value)))
			return i;

	g_auto(scoped_buffer) known = {0};

	for (; *words; words++)
		if (**words)
			buffer_printf(&known, "%s%s", known.length ? ", " : "", *words);
	json_fail(&at, "found `%s`, expected one of: %s", json_object_get_string(at.value),
		  buffer_string(&known));
	return otherwise;
}

uint64_t json_alignment(struct json at, uint64_t otherwise)
{
	uint64_t alignment = json_unsigned(at, otherwise);

	if (is_power_of_two(alignment))
		return MAX(alignment, otherwise);
	json_fail(&at, "found %" PRIu64 ", expected a power of two", alignment);
	return otherwise;
}

const struct field_class *json_seal(const struct json *at, struct field_class *class)
{
	g_autoptr(GError) error = NULL;

	if (!at->reader->failed && !field_class_seal(class, &error))
		json_fail(at, "%s", error->message);
	return at->reader->failed ? NULL : class;
}

const struct field_class *json_alias(const struct json *at)
{
	const char *name = json_object_get_string(at->value);
	const struct field_class *class = g_hash_table_lookup(at->reader->aliases, name);

	if (!class)
		json_fail(at, "no earlier fragment defines the alias `%s`", name);
	return class;
}

void json_define_alias(const struct json *fragment, const struct field_class *class)
{
	struct json at = json_required(fragment, "name");
	const char *name = json_text(at);

	if (name && class && !g_hash_table_insert(at.reader->aliases, (char *)name, (void *)class))
		json_fail(&at, "the alias `%s` is defined twice", name);
}

void json_add_member(const struct json *name, const struct field_class *class, GArray *members,
		     GHashTable *names)
{
	struct member member = {.name = json_text(*name), .class = class};

	if (member.name && !g_hash_table_add(names, (char *)member.name))
		json_fail(name, "the name `%s` is used twice", member.name);
	g_array_append_val(members, member);
}
