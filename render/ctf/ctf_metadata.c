#include "render/ctf/ctf_metadata.h"

#include <uuid/uuid.h>

#include "core/util/number_format.h"
#include "render/ctf/ctf_name.h"
#include "render/ctf/ctf_tsdl.h"

struct metadata_writer {
	const struct ctf_classes *classes;
	struct ctf_tsdl printer;
	struct buffer *out;	 /* the printer's blocks */
	GHashTable *clock_names; /* from each clock of the source to its exported name */
	struct arena arena;
};

static void put_text_attribute(struct buffer *out, const char *name, const char *text)
{
	if (!text)
		return;
	buffer_printf(out, "\t%s = ", name);
	ctf_tsdl_put_string(out, text);
	buffer_puts(out, ";\n");
}

static void put_uuid(struct buffer *out, const uuid_t uuid)
{
	char text[UUID_STR_LEN];

	uuid_unparse_lower(uuid, text);
	put_text_attribute(out, "uuid", text);
}

static void put_unsigned_field(struct buffer *out, unsigned bits, const char *name)
{
	buffer_printf(out, "\t\tinteger { size = %u; align = 8; signed = false; } %s;\n", bits,
		      name);
}

static void put_time_field(const struct metadata_writer *writer, const char *name)
{
	if (writer->printer.clock_name)
		buffer_printf(writer->out,
			      "\t\tinteger { size = 64; align = 8; signed = false; map = "
			      "clock.%s.value; } %s;\n",
			      writer->printer.clock_name, name);
}

static void open_scope(struct buffer *out, const char *name)
{
	buffer_printf(out, "\t%s := struct {\n", name);
}

static void close_scope(struct buffer *out)
{
	buffer_puts(out, "\t} align(8);\n");
}

static void put_scope(struct metadata_writer *writer, const char *name,
		      const struct ctf_field *root)
{
	if (!root)
		return;
	open_scope(writer->out, name);
	ctf_tsdl_put_members(&writer->printer, root);
	close_scope(writer->out);
}

static void put_trace(struct metadata_writer *writer, const struct ctf_trace *trace)
{
	const struct ctf_schema *schema =
		g_hash_table_lookup(writer->classes->schemas, trace_schema(trace->source));
	struct buffer *out = writer->out;

	buffer_puts(out, "trace {\n\tmajor = 1;\n\tminor = 8;\n\tbyte_order = le;\n");
	put_uuid(out, trace->uuid);
	open_scope(out, "packet.header");
	put_unsigned_field(out, 32, "magic");
	put_unsigned_field(out, 8, "uuid[16]");
	put_unsigned_field(out, 32, "stream_id");
	put_unsigned_field(out, 64, "stream_instance_id");
	ctf_tsdl_put_members(&writer->printer, schema ? &schema->packet_header.root : NULL);
	close_scope(out);
	buffer_puts(out, "};\n\n");
}

/* Of several entries with one name, the last counts. A number must fit in 64 signed bits. */
static void put_env(struct metadata_writer *writer, const GArray *env)
{
	g_autoptr(GHashTable) last = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
	const struct env_entry *entries = (const void *)env->data;

	for (size_t i = 0; i < env->len; i++)
		g_hash_table_insert(last, (char *)entries[i].name, (void *)&entries[i]);
	buffer_puts(writer->out, "env {\n");
	for (size_t i = 0; i < env->len; i++) {
		const struct env_entry *entry = &entries[i];

		if (g_hash_table_lookup(last, entry->name) != entry)
			continue;

		const char *name = ctf_name_verbatim(&writer->arena, taken, entry->name);

		if (entry->is_number &&
		    g_ascii_string_to_signed(entry->value, 10, INT64_MIN, INT64_MAX, NULL, NULL))
			buffer_printf(writer->out, "\t%s = %s;\n", name, entry->value);
		else
			put_text_attribute(writer->out, name, entry->value);
	}
	buffer_puts(writer->out, "};\n\n");
}

/* In CTF 2 an identity is any text. Equal texts give equal UUIDs. */
static void put_clock_identity(struct buffer *out, const char *identity)
{
	uuid_t uuid;

	if (uuid_parse(identity, uuid))
		uuid_generate_sha1(uuid, (uuid_t){0}, identity, strlen(identity));
	put_uuid(out, uuid);
}

/* babeltrace2 refuses a clock that starts beyond 64 bits of nanoseconds. */
static bool has_usable_offset(const struct clock_class *clock)
{
	return clock->offset_seconds > INT64_MIN / NANOS_PER_SECOND + 1 &&
	       clock->offset_seconds < INT64_MAX / NANOS_PER_SECOND - 1;
}

static void put_clock(struct buffer *out, const struct clock_class *clock, const char *name,
		      bool states_origin)
{
	g_auto(scoped_buffer) description = {0};

	buffer_puts(&description, clock->description ? clock->description : "");
	if (!has_usable_offset(clock)) {
		buffer_puts(&description, description.length ? " " : "");
		buffer_puts(&description, "(the source's offset_s was ");
		buffer_put_integer(&description, clock->offset_seconds);
		buffer_putc(&description, ')');
	}
	buffer_puts(out, "clock {\n");
	put_text_attribute(out, "name", name);
	put_text_attribute(out, "description",
			   description.length ? buffer_string(&description) : NULL);
	if (clock->identity && states_origin)
		put_clock_identity(out, clock->identity);
	buffer_printf(out, "\tfreq = %" PRIu64 ";\n\tprecision = %" PRIu64 ";\n", clock->frequency,
		      MIN(clock->precision, INT64_MAX));
	buffer_printf(out, "\toffset_s = %" PRId64 ";\n\toffset = %" PRIu64 ";\n",
		      has_usable_offset(clock) ? (int64_t)clock->offset_seconds : 0,
		      clock->offset_cycles);
	buffer_printf(out, "\tabsolute = %s;\n};\n\n",
		      clock->counts_from_epoch && states_origin ? "true" : "false");
}

