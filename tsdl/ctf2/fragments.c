/*
 * The front end for CTF 2, whose metadata is a series of JSON fragments. It also accepts the
 * spellings of the release candidates.
 */
#include "tsdl/ctf2/field_classes.h"

#include "core/util/number_format.h"

#define HEADER_ROLES \
	(BIT(ROLE_MAGIC) | BIT(ROLE_UUID) | BIT(ROLE_STREAM_CLASS_ID) | BIT(ROLE_STREAM_ID))
#define TIMESTAMP_ROLES (BIT(ROLE_BEGIN_TIME) | BIT(ROLE_CLOCK))
#define CONTEXT_ROLES \
	(BIT(ROLE_PACKET_SIZE) | BIT(ROLE_CONTENT_SIZE) | TIMESTAMP_ROLES | BIT(ROLE_END_TIME) | \
	 BIT(ROLE_DISCARDED) | BIT(ROLE_SEQUENCE))

static void report_violation(const struct json *at, const char *message)
{
	reporter_add(at->reader->text->reporter, PROBLEM_SPEC_VIOLATION, at->reader->line, "%s%s",
		     json_place(at), message);
}

static struct json newer_or_older(const struct json *object, const char *newer, const char *older)
{
	return json_member(object, json_member(object, newer).exists ? newer : older);
}

/* Returns the object's namespace, name and UID as one string, or NULL if it lacks the last two. */
static const char *read_identity(const struct json *at)
{
	const char *space = json_text(json_member(at, "namespace")),
		   *name = json_text(json_member(at, "name"));
	const char *uid = json_text(json_member(at, "uid"));

	return name && uid
		       ? arena_printf(at->reader->arena, "%s %s %s", space ? space : "", name, uid)
		       : NULL;
}

static void read_uuid(const struct json *fragment)
{
	struct schema *schema = fragment->reader->schema;
	struct json uuid = json_member(fragment, "uuid");

	if (uuid.exists && json_length(&uuid) != UUID_BYTES)
		json_fail(&uuid, "a UUID must be an array of 16 integers");
	for (size_t i = 0; i < json_length(&uuid); i++)
		schema->uuid[i] = (uint8_t)json_integer(json_item(&uuid, i), 0, UINT8_MAX, 0);
	schema->has_uuid |= uuid.exists;
}

static const struct field_class *read_scope(const struct json *fragment, const char *key,
					    uint32_t roles)
{
	struct json at = json_member(fragment, key);
	const struct field_class *class = ctf2_read_class(at);

	if (class && class->kind != FIELD_STRUCT)
		json_fail(&at, "found %s, expected a structure", field_kind_name(class->kind));
	else if (class && (class->roles_within & ~roles))
		json_fail(&at, "a field has a role that belongs to another scope");
	return at.reader->failed ? NULL : class;
}

static void read_preamble(const struct json *fragment)
{
	json_integer(json_required(fragment, "version"), 2, 2, 2);
	read_uuid(fragment);
}

static void read_alias(const struct json *fragment)
{
	json_define_alias(fragment, ctf2_read_class(json_required(fragment, "field-class")));
}

static void read_environment(const struct json *at)
{
	if (!json_expect(at, json_type_object))
		return;
	json_object_object_foreach(at->value, name, value)
	{
		struct json entry = {at->reader, value, true, at, name, 0};
		bool is_number = !json_is(&entry, json_type_string);
		char number[NUMBER_ROOM];

		*put_integer(number,
			     is_number ? json_integer(entry, INT64_MIN, UINT64_MAX, 0) : 0) = '\0';
		schema_add_env(at->reader->schema, name,
			       is_number ? number : json_object_get_string(value), is_number);
	}
}

