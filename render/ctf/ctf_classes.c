#include "render/ctf/ctf_classes.h"

#define HEADER_SCOPES (BIT(SCOPE_PACKET_HEADER) | BIT(SCOPE_EVENT_HEADER))

static void header_init(struct ctf_header *header, enum scope scope)
{
	header->root =
		(struct ctf_field){.kind = CTF_STRUCT, .children = header->copies, .scope = scope};
}

static const struct ctf_field *header_copies(const struct ctf_header *header)
{
	return header->root.child_count ? &header->root : NULL;
}

static struct ctf_translation translation_for(struct ctf_classes *classes,
					      struct ctf_stream_class *stream, GHashTable *integers)
{
	return (struct ctf_translation){&classes->arena,
					classes->wide_classes,
					&stream->schema->packet_header,
					&stream->event_header,
					integers,
					NULL};
}

static struct ctf_event_class *translate_scopes(struct ctf_classes *classes,
						struct ctf_stream_class *stream,
						const struct program *program)
{
	g_autoptr(GHashTable) integers = g_hash_table_new(NULL, NULL);
	struct ctf_translation translation = translation_for(classes, stream, integers);
	struct ctf_event_class *class = arena_new(&classes->arena, struct ctf_event_class, 1);

	FOR_EACH_VALUE (struct ctf_field, integer, stream->context_integers)
		g_hash_table_insert(integers, (void *)integer->node, integer);
	class->common_context =
		ctf_field_translate(translation, program->roots[SCOPE_COMMON_CONTEXT]);
	class->context = ctf_field_translate(translation, program->roots[SCOPE_SPECIFIC_CONTEXT]);
	class->payload = ctf_field_translate(translation, program->roots[SCOPE_PAYLOAD]);
	return class;
}

static bool refers_to_header(const struct field_class *class)
{
	return class && (class->referenced_scopes & HEADER_SCOPES);
}

/* The size of every event depends on the fields that its header copies, so those come first. */
static void find_header_copies(struct ctf_classes *classes, struct ctf_stream_class *stream)
{
	FOR_EACH (struct event_class, event, stream->source->events)
		if ((refers_to_header(stream->source->common_context) ||
		     refers_to_header(event->context) || refers_to_header(event->payload)) &&
		    !program_for_class(event)->error)
			translate_scopes(classes, stream, program_for_class(event));
	stream->event_header.is_complete = true;
}

static void translate_stream(struct ctf_classes *classes, struct ctf_stream_class *stream)
{
	const GPtrArray *events = stream->source->events;
	uint64_t last_id =
		events->len ? ((struct event_class *)events->pdata[events->len - 1])->id : 0;

	/* Trace Compass keeps event classes in an array by id. */
	stream->keeps_event_ids = last_id <= UINT16_MAX;
	if (!stream->keeps_event_ids)
		last_id = events->len - 1;
	stream->event_id_bytes = last_id <= UINT16_MAX ? 2 : 4;
	stream->context_integers = g_hash_table_new(NULL, NULL);
	header_init(&stream->event_header, SCOPE_EVENT_HEADER);

	struct ctf_translation translation =
		translation_for(classes, stream, stream->context_integers);

	stream->packet_context = ctf_field_translate(
		translation, stream->source->context_program->roots[SCOPE_PACKET_CONTEXT]);
	stream->context_program = ctf_encoder_compile(&classes->arena, &stream->packet_context, 1);
	find_header_copies(classes, stream);
}

static int by_id(const void *a, const void *b)
{
	return COMPARE((*(struct stream_class *const *)a)->id,
		       (*(struct stream_class *const *)b)->id);
}

/* Stream classes are numbered from 0 in the order of their ids, which decides ties in time. */
static struct ctf_schema *translate_schema(struct ctf_classes *classes, const struct schema *source)
{
	struct ctf_schema *schema = arena_new(&classes->arena, struct ctf_schema, 1);
	g_autoptr(GPtrArray) sorted = g_ptr_array_copy(source->streams, NULL, NULL);
	uint32_t id = 0;

