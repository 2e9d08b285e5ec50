/*
 * A record field is a name that a user typed, such as `fd`, `name`, `@tid`, `end.ret` or
 * `@elapsed:100ms`, bound to a source. It is looked up once for each event class, and is then read
 * from any record of that source with no search.
 *
 * Whoever makes a field owns it, and frees it before its source. Reading is thread-safe.
 */
#pragma once

#include "core/query/field_name.h"

struct record_field;

/*
 * Binds a name, and adds what the field needs to `source->needs`, so call it before the source is
 * prepared. If no record can have the field, the error says so and suggests a near name.
 */
struct record_field *record_field_new(struct record_source *source, const char *name,
				      GError **error);
/* Binds a name that has been checked already, for records of events or of spans. */
struct record_field *record_field_bind(const struct query_context *context, const char *name,
				       bool is_of_spans);
void record_field_free(struct record_field *field);

/* The value may point into `scratch`, and is then good until that buffer changes. */
struct value record_field_read(struct record_field *field, const struct record *record,
			       struct buffer *scratch);

/* Returns the name as it was typed. */
const char *record_field_name(const struct record_field *field);
/* Returns a type that holds the field's value in every class. It looks at each class. */
struct value_type record_field_type(struct record_field *field);
/* Returns the name as it was parsed. */
const struct field_name *record_field_parsed_name(const struct record_field *field);
/* Returns the bits of enum record_needs that reading the field needs. */
unsigned record_field_needs(const struct record_field *field);

/* Returns whether the field's values are rounded down to a step, as in `@elapsed:100ms`. */
static inline bool record_field_has_step(const struct record_field *field)
{
	return record_field_parsed_name(field)->step;
}

/* Returns false if no event of the class has the field. */
bool record_field_may_be_in(struct record_field *field, struct event_class *class);
/* Returns the field of a class that the name means, or NULL. It belongs to `field`. */
const struct field_path *record_field_path(struct record_field *field, struct event_class *class);

/* Lets a source of events skip the classes that lack the field. Call it before preparing. */
void record_source_require_field(struct record_source *source, struct record_field *field);
