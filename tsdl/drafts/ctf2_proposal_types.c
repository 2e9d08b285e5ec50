#include "tsdl/drafts/ctf2_proposal_types.h"

const char ctf2_proposal_lone_field[] = "value";

const struct reference *ctf2_proposal_read_path(struct json at)
{
	static const char *const scopes[SCOPE_COUNT + 1] = {
		[SCOPE_PACKET_HEADER] = "trace-packet-header",
		[SCOPE_PACKET_CONTEXT] = "data-stream-packet-context",
		[SCOPE_EVENT_HEADER] = "data-stream-event-record-header",
		[SCOPE_HEADER_TAIL] = "",
		[SCOPE_COMMON_CONTEXT] = "data-stream-event-record-context",
		[SCOPE_SPECIFIC_CONTEXT] = "event-record-context",
		[SCOPE_PAYLOAD] = "event-record-payload"};
	const struct proposal *proposal = (struct proposal *)at.reader;
	struct reference *reference = arena_new(at.reader->arena, struct reference, 1);
	bool is_absolute = json_is(&at, json_type_object);
	struct json path = is_absolute ? json_required(&at, "path") : at;

	reference->origin =
		is_absolute ? json_choice(json_required(&at, "scope"), scopes, 0) : SCOPE_RELATIVE;
	reference->searches_outward = true;
	reference->line = at.reader->line;
	reference->place = json_place(&at);
	reference->path = arena_new(at.reader->arena, const char *, json_length(&path) + 1);

	const struct field_class *root = is_absolute ? proposal->scopes[reference->origin] : NULL;

	if (root && root->member_count && root->members->name == ctf2_proposal_lone_field)
		reference->path[reference->path_length++] = ctf2_proposal_lone_field;
	for (size_t i = 0; i < json_length(&path); i++)
		reference->path[reference->path_length++] = json_text(json_item(&path, i));
	if (!is_absolute && !reference->path_length)
		json_fail(&at, "a relative path must not be empty");
	return at.reader->failed ? NULL : reference;
}

static void read_size(const struct json *at, struct field_class *class)
{
	static const char *const orders[] = {
		[ORDER_NATIVE] = "default", [ORDER_LITTLE] = "le", [ORDER_BIG] = "be", NULL};

	class->bits = (uint64_t)json_integer(json_required(at, "size"), 1, UINT64_MAX, 1);
	class->order = json_choice(json_member(at, "byte-order"), orders, ORDER_NATIVE);
	((struct proposal *)at->reader)->uses_default_order |= !class->order;
	if (class->kind == FIELD_FLOAT && !field_class_set_ieee_format(class))
		json_fail(at, "a float's size must be 16, 32, 64, 128 or a larger multiple of 32");
}

static void read_bit_array(G_GNUC_UNUSED const struct json *at, struct field_class *class)
{
	class->is_bit_map = true;
	class->base = 16;
}

static void read_integer(const struct json *at, struct field_class *class)
{
	class->is_signed = json_boolean(json_member(at, "signed"));
}

static void read_enumeration(const struct json *at, struct field_class *class)
{
	g_auto(scoped_labels_builder) builder = {0};
	struct json members = json_required(at, "members");

	read_integer(at, class);
	if (!json_expect(&members, json_type_object))
		return;
	json_object_object_foreach(members.value, key, value)
	{
		struct json ranges = {at->reader, value, true, &members, key, 0};
		const char *label = arena_strdup(at->reader->arena, key);

		for (size_t i = 0; i < json_length(&ranges); i++) {
			struct json item = json_item(&ranges, i);
			bool is_range = json_member(&item, "lower").exists;
			int128 low = json_integer(is_range ? json_member(&item, "lower") : item,
						  INT64_MIN, UINT64_MAX, 0);

			labels_add(&builder, label, low,
				   is_range ? json_integer(json_required(&item, "upper"), low,
							   UINT64_MAX, low)
					    : low);
		}
	}
	class->labels = labels_finish(&builder, at->reader->arena);
}