	header_init(&schema->packet_header, SCOPE_PACKET_HEADER);
	schema->stream_classes = arena_new(&classes->arena, struct ctf_stream_class, sorted->len);
	g_ptr_array_sort(sorted, by_id);
	FOR_EACH (const struct stream_class, original, sorted) {
		struct ctf_stream_class *stream = &schema->stream_classes[original->number];

		*stream =
			(struct ctf_stream_class){.source = original, .schema = schema, .id = id++};
		translate_stream(classes, stream);
		g_ptr_array_add(classes->tables, stream->context_integers);
	}
	schema->packet_header.is_complete = true;
	schema->header_program = ctf_encoder_compile(
		&classes->arena,
		(const struct ctf_field *[]){header_copies(&schema->packet_header)}, 1);
	return schema;
}

struct ctf_classes *ctf_classes_new(const struct trace_set *trace_set, GHashTable *wide_classes)
{
	struct ctf_classes *classes = g_new0(struct ctf_classes, 1);

	classes->schemas = g_hash_table_new(NULL, NULL);
	classes->tables = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
	classes->event_count = trace_set->class_count;
	classes->events =
		arena_alloc(&classes->arena, classes->event_count * sizeof(*classes->events));
	classes->wide_classes = g_hash_table_ref(wide_classes);
	classes->new_wide_classes = g_hash_table_new(NULL, NULL);
	pthread_mutex_init(&classes->lock, NULL);
	FOR_EACH (const struct stream_file, file, trace_set->files) {
		struct schema *schema = trace_schema(file->trace);

		if (schema && !g_hash_table_contains(classes->schemas, schema))
			g_hash_table_insert(classes->schemas, schema,
					    translate_schema(classes, schema));
	}
	return classes;
}

void ctf_classes_free(struct ctf_classes *classes)
{
	g_hash_table_unref(classes->schemas);
	g_ptr_array_unref(classes->tables);
	g_hash_table_unref(classes->wide_classes);
	g_hash_table_unref(classes->new_wide_classes);
	pthread_mutex_destroy(&classes->lock);
	arena_clear(&classes->arena);
	g_free(classes);
}

struct ctf_stream_class *ctf_classes_stream(const struct ctf_classes *classes,
					    const struct stream_class *source)
{
	struct ctf_schema *schema = g_hash_table_lookup(classes->schemas, source->schema);

	return &schema->stream_classes[source->number];
}

static uint32_t exported_id(const struct ctf_stream_class *stream, const struct event_class *event)
{
	unsigned index = 0;

	if (stream->keeps_event_ids)
		return event->id;
	g_ptr_array_find(stream->source->events, event, &index);
	return index;
}

const struct ctf_event_class *ctf_classes_translate_event(struct ctf_classes *classes,
							  struct event_class *source)
{
	struct ctf_stream_class *stream = ctf_classes_stream(classes, source->stream_class);
	const struct program *program = program_for_class(source);
	LOCK_SCOPE(&classes->lock);

	if (classes->events[source->number])
		return classes->events[source->number];

	struct ctf_event_class *class = translate_scopes(classes, stream, program);
	const struct ctf_field *roots[] = {header_copies(&stream->event_header),
					   class->common_context, class->context, class->payload};
	size_t copied_bytes;

	class->id = exported_id(stream, source);
	class->id_bytes = stream->event_id_bytes;
	class->has_time = stream->source->clock;
	class->program = ctf_encoder_compile(&classes->arena, roots, G_N_ELEMENTS(roots));
	if (ctf_encoder_only_copies(class->program, &copied_bytes))
		class->fixed_size =
			class->id_bytes + (class->has_time ? sizeof(uint64_t) : 0) + copied_bytes;
	classes->events[source->number] = class;
	return class;
}

void ctf_classes_note_wide(struct ctf_classes *classes, const struct ctf_encoder *encoder)
{
	if (!encoder->wide_classes)
		return;

	LOCK_SCOPE(&classes->lock);

	FOR_EACH_VALUE (struct field_class, class, encoder->wide_classes)
		g_hash_table_add(classes->new_wide_classes, class);
}
