#include "render/ctf/ctf_tsdl.h"

#include "core/util/number_format.h"
#include "render/ctf/ctf_labels.h"
#include "render/ctf/ctf_path.h"

/* Indentation stops growing here, or the text would grow with the square of its depth. */
#define MAX_INDENTATION 12
/* The members of a scope stand within a block and a structure. */
#define SCOPE_DEPTH 2

void ctf_tsdl_init(struct ctf_tsdl *printer)
{
	*printer = (struct ctf_tsdl){.enumeration_numbers = g_hash_table_new_full(
					     g_str_hash, g_str_equal, g_free, NULL)};
}

void ctf_tsdl_clear(struct ctf_tsdl *printer)
{
	buffer_clear(&printer->blocks);
	buffer_clear(&printer->enumerations);
	g_hash_table_unref(printer->enumeration_numbers);
}

void ctf_tsdl_put_string(struct buffer *out, const char *text)
{
	buffer_putc(out, '"');
	for (; *text; text++) {
		if (g_ascii_iscntrl(*text))
			buffer_printf(out, "\\%03o", *text);
		else if (*text == '"' || *text == '\\')
			buffer_printf(out, "\\%c", *text);
		else
			buffer_putc(out, *text);
	}
	buffer_putc(out, '"');
}

static void put_indentation(struct buffer *out, size_t depth)
{
	for (size_t i = 0; i < MIN(depth, MAX_INDENTATION); i++)
		buffer_putc(out, '\t');
}

static void put_integer_type(struct buffer *out, const struct ctf_field *field,
			     const char *clock_name)
{
	buffer_printf(out, "integer { size = %u; align = 8; signed = %s; base = %u;", field->bits,
		      field->is_signed ? "true" : "false", field->base);
	if (field->is_clock && clock_name)
		buffer_printf(out, " map = clock.%s.value;", clock_name);
	buffer_puts(out, " }");
}

static int by_index(const void *a, const void *b)
{
	return COMPARE(((const struct range *)a)->index, ((const struct range *)b)->index);
}

static void put_enumerators(struct buffer *out, const struct ctf_field *field)
{
	const struct labels *labels = field->labels;
	g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(struct range));

	g_array_sort(g_array_append_vals(ranges, labels->map.ranges, labels->map.count), by_index);
	for (size_t i = 0; i < ranges->len; i++) {
		struct range range = g_array_index(ranges, struct range, i);

		if (!ctf_labels_clip(field, &range))
			continue;
		buffer_putc(out, '\t');
		ctf_tsdl_put_string(out, labels->names[range.index]);
		buffer_puts(out, " = ");
		buffer_put_integer(out, range.low);
		if (range.high != range.low) {
			buffer_puts(out, " ... ");
			buffer_put_integer(out, range.high);
		}
		buffer_puts(out, ",\n");
	}
}

/* Returns the number in the name of the field's enumeration, which is declared on first use. */
static unsigned declare_enumeration(struct ctf_tsdl *printer, const struct ctf_field *field)
{
	g_auto(scoped_buffer) container = {0};

	put_integer_type(&container, field, printer->clock_name);

	g_autofree char *key =
		g_strdup_printf("%p %s", (const void *)field->labels, buffer_string(&container));
	unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(printer->enumeration_numbers, key));

	if (number)
		return number;
	number = g_hash_table_size(printer->enumeration_numbers) + 1;
	g_hash_table_insert(printer->enumeration_numbers, g_steal_pointer(&key),
			    GUINT_TO_POINTER(number));
	buffer_printf(&printer->enumerations, "enum labels%u : %s {\n", number,
		      buffer_string(&container));
	put_enumerators(&printer->enumerations, field);
	buffer_puts(&printer->enumerations, "};\n\n");
	return number;
}

static void put_children(struct ctf_tsdl *printer, const struct ctf_field *field, size_t depth);

static void put_type(struct ctf_tsdl *printer, const struct ctf_field *field, size_t depth)
{
	struct buffer *out = &printer->blocks;

	if (field->kind == CTF_STRUCT) {
		buffer_puts(out, "struct {\n");
		put_children(printer, field, depth + 1);
		put_indentation(out, depth);
		buffer_puts(out, "} align(8)");
	} else if (field->kind == CTF_VARIANT) {
		buffer_puts(out, "variant <");
		ctf_path_put(out, field);
		buffer_puts(out, "> {\n");
		put_children(printer, field, depth + 1);
		put_indentation(out, depth);
		buffer_putc(out, '}');
	} else if (field->kind == CTF_STRING) {
		buffer_puts(out, "string");
	} else if (field->kind == CTF_FLOAT || field->kind == CTF_DOUBLE) {
		buffer_printf(out, "floating_point { %s align = 8; }",
			      field->bits == 32 ? "exp_dig = 8; mant_dig = 24;"
						: "exp_dig = 11; mant_dig = 53;");
	} else if (field->labels) {
		buffer_printf(out, "enum labels%u", declare_enumeration(printer, field));
	} else {
		put_integer_type(out, field, printer->clock_name);
	}
}

static void put_declaration(struct ctf_tsdl *printer, const struct ctf_field *field, size_t depth)
{
	struct buffer *out = &printer->blocks;

	put_indentation(out, depth);
	put_type(printer, ctf_field_element(field), depth);
	buffer_printf(out, " %s", field->name);
	for (; ctf_field_is_array(field); field = field->children[0]) {
		buffer_putc(out, '[');
		if (field->selector)
			ctf_path_put(out, field);
		else
			buffer_put_integer(out, field->length);
		buffer_putc(out, ']');
	}
	buffer_puts(out, ";\n");
}

static void put_children(struct ctf_tsdl *printer, const struct ctf_field *field, size_t depth)
{
	for (size_t i = 0; i < field->child_count; i++)
		if (field->children[i])
			put_declaration(printer, field->children[i], depth);
}

void ctf_tsdl_put_members(struct ctf_tsdl *printer, const struct ctf_field *field)
{
	if (field)
		put_children(printer, field, SCOPE_DEPTH);
}