static void read_members(const struct json *list, struct field_class *class)
{
	g_autoptr(GArray) members = g_array_new(false, false, sizeof(struct member));
	g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);

	for (size_t i = 0; i < json_length(list); i++) {
		struct json member = json_item(list, i), name = json_required(&member, "name");

		json_add_member(&name,
				ctf2_proposal_read_type(json_required(&member, "field-type")),
				members, names);
	}
	field_class_set_members(list->reader->arena, class, members);
	if (class->kind != FIELD_STRUCT && !members->len)
		json_fail(list, "%s needs at least one field", field_kind_name(class->kind));
}

static void read_fields(const struct json *at, struct field_class *class)
{
	struct json fields = json_member(at, "fields");

	read_members(&fields, class);
}

static void read_variant(const struct json *at, struct field_class *class)
{
	struct json choices = json_required(at, "choices");

	class->reference = ctf2_proposal_read_path(json_required(at, "tag"));
	read_members(&choices, class);
}

static void read_array(const struct json *at, struct field_class *class)
{
	class->length = json_unsigned(json_required(at, "length"), 0);
}

static void read_sequence(const struct json *at, struct field_class *class)
{
	class->reference = ctf2_proposal_read_path(json_required(at, "length"));
}

static const struct {
	const char *name;
	enum field_kind kind;
	enum {
		UNSIZED,
		SIZED,
		LEB128
	} size;
	void (*read)(const struct json *at, struct field_class *class);
} types[] = {
	{"null", FIELD_NULL, UNSIZED, NULL},
	{"bitarray", FIELD_INTEGER, SIZED, read_bit_array},
	{"bool", FIELD_BOOLEAN, SIZED, NULL},
	{"int", FIELD_INTEGER, SIZED, read_integer},
	{"float", FIELD_FLOAT, SIZED, NULL},
	{"enum", FIELD_INTEGER, SIZED, read_enumeration},
	{"string", FIELD_STRING, UNSIZED, NULL},
	{"varbitarray", FIELD_INTEGER, LEB128, read_bit_array},
	{"varbool", FIELD_BOOLEAN, LEB128, NULL},
	{"varint", FIELD_INTEGER, LEB128, read_integer},
	{"varenum", FIELD_INTEGER, LEB128, read_enumeration},
	{"struct", FIELD_STRUCT, UNSIZED, read_fields},
	{"union", FIELD_UNION, UNSIZED, read_fields},
	{"array", FIELD_ARRAY, UNSIZED, read_array},
	{"textarray", FIELD_TEXT, UNSIZED, read_array},
	{"sequence", FIELD_ARRAY, UNSIZED, read_sequence},
	{"textsequence", FIELD_TEXT, UNSIZED, read_sequence},
	{"variant", FIELD_VARIANT, UNSIZED, read_variant},
};

const struct field_class *ctf2_proposal_read_type(struct json at)
{
	if (json_is(&at, json_type_string))
		return json_alias(&at);
	if (!json_expect(&at, json_type_object))
		return NULL;

	struct json type = json_required(&at, "field-type");

	if (!json_expect(&type, json_type_string))
		return NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
		if (strcmp(types[i].name, json_object_get_string(type.value)) != 0)
			continue;

		struct field_class *class = field_class_new(at.reader->arena, types[i].kind);

		class->alignment = json_alignment(json_member(&at, "alignment"),
						  types[i].size == LEB128 ? 8 : class->alignment);
		if (types[i].size == SIZED)
			read_size(&at, class);
		if (class->kind == FIELD_ARRAY)
			class->element =
				ctf2_proposal_read_type(json_required(&at, "element-field-type"));
		if (types[i].read)
			types[i].read(&at, class);
		return json_seal(&at, class);
	}
	json_fail(&type, "`%s` is no field type", json_object_get_string(type.value));
	return NULL;
}
