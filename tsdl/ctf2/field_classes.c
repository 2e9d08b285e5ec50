#include "tsdl/ctf2/field_classes.h"

bool ctf2_check_extras(const struct json *object)
{
	if (!json_expect(object, json_type_object))
		return false;

	struct json attributes = json_member(object, "attributes"),
		    older = json_member(object, "user-attributes");
	struct json extensions = json_member(object, "extensions");

	json_expect(&attributes, json_type_object);
	json_expect(&older, json_type_object);
	if (!json_expect(&extensions, json_type_object))
		return !object->reader->failed;
	json_object_object_foreach(extensions.value, space, names)
	{
		struct lh_entry *first = json_object_is_type(names, json_type_object)
						 ? lh_table_head(json_object_get_object(names))
						 : NULL;

		json_fail(&extensions,
			  "the extension `%s` of `%s` is unknown, and may change how the trace is "
			  "decoded",
			  first ? (const char *)lh_entry_k(first) : "", space);
	}
	return !object->reader->failed;
}

/* Appends the ranges to a GArray of struct range. */
static void read_ranges(const struct json *at, int128 least, int128 max, uint32_t index,
			GArray *ranges)
{
	if (at->exists && !json_length(at))
		json_fail(at, "a set of ranges must not be empty");
	for (size_t i = 0; i < json_length(at); i++) {
		struct json pair = json_item(at, i);

		if (json_length(&pair) != 2) {
			json_fail(&pair, "a range must be an array of two integers");
			return;
		}

		struct range range = {json_integer(json_item(&pair, 0), least, max, 0),
				      json_integer(json_item(&pair, 1), least, max, 0), index};

		if (range.low > range.high)
			json_fail(&pair, "the range ends before it starts");
		g_array_append_val(ranges, range);
	}
}

static void read_labels(const struct json *at, int128 least, int128 max, struct field_class *class)
{
	g_auto(scoped_labels_builder) builder = {.names_bits = class->is_bit_map};
	g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(struct range));

	if (!json_expect(at, json_type_object) || !json_object_object_length(at->value))
		return;
	json_object_object_foreach(at->value, key, value)
	{
		const char *label = arena_strdup(at->reader->arena, key);

		read_ranges(&(struct json){at->reader, value, true, at, key, 0}, least, max, 0,
			    g_array_set_size(ranges, 0));
		for (size_t i = 0; i < ranges->len; i++)
			labels_add(&builder, label, g_array_index(ranges, struct range, i).low,
				   g_array_index(ranges, struct range, i).high);
	}
	class->labels = labels_finish(&builder, at->reader->arena);
}

static void read_roles(const struct json *at, struct field_class *class)
{
	static const char *const names[] = {"metadata-stream-uuid",
					    "trace-class-uuid",
					    "packet-magic-number",
					    "data-stream-class-id",
					    "data-stream-id",
					    "packet-total-length",
					    "packet-content-length",
					    "default-clock-timestamp",
					    "packet-end-default-clock-timestamp",
					    "discarded-event-record-counter-snapshot",
					    "packet-sequence-number",
					    "event-record-class-id",
					    NULL};
	static const enum role roles[] = {
		ROLE_UUID,	ROLE_UUID,	  ROLE_MAGIC,	     ROLE_STREAM_CLASS_ID,
		ROLE_STREAM_ID, ROLE_PACKET_SIZE, ROLE_CONTENT_SIZE, ROLE_BEGIN_TIME,
		ROLE_END_TIME,	ROLE_DISCARDED,	  ROLE_SEQUENCE,     ROLE_EVENT_ID};
	struct json list = json_member(at, "roles");

	for (size_t i = 0; i < json_length(&list); i++) {
		enum role role = roles[json_choice(json_item(&list, i), names, 0)];

		if (role == ROLE_UUID && (class->kind != FIELD_BLOB || class->length != UUID_BYTES))
			json_fail(&list, "the UUID must be a static-length BLOB of 16 bytes");
		else if (role == ROLE_MAGIC && class->bits != 32)
			json_fail(&list,
				  "the magic number must be a fixed-length integer of 32 bits");
		else if (role != ROLE_UUID &&
			 (class->kind != FIELD_INTEGER || class->is_signed || class->bits > 64))
			json_fail(&list,
				  "only an unsigned integer of at most 64 bits can have this role");
		class->roles |= BIT(role) | (role == ROLE_BEGIN_TIME ? BIT(ROLE_CLOCK) : 0);
	}
}

