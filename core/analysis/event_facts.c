#include "core/analysis/event_facts.h"

#include "core/analysis/hash.h"
#include "core/query/record_field.h"

/* Linux cuts the name of a thread to this many bytes. */
#define MAX_COMM_BYTES 15

static struct bytes read_text(struct fact_reader *reader, const struct stream_cursor *cursor,
			      const struct node *node)
{
	return field_text(cursor_member(cursor, node), &reader->scratch);
}

static uint32_t add_string(struct fact_reader *reader, struct bytes text)
{
	return string_table_add(reader->roles->strings, &reader->memo, text);
}

static uint32_t read_comm(struct fact_reader *reader, const struct stream_cursor *cursor,
			  const struct node *node, bool is_path)
{
	if (!node || !reader->roles->keeps_names)
		return NO_STRING;

	struct bytes text = read_text(reader, cursor, node);

	if (is_path) {
		const uint8_t *slash = memrchr(text.data, '/', text.size);
		size_t start = slash ? slash + 1 - text.data : 0;

		text = (struct bytes){text.data + start, MIN(text.size - start, MAX_COMM_BYTES)};
	}
	return add_string(reader, text);
}

static void read_change(struct fact_reader *reader, const struct stream_cursor *cursor,
			struct event_facts *facts)
{
	const struct thread_change_fields *change = &facts->role->change;

	facts->subject.tid = cursor_id(cursor, change->tid);
	facts->subject.pid = id_narrow(cursor_id(cursor, change->pid));
	facts->subject.comm = read_comm(reader, cursor, change->comm, change->comm_is_path);
	facts->previous_tid = cursor_id(cursor, change->previous_tid);
	facts->previous_comm = read_comm(reader, cursor, change->previous_comm, false);
}

static void mix_word(uint64_t keys[2], uint64_t word)
{
	uint64_t first = hash_word(keys[0], word);

	keys[1] = hash_word(keys[1] + keys[0], ~word * 0x9e3779b97f4a7c15);
	keys[0] = first;
}

static void mix_bytes(uint64_t keys[2], struct bytes bytes)
{
	keys[1] = hash_bytes(keys[1] + keys[0] + 1, bytes);
	keys[0] = hash_bytes(keys[0], bytes);
}

static void mix_value(uint64_t keys[2], const struct value *value, struct buffer *scratch);

/* Mixes in a field that has no single value, such as an array that holds a UUID. */
static void mix_compound(uint64_t keys[2], struct field field, struct buffer *scratch)
{
	enum field_kind kind = field.node->class->kind;
	uint64_t count = kind == FIELD_ARRAY ? field_length(field) : field.node->child_count;

	if (kind == FIELD_BLOB)
		mix_bytes(keys, field_bytes(field));
	for (uint64_t bit = 0; kind == FIELD_INTEGER && bit < field_width(field); bit += 64)
		mix_word(keys, field_word(field, bit));
	for (uint64_t i = 0; i < count; i++) {
		struct value part = value_of_field(kind == FIELD_ARRAY ? field_element(field, i)
								       : field_member(field, i),
						   scratch);

		mix_value(keys, &part, scratch);
	}
}

/* The keys of `between` can be of any number and size, so spans are paired by a hash of them. */
static void mix_value(uint64_t keys[2], const struct value *value, struct buffer *scratch)
{
	mix_word(keys, value->kind);
	if (value->kind == VALUE_TEXT) {
		mix_bytes(keys, value->text);
	} else if (value->kind == VALUE_FIELD) {
		mix_compound(keys, value->field, scratch);
	} else if (value->kind == VALUE_FLOAT) {
		mix_word(keys, load_le64(&value->real));
	} else if (value->kind != VALUE_ABSENT) {
		mix_word(keys, (uint64_t)value->integer);
		mix_word(keys, value->integer < 0);
	}
}

/* Mixes in the keys that need the thread, or else those that do not. It fails if one is absent. */
static bool mix_keys(const struct class_roles *roles, const struct record *event, uint64_t keys[2],
		     struct buffer *scratch)
{
	FOR_EACH (struct record_field, key, roles->keys) {
		if (!(record_field_needs(key) & RECORD_NEEDS_THREAD) != !event->thread)
			continue;

		struct value value = record_field_read(key, event, scratch);

		if (value.kind == VALUE_ABSENT)
			return false;
		mix_value(keys, &value, scratch);
	}
	return true;
}

