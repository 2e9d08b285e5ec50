#include "tsdl/ctf1/roles.h"

#define BEGIN_ROLES (BIT(ROLE_BEGIN_TIME) | BIT(ROLE_CLOCK))
#define TIME_ROLES (BEGIN_ROLES | BIT(ROLE_END_TIME))

static const struct {
	enum scope scope;
	uint32_t roles;
	const char *name;
} meanings[] = {
	{SCOPE_PACKET_HEADER, BIT(ROLE_MAGIC), "magic"},
	{SCOPE_PACKET_HEADER, BIT(ROLE_UUID), "uuid"},
	{SCOPE_PACKET_HEADER, BIT(ROLE_UUID), "trace_uuid"},
	{SCOPE_PACKET_HEADER, BIT(ROLE_STREAM_CLASS_ID), "stream_id"},
	{SCOPE_PACKET_HEADER, BIT(ROLE_STREAM_ID), "stream_instance_id"},
	{SCOPE_PACKET_CONTEXT, BIT(ROLE_PACKET_SIZE), "packet_size"},
	{SCOPE_PACKET_CONTEXT, BIT(ROLE_CONTENT_SIZE), "content_size"},
	{SCOPE_PACKET_CONTEXT, BEGIN_ROLES, "timestamp_begin"},
	{SCOPE_PACKET_CONTEXT, BIT(ROLE_END_TIME), "timestamp_end"},
	{SCOPE_PACKET_CONTEXT, BIT(ROLE_DISCARDED), "events_discarded"},
	{SCOPE_PACKET_CONTEXT, BIT(ROLE_SEQUENCE), "packet_seq_num"},
	{SCOPE_PACKET_CONTEXT, BIT(ROLE_SEQUENCE), "stream_packet_count"},
	{SCOPE_PACKET_CONTEXT, BIT(ROLE_SEQUENCE), "section_packet_count"},
	{SCOPE_PACKET_CONTEXT, BIT(ROLE_SEQUENCE_BITS), "stream_packet_count_bits"},
	{SCOPE_PACKET_CONTEXT, BIT(ROLE_SEQUENCE_BITS), "section_packet_count_bits"},
	{SCOPE_PACKET_CONTEXT, BIT(ROLE_COMPRESSION), "compression_scheme"},
	{SCOPE_PACKET_CONTEXT, BIT(ROLE_ENCRYPTION), "encryption_scheme"},
	{SCOPE_PACKET_CONTEXT, BIT(ROLE_CHECKSUM_SCHEME), "checksum_scheme"},
	{SCOPE_PACKET_CONTEXT, BIT(ROLE_CHECKSUM), "checksum"},
	{SCOPE_EVENT_HEADER, BIT(ROLE_EVENT_ID), "id"},
	{SCOPE_EVENT_HEADER, BIT(ROLE_CLOCK), "timestamp"},
};

struct assignment {
	struct parser *parser;
	enum scope scope;
	uint64_t line;
	/* Timestamps with no `map` use this clock. It is NULL if there are several clocks. */
	const char *default_clock;
	uint64_t footprint;
};

static uint32_t roles_by_name(const struct assignment *assignment, const struct member *member)
{
	bool is_packet_time = assignment->scope == SCOPE_PACKET_CONTEXT &&
			      (member->class->roles & BIT(ROLE_CLOCK));

	for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++)
		if (meanings[i].scope == assignment->scope &&
		    !strcmp(meanings[i].name, member->name))
			return meanings[i].roles;
	if (is_packet_time && g_str_has_suffix(member->name, "_begin"))
		return BEGIN_ROLES;
	return is_packet_time && g_str_has_suffix(member->name, "_end") ? BIT(ROLE_END_TIME) : 0;
}

/* Returns NULL if the class can have the roles, and otherwise describes the type that can. */
static const char *required_type(const struct field_class *class, uint32_t roles)
{
	if (roles == BIT(ROLE_UUID))
		return field_class_is_bytes(class) && class->length == UUID_BYTES
			       ? NULL
			       : "an array of 16 bytes";
	if (roles == BIT(ROLE_MAGIC))
		return class->kind == FIELD_INTEGER && class->bits == 32 ? NULL
									 : "an integer of 32 bits";
	if (roles == BIT(ROLE_CHECKSUM) && field_class_is_bytes(class))
		return NULL;
	return class->kind == FIELD_INTEGER && class->bits <= 64 ? NULL
								 : "an integer of at most 64 bits";
}

