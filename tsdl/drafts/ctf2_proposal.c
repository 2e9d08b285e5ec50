/*
 * The front end for the first proposal for CTF 2. Its metadata is one JSON array of fragments, and
 * it has tags where CTF 2 has roles.
 */
#include "tsdl/drafts/ctf2_proposal_types.h"

#include <uuid/uuid.h>

#define STANDARD_NAMESPACE "diamon.org/ctf/ns/std"

struct tag {
	const struct json *at;
	const struct reference *path;
	uint32_t roles;
	const char *clock_name;
	bool is_found;
};

static void read_scope(struct proposal *proposal, const struct json *fragment, const char *key,
		       enum scope scope)
{
	proposal->scopes[scope] = NULL;

	const struct field_class *class = ctf2_proposal_read_type(json_member(fragment, key));

	if (class && class->kind != FIELD_STRUCT) {
		struct field_class *holder = field_class_new(proposal->reader.arena, FIELD_STRUCT);

		holder->members = arena_copy(
			proposal->reader.arena,
			&(struct member){.name = ctf2_proposal_lone_field, .class = class},
			sizeof(struct member));
		holder->member_count = class->kind != FIELD_NULL;
		holder->alignment = class->alignment;
		class = holder->member_count || class->alignment > 1 ? json_seal(fragment, holder)
								     : NULL;
	}
	proposal->scopes[scope] = class;
}

static bool can_have_roles(const struct field_class *class, uint32_t roles)
{
	if (roles == BIT(ROLE_UUID))
		return field_class_is_bytes(class) && class->length == UUID_BYTES;
	return class->kind == FIELD_INTEGER && !class->is_signed && class->bits <= 64 &&
	       (roles != BIT(ROLE_MAGIC) || class->bits == 32);
}

/*
 * Returns a copy of the class in which the tagged field has its roles, because classes are shared.
 * A path leads into every choice of a variant.
 */
static const struct field_class *with_tag(struct tag *tag, const struct field_class *class,
					  size_t depth)
{
	struct arena *arena = tag->at->reader->arena;
	struct field_class *copy = field_class_copy(arena, class);
	struct member *members = field_class_unshare_members(arena, copy);
	bool is_variant = class->kind == FIELD_VARIANT;

	if (depth == tag->path->path_length && !is_variant) {
		if (!can_have_roles(class, tag->roles))
			json_fail(tag->at,
				  "the tagged field is not of the type that this tag needs");
		copy->roles |= tag->roles;
		copy->clock_name = tag->clock_name ? tag->clock_name : class->clock_name;
		tag->is_found = true;
	} else {
		for (size_t i = 0; i < class->member_count; i++)
			if (is_variant || !strcmp(members[i].name, tag->path->path[depth]))
				members[i].class =
					with_tag(tag, members[i].class, depth + !is_variant);
	}
	field_class_seal(copy, NULL);
	return copy;
}

static void read_tag(struct proposal *proposal, const struct json *at, enum scope first,
		     enum scope last)
{
	static const char *const names[] = {"magic",
					    "uuid",
					    "data-stream-class-id",
					    "data-stream-id",
					    "packet-total-size",
					    "packet-content-size",
					    "packet-sequence-number",
					    "discarded-event-record-count",
					    "update-data-stream-clock-after-packet",
					    "event-record-class-id",
					    "update-data-stream-clock-now",
					    NULL};
	static const enum role roles[] = {ROLE_MAGIC,	  ROLE_UUID,	    ROLE_STREAM_CLASS_ID,
					  ROLE_STREAM_ID, ROLE_PACKET_SIZE, ROLE_CONTENT_SIZE,
					  ROLE_SEQUENCE,  ROLE_DISCARDED,   ROLE_END_TIME,
					  ROLE_EVENT_ID,  ROLE_CLOCK};
	struct schema *schema = proposal->reader.schema;
	enum role role = roles[json_choice(json_required(at, "tag"), names, 0)];
	struct tag tag = {at, ctf2_proposal_read_path(json_required(at, "path")), BIT(role), NULL,
			  false};

	if (role == ROLE_CLOCK || role == ROLE_END_TIME)
		tag.clock_name = json_text(json_required(at, "data-stream-clock-class-name"));
	if (proposal->reader.failed)
		return;

	enum scope scope = tag.path->origin;
	enum scope home = role <= ROLE_STREAM_ID  ? SCOPE_PACKET_HEADER
			  : role == ROLE_EVENT_ID ? SCOPE_EVENT_HEADER
						  : SCOPE_PACKET_CONTEXT;

