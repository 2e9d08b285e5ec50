#include "core/query/projection.h"

#include "core/util/error.h"

static bool check_names(const struct table *table, char **names, GError **error)
{
	if (g_strv_length(names) > MAX_LISTED_FIELDS)
		return error_set(error, ERROR_TOO_LARGE, "a path may name at most %d fields",
				 MAX_LISTED_FIELDS);
	for (size_t i = 0; !i || names[i]; i++) {
		if (!names[i] || !*names[i])
			return error_invalid(error, "a field's name is missing; write the names "
						    "with one comma between them, as in name,@cpu");
		if (g_strv_contains((const char *const *)names + i + 1, names[i]))
			return error_invalid(error, "the field %s is named twice", names[i]);
	}
	for (size_t i = 0; names[i]; i++)
		if (!field_name_check(table, names[i], error))
			return false;
	return true;
}

static char **split_names(const struct table *table, const char *fields, GError **error)
{
	g_auto(GStrv) names = g_strsplit(fields, ",", 0);

	for (size_t i = 0; names[i]; i++)
		g_strstrip(names[i]);
	return check_names(table, names, error) ? g_steal_pointer(&names) : NULL;
}

bool projection_check(const struct table *table, const char *fields, GError **error)
{
	g_auto(GStrv) names = split_names(table, fields, error);

	return names;
}

GPtrArray *projection_new(struct record_source *source, const char *fields, GError **error)
{
	const struct table *table = source->scan.table;
	g_auto(GStrv) names = fields ? split_names(table, fields, error) : NULL;

	if (fields && !names)
		return NULL;

	GPtrArray *projection = g_ptr_array_new_with_free_func((GDestroyNotify)record_field_free);

	for (size_t i = 0; names && names[i]; i++)
		g_ptr_array_add(projection, record_field_new(table, names[i]));
	for (size_t i = 0; !names && i < table->columns->len; i++)
		if (table_column(table, i)->heading)
			g_ptr_array_add(projection,
					record_field_of_column(table, table_column(table, i)));
	FOR_EACH (const struct record_field, field, projection)
		source->scan.needs |= record_field_needs(field);
	return projection;
}
