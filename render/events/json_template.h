/*
 * Adds JSON to a line template. It gives the same bytes as json_value.h, but settles the keys and
 * the punctuation once for each class. The JSON stands alone, or is a cell of a table.
 */
#pragma once

#include "render/events/line_template.h"
#include "render/value/table_cell.h"

/*
 * Adds the object of one scope; SCOPE_COMMON_CONTEXT gives one object of both contexts. If the
 * templates have a dialect, the object is a whole cell.
 */
void json_template_add_scope(struct line_builder *builder, const struct program *program,
			     enum scope scope);
