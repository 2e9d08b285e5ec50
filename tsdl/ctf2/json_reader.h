/*
 * Walks JSON metadata for CTF 2 and its first proposal. Each value knows its parent, so an error
 * can name the fragment and the property. Only the first error is reported, and after it the
 * getters return their defaults.
 *
 * The reader owns the schema until json_reader_finish(), and the schema owns every string and class
 * that is returned. A reader is used by one thread, and has no lock.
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
	bool failed, has_trace_class;
	bool has_integer_objects; /* An object with `value` and `base` stands for an integer. */

	/* The fragment that is being read. */
	size_t fragment_number;
	uint64_t line;
	bool has_huge_integer;
};

struct json {
	struct json_reader *reader;
	json_object *value; /* NULL stands for JSON's null. */
	bool exists;
	const struct json *parent;
	const char *key; /* The key is NULL for an item of an array. */
	size_t index;
};

/* Appends the text with new indentation. Each fragment ends with a newline. */
void json_indent(const char *text, size_t size, struct buffer *out);
/* Returns the start of the array item after the one at `at`. json-c does not keep positions. */
const char *json_skip_item(const char *at, const char *end);

void json_reader_init(struct json_reader *reader, const struct source_text *text,
		      const char *version);
/* Returns the schema, or NULL if there was an error. */
struct schema *json_reader_finish(struct json_reader *reader);
/* Adds the number of lines in this text to the reader's line number. */
void json_count_lines(struct json_reader *reader, const char *at, const char *end);
/*
 * Parses one JSON value, which the caller must release. With `may_be_cut`, an unfinished text gives
 * NULL and no error.
 */
json_object *json_parse(struct json_reader *reader, const char *text, size_t size, bool may_be_cut);

/* Reports an error, unless there was one before. Always returns false. */
bool json_fail(const struct json *at, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Returns the place of a value as messages give it, such as "fragment 3: a.b[2]: ". */
const char *json_place(const struct json *at);

/* A property that is null counts as absent, as some JSON libraries write an empty object so. */
struct json json_member(const struct json *object, const char *key);
struct json json_required(const struct json *object, const char *key);
struct json json_item(const struct json *array, size_t index);

/* Returns whether the value exists and has this type. A value of another type is an error. */
bool json_expect(const struct json *at, enum json_type type);
/* Returns the length of an array, or 0 if it is absent. */
size_t json_length(const struct json *at);
int128 json_integer(struct json at, int128 least, int128 max, int128 otherwise);
bool json_boolean(struct json at);
/* Returns a copy of a string, or NULL if it is absent. */
const char *json_text(struct json at);
/* Returns the index of a string in `words`, which ends with NULL. */
int json_choice(struct json at, const char *const *words, int otherwise);

/* Both JSON versions build classes with the next functions, which return NULL after an error. */
uint64_t json_alignment(struct json at, uint64_t otherwise);
const struct field_class *json_seal(const struct json *at, struct field_class *class);
const struct field_class *json_alias(const struct json *at);
void json_define_alias(const struct json *fragment, const struct field_class *class);
/* Appends a member to a GArray of struct member. `names` is the set of names used so far. */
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