bool event_facts_add_thread_keys(const struct class_roles *roles, struct event_facts *facts)
{
	const struct thread_ids *ids = &facts->thread;
	/* Other threads may be adding strings, so the number of the name stands for its text. */
	struct event_thread thread = {
		ids->tid,
		id_widen(ids->pid),
		id_widen(ids->cpu),
		{ids->comm ? (const uint8_t *)&ids->comm : NULL, sizeof(ids->comm)}};

	return mix_keys(roles, &(struct record){.thread = &thread}, facts->keys, NULL);
}

static uint32_t read_span_name(struct fact_reader *reader, const struct stream_cursor *cursor,
			       const struct event_facts *facts)
{
	const struct pairing_rules *rules = reader->roles->definition->rules;
	const struct span_role *span = &facts->role->span;

	if (facts->role->stem)
		return facts->role->stem;
	if (span->label)
		return add_string(reader, read_text(reader, cursor, span->label));
	if (rules_have_subject(rules))
		return facts->subject.comm;
	if (!rules->name_number || (!span->match && !span->keys[1]))
		return facts->role->class_name;

	struct naming_context context = {reader->roles->symbols, cursor, reader->name};
	const char *name =
		rules->name_number(&context, span->match ? facts->match : facts->keys[1]);

	return add_string(reader, value_of_string(name).text);
}

static void read_span_facts(struct fact_reader *reader, const struct record *event,
			    struct event_facts *facts)
{
	const struct stream_cursor *cursor = event->cursor;
	const struct class_role *role = facts->role;
	const struct span_role *span = &role->span;

	if (span->nonzero && !cursor_integer(cursor, span->nonzero))
		return;
	facts->edge = span->edge;
	facts->vpid = role->thread.vpid ? cursor_integer(cursor, role->thread.vpid) : 0;
	facts->has_match = span->match || role->stem;
	facts->match = span->match ? cursor_integer(cursor, span->match) : role->stem;
	if (span->subject)
		facts->subject.tid = cursor_id(cursor, span->subject);
	for (size_t i = 0; i < G_N_ELEMENTS(span->keys) && span->keys[i]; i++)
		facts->keys[i] = cursor_integer(cursor, span->keys[i]);
	if (reader->roles->keys->len)
		facts->lacks_key = !mix_keys(reader->roles, event, facts->keys, &reader->scratch);
	if (span->edge != EDGE_END)
		facts->name = read_span_name(reader, cursor, facts);
}

void event_facts_read(struct fact_reader *reader, const struct record *event,
		      struct event_facts *facts)
{
	const struct stream_cursor *cursor = event->cursor;
	const struct class_role *role = class_roles_of(reader->roles, cursor->decoder.class);

	/* Zeroing the whole structure would take a slow string instruction on x86. */
	facts->subject = (struct thread_ids){NO_ID, NO_SMALL_ID, NO_SMALL_ID, NO_STRING};
	facts->name = NO_STRING;
	facts->keys[0] = facts->keys[1] = 0;
	facts->edge = EDGE_NONE;
	facts->lacks_key = facts->is_last_of_trace = false;
	event_facts_read_ids(role, cursor, facts);
	if (reader->roles->definition)
		facts->thread.comm = read_comm(reader, cursor, role->thread.procname, false);
	if (role->change.type)
		read_change(reader, cursor, facts);
	if (reader->roles->definition && role->span.edge && reader->chunk >= role->first_chunk)
		read_span_facts(reader, event, facts);
}

const struct packet *event_place_packet(const struct event_place *place,
					const struct trace_set *trace_set)
{
	if (place->packet.stream >= trace_set->streams->len)
		return NULL;

	const struct stream *stream = trace_set->streams->pdata[place->packet.stream];
	const struct packet *packet = place->packet.packet < stream->packets->len
					      ? stream->packets->pdata[place->packet.packet]
					      : NULL;

	return packet && packet->status != PACKET_BAD_HEADER ? packet : NULL;
}

nanos event_place_time(const struct event_place *place, const struct trace_set *trace_set)
{
	const struct packet *packet = event_place_packet(place, trace_set);
	const struct clock_class *clock = packet ? packet_class(packet)->clock : NULL;

	return clock ? clock_time(clock, place->cycles) : NANOS_MAX;
}
