/*
 * Walking JSON metadata. Each value knows the way to it, so an error names the fragment and the
 * property. As in parser.h, the first error sticks, and getters then return their defaults.
 */
#pragma once

#include <json.h>

#include "tsdl/front_end.h"

#define RECORD_SEPARATOR '\x1e'

struct json_reader {
	const struct source_text *text;
	struct schema *schema;
	struct arena *arena; /* the schema's */
	GHashTable *aliases;
	bool failed;
	/* Whether an object with `value` and `base` stands for an integer. */
	bool has_integer_objects;

	/* Of the fragment being read. */
	size_t fragment_number;
	uint64_t line;
	bool has_huge_integer;
};

struct json {
	struct json_reader *reader;
	json_object *value; /* NULL is JSON's null */
	bool exists;
	const struct json *parent;
	const char *key; /* NULL for an item of an array */
	size_t index;
};

/* As it is, but for its white space; each record separator becomes the end of a line. */
void json_indent(const char *text, size_t size, struct buffer *out);
/* From an item of an array to the start of the next: json-c does not tell where they are. */
const char *json_skip_item(const char *at, const char *end);

void json_reader_init(struct json_reader *reader, const struct source_text *text,
		      const char *version);
/* Returns the schema, unless there was an error. */
struct schema *json_reader_finish(struct json_reader *reader);
/* Moves the reader's line past this text. */
void json_count_lines(struct json_reader *reader, const char *at, const char *end);
/* The caller releases it. With `may_be_cut`, an unfinished text gives NULL and no error. */
json_object *json_parse(struct json_reader *reader, const char *text, size_t size, bool may_be_cut);

/* Always returns false. */
bool json_fail(const struct json *at, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* As an error starts: `fragment 3: a.b[2]: `. It lives as long as the schema. */
const char *json_place(const struct json *at);

struct json json_member(const struct json *object, const char *key);
struct json json_required(const struct json *object, const char *key);
struct json json_item(const struct json *array, size_t index);

/* False for a value that is absent; one of another type is an error too. */
bool json_expect(const struct json *at, enum json_type type);
/* Of an array that may be absent. */
size_t json_length(const struct json *at);
int128 json_integer(struct json at, int128 least, int128 most, int128 otherwise);
bool json_truth(struct json at);
/* Good as long as the schema; NULL if absent. */
const char *json_text(struct json at);
/* Its place among `words`, which end with NULL. */
int json_choice(struct json at, const char *const *words, int otherwise);

/* What both JSON versions do alike with classes. Each returns NULL after an error. */
uint64_t json_alignment(struct json at, uint64_t otherwise);
const struct field_class *json_seal(const struct json *at, struct field_class *class);
const struct field_class *json_alias(const struct json *at);
void json_define_alias(const struct json *fragment, const struct field_class *class);
/* Appends to a GArray of struct member. `names` holds those taken so far. */
void json_add_member(const struct json *name, const struct field_class *class, GArray *members,
		     GHashTable *names);

static inline bool json_is(const struct json *at, enum json_type type)
{
	return at->exists && json_object_is_type(at->value, type);
}

static inline uint64_t json_unsigned(struct json at, uint64_t otherwise)
{
	return (uint64_t)json_integer(at, 0, UINT64_MAX, otherwise);
}
