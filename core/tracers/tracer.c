#include "core/tracers/tracer.h"

#include "core/util/number_format.h"

static uint32_t add_written(struct fact_input *input, const char *text, const char *end)
{
	return fact_input_string(input, (struct bytes){(const uint8_t *)text, end - text});
}

uint32_t fact_input_decimal(struct fact_input *input, int64_t number)
{
	char text[NUMBER_ROOM];

	return add_written(input, text, put_signed(text, number));
}

uint32_t fact_input_address(struct fact_input *input, uint64_t address)
{
	char text[NUMBER_ROOM] = "0x";

	return add_written(input, text, put_hex_digits(text + 2, address, hex_length(address)));
}

uint32_t fact_input_function(struct fact_input *input, uint64_t address)
{
	const char *name = input->symbols ? symbols_function_name(input->symbols,
								  input->event->cursor, address)
					  : NULL;

	return name ? fact_input_string(input, bytes_of(name)) : fact_input_address(input, address);
}

struct fact_binding *fact_binding_new(enum fact_kind kind, const struct event_class *class,
				      struct string_table *strings)
{
	struct fact_binding *binding = g_new0(struct fact_binding, 1);
	struct fact *initial = &binding->initial;

	binding->strings = strings;
	initial->kind = kind;
	initial->size = fact_size(kind);
	initial->class_name = string_table_add(strings, NULL, bytes_of(event_class_label(class)));
	for (size_t at = offsetof(struct fact, thread); at < sizeof(*initial);
	     at += sizeof(int64_t))
		memcpy((char *)initial + at, &(int64_t){NO_VALUE}, sizeof(int64_t));
	if (kind >= FACT_DUMPED_TABLE && kind <= FACT_CALL_EXIT)
		initial->call.traits = initial->call.effect = 0;
	return binding;
}

void fact_binding_free(void *data)
{
	struct fact_binding *binding = data;

	for (size_t i = 0; i < binding->field_count; i++)
		g_free(binding->fields[i].path);
	if (binding->free_data)
		binding->free_data(binding->data);
	g_free(binding);
}

static struct field_path *find_in_payload(struct event_class *class, const struct fact_field *field)
{
	g_auto(GStrv) choices = g_strsplit(field->paths, "|", 0);

	for (char **choice = choices; *choice && !program_for_class(class)->error; choice++) {
		g_autofree char *name = g_strconcat(scope_name(SCOPE_PAYLOAD), ".", *choice, NULL);
		g_autofree struct field_path *path = field_path_new(program_for_class(class), name);

		if (path && (field->use == FIELD_AS_NAME ? node_is_text
							 : node_is_small_integer)(path->node))
			return g_steal_pointer(&path);
	}
	return NULL;
}

bool fact_binding_add_field(struct fact_binding *binding, struct event_class *class,
			    const struct fact_field *field)
{
	struct field_path *path = find_in_payload(class, field);

	if ((!path && field->use != FIELD_PROCESS) || binding->field_count == MAX_FACT_FIELDS) {
		g_free(path);
		return false;
	}
	binding->fields[binding->field_count++] = (struct bound_field){
		field, path,
		path && path->length == 1 && path->node->parent->class->kind == FIELD_STRUCT
			? path->node
			: NULL};
	return true;
}

/* perf starts the payload of every event with fields of its own. */
bool class_is_from_perf(const struct event_class *class)
{
	const struct field_class *payload = class->payload;
	const char *first = payload && payload->member_count ? payload->members[0].name : NULL;

	return first && g_str_has_prefix(first, "perf_");
}

const char *class_short_name(const struct event_class *class)
{
	const char *name = event_class_label(class), *colon = strrchr(name, ':');

	return colon && class_is_from_perf(class) ? colon + 1 : name;
}