static const struct reference *read_location(const struct json *owner, const char *key)
{
	static const char *const origins[SCOPE_COUNT + 1] = {
		[SCOPE_PACKET_HEADER] = "packet-header",
		[SCOPE_PACKET_CONTEXT] = "packet-context",
		[SCOPE_EVENT_HEADER] = "event-record-header",
		[SCOPE_HEADER_TAIL] = "",
		[SCOPE_COMMON_CONTEXT] = "event-record-common-context",
		[SCOPE_SPECIFIC_CONTEXT] = "event-record-specific-context",
		[SCOPE_PAYLOAD] = "event-record-payload"};
	struct reference *reference = arena_new(owner->reader->arena, struct reference, 1);
	struct json at = json_required(owner, key);
	/* In the release candidates, a location is an array that starts with the origin. */
	bool is_older = json_is(&at, json_type_array) && json_length(&at);

	if (!is_older && !json_expect(&at, json_type_object))
		return NULL;

	struct json path = is_older ? at : json_required(&at, "path");
	size_t length = json_length(&path);

	reference->origin = json_choice(is_older ? json_item(&at, 0) : json_member(&at, "origin"),
					origins, SCOPE_RELATIVE);
	reference->line = at.reader->line;
	reference->place = json_place(&at);
	reference->path = arena_new(at.reader->arena, const char *, length);
	if (length <= is_older || !json_item(&path, length - 1).value)
		json_fail(&path, "a path must end with a name");
	for (size_t i = is_older; i < length; i++) {
		if (json_item(&path, i).value)
			reference->path[reference->path_length++] = json_text(json_item(&path, i));
		else if (reference->path_length)
			reference->path_length--;
		else
			reference->levels_up++;
	}
	if (reference->levels_up && reference->origin != SCOPE_RELATIVE)
		json_fail(&path, "the path leads out of its scope");
	return reference;
}

static void read_fixed(const struct json *at, struct field_class *class)
{
	static const char *const byte_orders[] = {"little-endian", "big-endian", NULL};
	static const char *const bit_orders[] = {"first-to-last", "last-to-first", NULL};
	int is_big = json_choice(json_required(at, "byte-order"), byte_orders, 0);

	class->bits = (uint64_t)json_integer(json_required(at, "length"), 1, UINT64_MAX, 1);
	class->order = is_big ? ORDER_BIG : ORDER_LITTLE;
	class->is_mirrored =
		json_choice(json_member(at, "bit-order"), bit_orders, is_big) != is_big;
	class->alignment = json_alignment(json_member(at, "alignment"), 1);
}

static void read_bit_array(G_GNUC_UNUSED const struct json *at, struct field_class *class)
{
	class->is_bit_map = true;
	class->base = 16;
}

static void read_bit_map(const struct json *at, struct field_class *class)
{
	struct json flags = json_required(at, "flags");

	read_bit_array(at, class);
	read_labels(&flags, 0, class->bits - 1, class);
	if (!class->labels)
		json_fail(&flags, "a bit map needs at least one flag");
}

static void read_unsigned(const struct json *at, struct field_class *class)
{
	struct json base = json_member(at, "preferred-display-base"),
		    mappings = json_member(at, "mappings");

	class->base = (uint8_t)json_integer(base, 2, 16, 10);
	if (class->base != 2 && class->base != 8 && class->base != 10 && class->base != 16)
		json_fail(&base, "found %u, expected 2, 8, 10 or 16", class->base);
	read_labels(&mappings, class->is_signed ? INT64_MIN : 0,
		    class->is_signed ? INT64_MAX : (int128)UINT64_MAX, class);
	read_roles(at, class);
}

static void read_signed(const struct json *at, struct field_class *class)
{
	class->is_signed = true;
	read_unsigned(at, class);
}

static void read_float(const struct json *at, struct field_class *class)
{
	if (!field_class_set_ieee_format(class))
		json_fail(at,
			  "a float's length must be 16, 32, 64, 128 or a larger multiple of 32");
}

static void read_string(const struct json *at, struct field_class *class)
{
	static const char *const encodings[] = {"utf-8",    "utf-16be", "utf-16le",
						"utf-32be", "utf-32le", NULL};
	int encoding = json_choice(json_member(at, "encoding"), encodings, 0);

	class->unit_bytes = 1 << (encoding + 1) / 2;
	class->order = encoding % 2 ? ORDER_BIG : ORDER_LITTLE;
}

static void read_blob(const struct json *at, struct field_class *class)
{
	struct json media_type = json_member(at, "media-type");

	json_expect(&media_type, json_type_string);
	read_roles(at, class);
}

static void read_array(const struct json *at, struct field_class *class)
{
	class->alignment = json_alignment(json_member(at, "minimum-alignment"), 1);
	class->element = ctf2_read_class(json_required(at, "element-field-class"));
}

/* Reads the members of a structure or, if `ranges` is not NULL, the options of a variant. */
static void read_members(const struct json *list, struct field_class *class, GArray *ranges)
{
	g_autoptr(GArray) members = g_array_new(false, false, sizeof(struct member));
	g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);

	for (size_t i = 0; i < json_length(list); i++) {
		struct json member = json_item(list, i);

		if (!ctf2_check_extras(&member))
			return;

		struct json name =
			ranges ? json_member(&member, "name") : json_required(&member, "name");

		json_add_member(&name, ctf2_read_class(json_required(&member, "field-class")),
				members, names);
		if (ranges) {
			struct json selected = json_required(&member, "selector-field-ranges");

			read_ranges(&selected, INT64_MIN, UINT64_MAX, i, ranges);
		}
	}
	field_class_set_members(list->reader->arena, class, members);
}