static const struct field_class *assign_to_member(struct assignment *assignment,
						  const struct member *member, uint32_t roles)
{
	const char *wanted = required_type(member->class, roles);

	if (wanted) {
		parser_spec_violation(assignment->parser, assignment->line,
				      "%s.%s must be %s; it is read as an ordinary field",
				      scope_name(assignment->scope), member->name, wanted);
		return member->class;
	}
	if ((roles & TIME_ROLES) && !member->class->clock_name && !assignment->default_clock)
		return member->class;

	struct field_class *class = field_class_copy(assignment->parser->arena, member->class);

	class->roles = roles;
	class->clock_name = !(roles & TIME_ROLES) ? NULL
			    : class->clock_name	  ? class->clock_name
						  : assignment->default_clock;
	/* babeltrace2 does not know the drafts' packet counters, so it prints them. */
	class->always_shown = g_str_has_suffix(member->name, "_packet_count");
	field_class_seal(class, NULL);
	return class;
}

/* Classes are shared, so this returns a copy in which the members have their roles. */
static const struct field_class *assign_to_members(struct assignment *assignment,
						   const struct field_class *class)
{
	struct field_class *copy = field_class_copy(assignment->parser->arena, class);
	struct member *members = field_class_unshare_members(assignment->parser->arena, copy);

	for (struct member *member = members; member < members + class->member_count; member++) {
		if (assignment->scope == SCOPE_EVENT_HEADER && member->class->member_count) {
			member->class = assign_to_members(assignment, member->class);
			continue;
		}

		uint32_t roles = member->name ? roles_by_name(assignment, member) : 0;

		if (roles)
			member->class = assign_to_member(assignment, member, roles);
	}
	field_class_seal(copy, NULL);
	return copy;
}

static void assign_to_scope(struct assignment *assignment, enum scope scope,
			    const struct field_class **root)
{
	assignment->scope = scope;
	assignment->footprint += *root ? (*root)->footprint : 0;
	/* Past the limit the schema will be refused, so no more memory is spent on it. */
	if (*root && assignment->footprint <= assignment->parser->schema->footprint_limit)
		*root = assign_to_members(assignment, *root);
}

static const char *first_clock(const struct field_class *class, const char *earlier)
{
	return earlier || !class ? earlier : class->clock_name;
}

static void choose_clock(const struct assignment *assignment, struct stream_class *stream)
{
	const char *name = first_clock(
		stream->common_context,
		first_clock(stream->packet_context, first_clock(stream->event_header, NULL)));

	FOR_EACH (const struct event_class, event, stream->events)
		name = first_clock(event->payload, first_clock(event->context, name));
	if (!name)
		return;
	if (!schema_clock(stream->schema, name) && name != assignment->default_clock)
		parser_spec_violation(
			assignment->parser, stream->line,
			"a field is mapped to the clock `%s`, which is not declared; it is "
			"taken to count nanoseconds",
			name);
	schema_add_clock(stream->schema, name);
	stream->clock = schema_clock(stream->schema, name);
}

void roles_assign(struct parser *parser)
{
	struct schema *schema = parser->schema;
	struct assignment assignment = {.parser = parser, .line = parser->trace_line};

	if (schema->clocks->len <= 1)
		assignment.default_clock =
			schema->clocks->len ? ((struct clock_class *)schema->clocks->pdata[0])->name
					    : "default";
	assign_to_scope(&assignment, SCOPE_PACKET_HEADER, &schema->packet_header);
	FOR_EACH (struct stream_class, stream, schema->streams) {
		assignment.line = stream->line;
		assign_to_scope(&assignment, SCOPE_PACKET_CONTEXT, &stream->packet_context);
		assign_to_scope(&assignment, SCOPE_EVENT_HEADER, &stream->event_header);
		choose_clock(&assignment, stream);
	}
}
