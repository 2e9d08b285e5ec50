/*
 * A record field is a name that a user typed, bound to a table. It is looked up once for each event
 * class, and is then read from any record of that table with no search.
 *
 * Whoever makes a field owns it. It is good until the trace set is refreshed, and the table must
 * outlive it. Reading is thread-safe.
 */
#pragma once

#include "core/query/field_name.h"

struct record_field {
	char *text; /* as it was typed */
	struct field_name name;
	const struct table *table;
	struct bound_column bound; /* if the name means a column */
	number_reader *number; /* the column's, if the name means just that column of the record */
	bool is_integer;       /* `number` gives the value itself */

	size_t class_count;
	_Atomic(struct field_path *) paths[]; /* by class; NULL until the class is first seen */
};

/* The name must have passed field_name_check(). */
struct record_field *record_field_new(const struct table *table, const char *name);
/* Binds a column of the table, which need not have a name. */
struct record_field *record_field_of_column(const struct table *table, const struct column *column);
void record_field_free(struct record_field *field);

typedef struct record_field scoped_record_field;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(scoped_record_field, record_field_free)

/* record_field_read() for any field. */
struct value record_field_find(struct record_field *field, const struct record *record,
			       struct buffer *scratch);

/* The value may point into `scratch`, and is then good until that buffer changes. */
static inline struct value record_field_read(struct record_field *field,
					     const struct record *record, struct buffer *scratch)
{
	if (field->name.column && field->name.source == FROM_RECORD && !field->name.step)
		return field->name.column->read(&field->bound, record, scratch);
	return record_field_find(field, record, scratch);
}

/* Returns a type that holds the field's value in every class. It looks at each class. */
struct value_type record_field_type(struct record_field *field);

/* Returns false if no event of the class has the field. */
bool record_field_may_be_in(struct record_field *field, struct event_class *class);
/* Returns the field of the trace that the name means in a class, or NULL. `field` owns it. */
const struct field_path *record_field_path(struct record_field *field, struct event_class *class);

/* Returns bits of enum record_needs. */
static inline unsigned record_field_needs(const struct record_field *field)
{
	return field->name.column ? field->name.column->needs : 0;
}

static inline enum value_unit record_field_unit(const struct record_field *field)
{
	if (!field->name.column)
		return UNIT_NONE;

	enum value_unit unit = field->name.column->type.unit;

	return unit && field->name.source == FROM_DIFFERENCE ? UNIT_DURATION : unit;
}