static void read_trace_class(const struct json *fragment)
{
	struct schema *schema = fragment->reader->schema;
	struct json environment = json_member(fragment, "environment");

	if (fragment->reader->has_trace_class || schema->streams->len)
		json_fail(fragment,
			  "there may be only one trace class, before all data stream classes");
	fragment->reader->has_trace_class = true;
	read_identity(fragment);
	if (!schema->has_uuid)
		read_uuid(fragment);
	read_environment(&environment);

	const struct field_class *header = schema->packet_header =
		read_scope(fragment, "packet-header-field-class", HEADER_ROLES);

	for (size_t i = 0; header && i < header->member_count; i++)
		if (field_class_has_role(header->members[i].class, ROLE_MAGIC) &&
		    (i || !header->members[i].class->roles))
			json_fail(fragment,
				  "the magic number must be the first member of the packet header");
	if (field_class_has_role(header, ROLE_UUID) && !schema->has_uuid)
		report_violation(fragment,
				 "the packet header has a UUID, but the preamble has none");
}

static void read_origin(const struct json *fragment, struct clock_class *clock)
{
	struct json origin = json_member(fragment, "origin"),
		    older = json_member(fragment, "origin-is-unix-epoch");

	clock->identity = read_identity(fragment);
	if (json_is(&origin, json_type_object)) {
		json_required(&origin, "name");
		json_required(&origin, "uid");
		clock->identity = read_identity(&origin);
	} else if (origin.exists) {
		clock->counts_from_epoch =
			!json_choice(origin, (const char *[]){"unix-epoch", NULL}, 1);
	} else {
		clock->counts_from_epoch = json_boolean(older);
	}
}

static void read_clock_class(const struct json *fragment)
{
	const char *id = json_text(newer_or_older(fragment, "id", "name"));
	struct clock_class *clock = id ? schema_add_clock(fragment->reader->schema, id) : NULL;
	struct json offset = newer_or_older(fragment, "offset-from-origin", "offset");

	if (!clock) {
		json_fail(fragment, "a clock class needs an `id` that no other has");
		return;
	}
	clock->description = json_text(json_member(fragment, "description"));
	clock->frequency =
		(uint64_t)json_integer(json_required(fragment, "frequency"), 1, UINT64_MAX, 1);
	clock->precision = json_unsigned(json_member(fragment, "precision"), 0);
	json_unsigned(json_member(fragment, "accuracy"), 0);
	read_origin(fragment, clock);
	if (!json_expect(&offset, json_type_object))
		return;

	uint64_t cycles = json_unsigned(json_member(&offset, "cycles"), 0);

	if (cycles >= clock->frequency)
		report_violation(&offset, "`cycles` must be less than the frequency");
	clock_set_offset(clock,
			 json_integer(json_member(&offset, "seconds"), INT64_MIN, UINT64_MAX, 0),
			 cycles);
}

static void read_stream_class(const struct json *fragment)
{
	struct schema *schema = fragment->reader->schema;
	struct stream_class *stream = schema_add_stream(
		schema, json_unsigned(json_member(fragment, "id"), 0), fragment->reader->line);
	struct json clock =
		newer_or_older(fragment, "default-clock-class-id", "default-clock-class-name");
	const char *clock_id = json_text(clock);

	if (!stream) {
		json_fail(fragment, "another data stream class has the same id");
		return;
	}
	read_identity(fragment);
	stream->clock = clock_id ? schema_clock(schema, clock_id) : NULL;
	if (clock_id && !stream->clock)
		json_fail(&clock, "no earlier fragment declares the clock class `%s`", clock_id);
	stream->packet_context = read_scope(fragment, "packet-context-field-class", CONTEXT_ROLES);
	stream->event_header = read_scope(fragment, "event-record-header-field-class",
					  TIMESTAMP_ROLES | BIT(ROLE_EVENT_ID));
	stream->common_context = read_scope(fragment, "event-record-common-context-field-class", 0);
	if (!clock_id && (field_class_has_role(stream->packet_context, ROLE_CLOCK) ||
			  field_class_has_role(stream->packet_context, ROLE_END_TIME) ||
			  field_class_has_role(stream->event_header, ROLE_CLOCK)))
		json_fail(fragment, "a timestamp needs a `default-clock-class-id`");
}