	if (role == ROLE_CLOCK && scope == SCOPE_PACKET_CONTEXT)
		tag.roles |= BIT(ROLE_BEGIN_TIME);
	if (scope < first || scope > last || !proposal->scopes[scope] ||
	    (role != ROLE_CLOCK && scope != home))
		json_fail(at, "this tag cannot have that scope here");
	else if (tag.clock_name && !schema_clock(schema, tag.clock_name))
		json_fail(at, "no earlier fragment declares the clock `%s`", tag.clock_name);
	else if ((schema->footprint += proposal->scopes[scope]->footprint) >
		 schema->footprint_limit)
		json_fail(at, "with their tags, the classes pass the limit of %" PRIu64 " MiB",
			  schema->footprint_limit / MIB);
	else
		proposal->scopes[scope] = with_tag(&tag, proposal->scopes[scope], 0);
	if (!tag.is_found)
		json_fail(at, "the path names no field");
}

static void read_tags(struct proposal *proposal, const struct json *fragment, enum scope first,
		      enum scope last)
{
	struct json tags = json_member(fragment, "tags");

	for (size_t i = 0; i < json_length(&tags); i++) {
		struct json tag = json_item(&tags, i);

		read_tag(proposal, &tag, first, last);
	}
}

static const char *read_uuid(const struct json *fragment, uint8_t uuid[UUID_BYTES])
{
	struct json at = json_member(fragment, "uuid");
	const char *text = json_text(at);

	if (text && uuid_parse(text, uuid))
		json_fail(&at, "expected a string of 8-4-4-4-12 hexadecimal digits");
	return text;
}

static void read_alias(G_GNUC_UNUSED struct proposal *proposal, const struct json *fragment)
{
	json_define_alias(fragment, ctf2_proposal_read_type(json_required(fragment, "field-type")));
}

static void read_trace_class(struct proposal *proposal, const struct json *fragment)
{
	static const char *const orders[] = {
		[ORDER_NATIVE] = "", [ORDER_LITTLE] = "le", [ORDER_BIG] = "be", NULL};
	struct schema *schema = proposal->reader.schema;

	if (proposal->reader.has_trace_class)
		json_fail(fragment, "there may be only one trace class");
	proposal->reader.has_trace_class = true;
	schema->order =
		json_choice(json_member(fragment, "default-byte-order"), orders, ORDER_NATIVE);
	schema->has_uuid = read_uuid(fragment, schema->uuid);
	read_scope(proposal, fragment, "packet-header-field-type", SCOPE_PACKET_HEADER);
	read_tags(proposal, fragment, SCOPE_PACKET_HEADER, SCOPE_PACKET_HEADER);
	schema->packet_header = proposal->scopes[SCOPE_PACKET_HEADER];
}

static void read_clock_class(struct proposal *proposal, const struct json *fragment)
{
	const char *name = json_text(json_required(fragment, "name"));
	struct clock_class *clock = name ? schema_add_clock(proposal->reader.schema, name) : NULL;

	if (!clock) {
		json_fail(fragment, "another clock class has the same name");
		return;
	}
	clock->frequency =
		(uint64_t)json_integer(json_required(fragment, "freq"), 1, UINT64_MAX, 1);
	clock->identity = read_uuid(fragment, (uuid_t){0});
	clock->counts_from_epoch = json_boolean(json_member(fragment, "is-absolute"));
	clock_set_offset(
		clock,
		json_integer(json_member(fragment, "offset-seconds"), INT64_MIN, UINT64_MAX, 0),
		json_integer(json_member(fragment, "offset-cycles"), INT64_MIN, UINT64_MAX, 0));
}

/* If a stream has several clocks, the first one that is updated gives events their time. */
static void default_to_clock_of(struct stream_class *stream, const struct field_class *scope)
{
	if (!stream->clock && scope && scope->clock_name)
		stream->clock = schema_clock(stream->schema, scope->clock_name);
}