/*
 * babeltrace2 refuses to merge clocks that state different origins, but merges clocks that state
 * none. If the streams of one trace have such clocks, their origins are therefore left out.
 */
static bool clocks_agree(const struct ctf_trace *trace)
{
	const struct clock_class *first = NULL;

	FOR_EACH (const struct ctf_stream, stream, trace->streams) {
		const struct clock_class *clock = stream->class->source->clock;

		first = first ? first : clock;
		if (clock && (!has_usable_offset(clock) || !clocks_related(first, clock) ||
			      first->counts_from_epoch != clock->counts_from_epoch))
			return false;
	}
	return true;
}

static void put_clocks(struct metadata_writer *writer, const struct ctf_trace *trace)
{
	g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
	bool states_origins = clocks_agree(trace);

	FOR_EACH (struct clock_class, clock, trace_schema(trace->source)->clocks) {
		const char *name = ctf_name_verbatim(&writer->arena, taken, clock->name);

		g_hash_table_insert(writer->clock_names, clock, (char *)name);
		put_clock(writer->out, clock, name, states_origins);
	}
}

static void put_event(struct metadata_writer *writer, const struct ctf_stream_class *stream,
		      const struct event_class *source, const struct ctf_event_class *event)
{
	struct buffer *out = writer->out;

	buffer_puts(out, "event {\n");
	put_text_attribute(out, "name", event_class_label(source));
	buffer_printf(out, "\tid = %" PRIu32 ";\n\tstream_id = %" PRIu32 ";\n", event->id,
		      stream->id);
	if (source->has_log_level)
		buffer_printf(out, "\tloglevel = %" PRId64 ";\n", source->log_level);
	put_text_attribute(out, "model.emf.uri", source->emf_uri);
	put_scope(writer, "context", event->context);
	put_scope(writer, "fields", event->payload);
	buffer_puts(out, "};\n\n");
}

/* Every event class of a stream has its own copy of the common context, and any of them will do. */
static const struct ctf_field *common_context_of(const struct ctf_classes *classes,
						 const struct stream_class *stream)
{
	FOR_EACH (const struct event_class, event, stream->events)
		if (classes->events[event->number])
			return classes->events[event->number]->common_context;
	return NULL;
}

static void put_stream(struct metadata_writer *writer, const struct ctf_stream_class *stream)
{
	static const char *const counters[] = {"content_size", "packet_size", "packet_seq_num",
					       "events_discarded"};
	struct buffer *out = writer->out;

	writer->printer.clock_name =
		g_hash_table_lookup(writer->clock_names, stream->source->clock);
	buffer_printf(out, "stream {\n\tid = %" PRIu32 ";\n", stream->id);
	open_scope(out, "packet.context");
	ctf_tsdl_put_members(&writer->printer, stream->packet_context);
	put_time_field(writer, "timestamp_begin");
	put_time_field(writer, "timestamp_end");
	for (size_t i = 0; i < G_N_ELEMENTS(counters); i++)
		put_unsigned_field(out, 64, counters[i]);
	close_scope(out);
	open_scope(out, "event.header");
	put_unsigned_field(out, 8 * stream->event_id_bytes, "id");
	put_time_field(writer, "timestamp");
	ctf_tsdl_put_members(&writer->printer, &stream->event_header.root);
	close_scope(out);
	put_scope(writer, "event.context", common_context_of(writer->classes, stream->source));
	buffer_puts(out, "};\n\n");
	FOR_EACH (const struct event_class, event, stream->source->events)
		if (writer->classes->events[event->number])
			put_event(writer, stream, event, writer->classes->events[event->number]);
}

GBytes *ctf_metadata_new(const struct ctf_classes *classes, const struct ctf_trace *trace)
{
	g_autoptr(GHashTable) clock_names = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) declared = g_hash_table_new(NULL, NULL);
	struct metadata_writer writer = {.classes = classes, .clock_names = clock_names};
	struct buffer text = {0};

	ctf_tsdl_init(&writer.printer);
	writer.out = &writer.printer.blocks;
	put_trace(&writer, trace);
	put_env(&writer, trace_schema(trace->source)->env);
	put_clocks(&writer, trace);
	FOR_EACH (const struct ctf_stream, stream, trace->streams)
		if (g_hash_table_add(declared, (void *)stream->class))
			put_stream(&writer, stream->class);
	buffer_puts(&text, "/* CTF 1.8 */\n\n");
	buffer_append(&text, writer.printer.enumerations.data, writer.printer.enumerations.length);
	buffer_append(&text, writer.out->data, writer.out->length - strlen("\n"));
	ctf_tsdl_clear(&writer.printer);
	arena_clear(&writer.arena);
	return buffer_steal(&text);
}