/* Attributes belong to whoever wrote them, so one of an unexpected type is ignored. */
static void read_event_attributes(const struct json *fragment, const char *namespace,
				  struct event_class *event)
{
	static const char *const levels[MAX_LOG_LEVEL + 1] = {
		"emergency",	"alert",      "critical",	"error",	 "warning",
		"notice",	"info",	      "debug:system",	"debug:program", "debug:process",
		"debug:module", "debug:unit", "debug:function", "debug:line",	 "debug"};
	struct json attributes = newer_or_older(fragment, "attributes", "user-attributes");
	struct json known = json_member(&attributes, namespace);
	struct json level = json_member(&known, "log-level"), uri = json_member(&known, "emf-uri");

	if (json_is(&uri, json_type_string))
		event->emf_uri = json_text(uri);
	for (int i = 0; json_is(&level, json_type_string) && i <= MAX_LOG_LEVEL; i++) {
		if (!strcmp(levels[i], json_object_get_string(level.value))) {
			event->has_log_level = true;
			event->log_level = i;
		}
	}
}

static void read_event_class(const struct json *fragment)
{
	uint64_t stream_id = json_unsigned(json_member(fragment, "data-stream-class-id"), 0);
	struct stream_class *stream = schema_stream(fragment->reader->schema, stream_id);

	if (!stream) {
		json_fail(fragment, "no earlier fragment declares the data stream class %" PRIu64,
			  stream_id);
		return;
	}

	struct event_class *event = schema_add_event(
		stream, json_text(json_member(fragment, "name")),
		json_unsigned(json_member(fragment, "id"), 0), fragment->reader->line);

	read_identity(fragment);
	read_event_attributes(fragment, "lttng.org,2009", event);
	read_event_attributes(fragment, "babeltrace.org,2020", event);
	event->context = read_scope(fragment, "specific-context-field-class", 0);
	event->payload = read_scope(fragment, "payload-field-class", 0);
}

static void read_fragment(struct json_reader *reader, const char *text, size_t size,
			  bool may_be_cut)
{
	static const char *const types[] = {
		"preamble",	     "field-class-alias",  "trace-class", "clock-class",
		"data-stream-class", "event-record-class", NULL};
	static void (*const readers[])(const struct json *) = {read_preamble,	  read_alias,
							       read_trace_class,  read_clock_class,
							       read_stream_class, read_event_class};
	bool is_first = !reader->fragment_number++;
	struct json fragment = {.reader = reader,
				.value = json_parse(reader, text, size, may_be_cut)};

	fragment.exists = fragment.value;
	if (ctf2_check_extras(&fragment)) {
		int type = json_choice(json_required(&fragment, "type"), types, 0);

		if (is_first != (readers[type] == read_preamble))
			json_fail(&fragment,
				  "the first fragment, and no other, must be the preamble");
		if (!reader->failed)
			readers[type](&fragment);
	}
	json_object_put(fragment.value);
}

struct schema *front_end_read_ctf2(const struct source_text *text)
{
	const char *end = text->data + text->size;
	struct json_reader reader;

	json_reader_init(&reader, text, "CTF 2");
	reader.schema->order = ORDER_LITTLE;
	reader.schema->clock_restarts_in_packet = true;
	for (const char *at = text->data, *next; at < end && !reader.failed; at = next + 1) {
		next = memchr(at, RECORD_SEPARATOR, end - at);
		next = next ? next : end;
		if (at + strspn(at, " \t\r\n") < next)
			read_fragment(&reader, at, next - at, text->may_be_cut && next == end);
		json_count_lines(&reader, at, next);
	}
	if (!reader.fragment_number && !text->may_be_cut)
		json_fail(&(struct json){.reader = &reader}, "the metadata has no fragment");
	return json_reader_finish(&reader);
}