static void read_stream_class(struct proposal *proposal, const struct json *fragment)
{
	struct stream_class *stream = schema_add_stream(
		proposal->reader.schema, json_unsigned(json_member(fragment, "id"), 0),
		proposal->reader.line);

	if (!stream) {
		json_fail(fragment, "another data stream class has the same id");
		return;
	}
	read_scope(proposal, fragment, "packet-context-field-type", SCOPE_PACKET_CONTEXT);
	read_scope(proposal, fragment, "event-record-header-field-type", SCOPE_EVENT_HEADER);
	read_scope(proposal, fragment, "event-record-context-field-type", SCOPE_COMMON_CONTEXT);
	read_tags(proposal, fragment, SCOPE_PACKET_CONTEXT, SCOPE_COMMON_CONTEXT);
	default_to_clock_of(stream, stream->event_header = proposal->scopes[SCOPE_EVENT_HEADER]);
	default_to_clock_of(stream,
			    stream->packet_context = proposal->scopes[SCOPE_PACKET_CONTEXT]);
	default_to_clock_of(stream,
			    stream->common_context = proposal->scopes[SCOPE_COMMON_CONTEXT]);
}

static void read_event_class(struct proposal *proposal, const struct json *fragment)
{
	uint64_t id = json_unsigned(json_member(fragment, "id"), 0);
	uint64_t stream_id = json_unsigned(json_member(fragment, "parent-data-stream-class-id"), 0);
	struct stream_class *stream = schema_stream(proposal->reader.schema, stream_id);
	struct json attributes = json_member(fragment, "user-attrs"),
		    standard = json_member(&attributes, STANDARD_NAMESPACE);
	const char *name = json_text(json_member(&standard, "name"));
	g_autofree char *by_id = g_strdup_printf("event_%" PRIu64, id);

	if (!stream) {
		json_fail(fragment, "no earlier fragment declares the data stream class %" PRIu64,
			  stream_id);
		return;
	}

	struct event_class *event =
		schema_add_event(stream, name ? name : by_id, id, proposal->reader.line);

	proposal->scopes[SCOPE_PACKET_CONTEXT] = stream->packet_context;
	proposal->scopes[SCOPE_EVENT_HEADER] = stream->event_header;
	proposal->scopes[SCOPE_COMMON_CONTEXT] = stream->common_context;
	read_scope(proposal, fragment, "context-field-type", SCOPE_SPECIFIC_CONTEXT);
	read_scope(proposal, fragment, "payload-field-type", SCOPE_PAYLOAD);
	read_tags(proposal, fragment, SCOPE_SPECIFIC_CONTEXT, SCOPE_PAYLOAD);
	default_to_clock_of(stream, event->context = proposal->scopes[SCOPE_SPECIFIC_CONTEXT]);
	default_to_clock_of(stream, event->payload = proposal->scopes[SCOPE_PAYLOAD]);
}

static void read_fragments(struct proposal *proposal, const struct json *array)
{
	static const char *const types[] = {"field-type-alias",	       "trace-class",
					    "data-stream-clock-class", "data-stream-class",
					    "event-record-class",      NULL};
	static void (*const readers[])(struct proposal *, const struct json *) = {
		read_alias, read_trace_class, read_clock_class, read_stream_class,
		read_event_class};
	const struct source_text *text = proposal->reader.text;
	const char *at = text->data, *end = at + text->size, *item = strchr(at, '[') + 1;

	if (json_length(array))
		json_choice(json_item(array, 0), (const char *[]){"CTF 2", NULL}, 0);
	for (size_t i = 1; i < json_length(array); i++) {
		struct json fragment = json_item(array, i);

		item = json_skip_item(item, end);
		json_count_lines(&proposal->reader, at, item);
		at = item;
		fragment.parent = NULL;
		proposal->reader.fragment_number = i;

		int type = json_choice(json_required(&fragment, "fragment"), types, 0);

		if (!proposal->reader.failed)
			readers[type](proposal, &fragment);
	}
	proposal->reader.fragment_number = 0;
	proposal->reader.line = 1;
	if (!proposal->reader.has_trace_class)
		json_fail(array, "there is no trace class");
	else if (proposal->uses_default_order && !proposal->reader.schema->order)
		json_fail(array, "a field has the default byte order, but the trace class has no "
				 "`default-byte-order`");
}

struct schema *front_end_read_ctf2_proposal(const struct source_text *text)
{
	struct proposal proposal = {0};

	json_reader_init(&proposal.reader, text, "CTF 2 proposal");
	proposal.reader.has_integer_objects = true;

	struct json array = {
		.reader = &proposal.reader,
		.exists = true,
		.value = json_parse(&proposal.reader, text->data, text->size, text->may_be_cut)};

	if (array.value)
		read_fragments(&proposal, &array);
	else
		proposal.reader.failed = true;
	json_object_put(array.value);
	return json_reader_finish(&proposal.reader);
}