static void read_structure(const struct json *at, struct field_class *class)
{
	struct json members = json_member(at, "member-classes");

	class->alignment = json_alignment(json_member(at, "minimum-alignment"), 1);
	read_members(&members, class, NULL);
}

static void set_choices(const struct json *at, struct field_class *class, GArray *ranges)
{
	struct range_map map = range_map_new(at->reader->arena, ranges);

	class->choices = arena_copy(at->reader->arena, &map, sizeof(map));
}

static int by_low(const void *a, const void *b)
{
	return COMPARE(((const struct range *)a)->low, ((const struct range *)b)->low);
}

static bool options_overlap(GArray *ranges)
{
	const struct range *furthest = NULL;

	g_array_sort(ranges, by_low);
	for (size_t i = 0; i < ranges->len; i++) {
		const struct range *range = &g_array_index(ranges, struct range, i);

		if (furthest && range->low <= furthest->high && range->index != furthest->index)
			return true;
		if (!furthest || range->high > furthest->high)
			furthest = range;
	}
	return false;
}

static void read_variant(const struct json *at, struct field_class *class)
{
	g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(struct range));
	struct json options = json_required(at, "options");

	class->reference = read_location(at, "selector-field-location");
	read_members(&options, class, ranges);
	if (!class->member_count)
		json_fail(&options, "a variant needs at least one option");
	else if (options_overlap(ranges))
		json_fail(&options, "the ranges of two options overlap");
	set_choices(at, class, ranges);
}

static void read_optional(const struct json *at, struct field_class *class)
{
	g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(struct range));
	struct json selected = json_member(at, "selector-field-ranges");

	class->reference = read_location(at, "selector-field-location");
	field_class_set_only_member(at->reader->arena, class,
				    ctf2_read_class(json_required(at, "field-class")));
	read_ranges(&selected, INT64_MIN, UINT64_MAX, 0, ranges);
	if (selected.exists)
		set_choices(at, class, ranges);
}

/* The start of a type's name says how it gets its length. */
static void read_length(const struct json *at, const char *type, struct field_class *class)
{
	if (g_str_has_prefix(type, "fixed-"))
		read_fixed(at, class);
	else if (g_str_has_prefix(type, "variable-"))
		class->alignment = 8;
	else if (g_str_has_prefix(type, "static-"))
		class->length = json_unsigned(json_required(at, "length"), 0);
	else if (g_str_has_prefix(type, "dynamic-"))
		class->reference = read_location(at, "length-field-location");
}

static const struct {
	const char *name;
	enum field_kind kind;
	void (*read)(const struct json *at, struct field_class *class);
} types[] = {
	{"fixed-length-unsigned-integer", FIELD_INTEGER, read_unsigned},
	{"fixed-length-signed-integer", FIELD_INTEGER, read_signed},
	{"fixed-length-bit-array", FIELD_INTEGER, read_bit_array},
	{"fixed-length-bit-map", FIELD_INTEGER, read_bit_map},
	{"fixed-length-boolean", FIELD_BOOLEAN, NULL},
	{"fixed-length-floating-point-number", FIELD_FLOAT, read_float},
	{"variable-length-unsigned-integer", FIELD_INTEGER, read_unsigned},
	{"variable-length-signed-integer", FIELD_INTEGER, read_signed},
	{"null-terminated-string", FIELD_STRING, read_string},
	{"static-length-string", FIELD_TEXT, read_string},
	{"dynamic-length-string", FIELD_TEXT, read_string},
	{"static-length-blob", FIELD_BLOB, read_blob},
	{"dynamic-length-blob", FIELD_BLOB, read_blob},
	{"structure", FIELD_STRUCT, read_structure},
	{"static-length-array", FIELD_ARRAY, read_array},
	{"dynamic-length-array", FIELD_ARRAY, read_array},
	{"optional", FIELD_OPTIONAL, read_optional},
	{"variant", FIELD_VARIANT, read_variant},
	/* The rest are types of the release candidates. */
	{"fixed-length-unsigned-enumeration", FIELD_INTEGER, read_unsigned},
	{"fixed-length-signed-enumeration", FIELD_INTEGER, read_signed},
	{"variable-length-unsigned-enumeration", FIELD_INTEGER, read_unsigned},
	{"variable-length-signed-enumeration", FIELD_INTEGER, read_signed},
	{"variable-length-bit-array", FIELD_INTEGER, read_bit_array},
};

const struct field_class *ctf2_read_class(struct json at)
{
	if (json_is(&at, json_type_string))
		return json_alias(&at);
	if (!ctf2_check_extras(&at))
		return NULL;

	struct json type = json_required(&at, "type");

	if (!json_expect(&type, json_type_string))
		return NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
		if (strcmp(types[i].name, json_object_get_string(type.value)) != 0)
			continue;

		struct field_class *class = field_class_new(at.reader->arena, types[i].kind);

		read_length(&at, types[i].name, class);
		if (types[i].read)
			types[i].read(&at, class);
		return json_seal(&at, class);
	}
	json_fail(&type, "`%s` is no type of field class", json_object_get_string(type.value));
	return NULL;
}
