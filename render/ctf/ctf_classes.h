/*
 * The classes of an exported trace: for each class of the source, its translated fields and the
 * encoder's program for them. An event class is translated when its first event is met, so the
 * metadata declares only the classes that the export uses.  One ctf_classes covers all schemas of a
 * trace set, and owns all that is returned here. Any thread may call ctf_classes_translate_event().
 * `lock` guards the arena and `new_wide_classes`, and no other lock is taken under it.
 */
#pragma once

#include "core/decode/decoder.h"
#include "core/trace/trace_set.h"
#include "render/ctf/ctf_encoder.h"
#include "render/ctf/ctf_translate.h"

struct ctf_schema {
	struct ctf_header packet_header;
	const struct ctf_program *header_program;
	/* The classes are in the order of the source's. */
	struct ctf_stream_class *stream_classes;
};

struct ctf_stream_class {
	const struct stream_class *source;
	struct ctf_schema *schema;
	uint32_t id;
	/* The exported event ids are the source's, unless those are too large. */
	bool keeps_event_ids;
	uint8_t event_id_bytes;
	const struct ctf_field *packet_context; /* may be NULL */
	const struct ctf_program *context_program;
	struct ctf_header event_header;
	GHashTable *context_integers; /* from a node of the packet context to its field */
};

struct ctf_event_class {
	uint32_t id;
	uint8_t id_bytes;
	bool has_time;
	size_t fixed_size; /* If this is not 0, every event takes so many whole bytes. */
	const struct ctf_program *program;
	const struct ctf_field *common_context, *context, *payload; /* Each may be NULL. */
};

struct ctf_classes {
	GHashTable *schemas; /* from each schema of the source to its struct ctf_schema */
	/* By the number of the source's class; NULL for an unused one. */
	_Atomic(const struct ctf_event_class *) *events;
	size_t event_count;
	GHashTable *wide_classes;
	/* The classes that have proved to be wide since they were translated. */
	GHashTable *new_wide_classes;
	GPtrArray *tables; /* owns the `context_integers` of every stream class */
	pthread_mutex_t lock;
	struct arena arena;
};

/* `wide_classes` is the `new_wide_classes` of an earlier try, or an empty set. */
struct ctf_classes *ctf_classes_new(const struct trace_set *trace_set, GHashTable *wide_classes);
void ctf_classes_free(struct ctf_classes *classes);

struct ctf_stream_class *ctf_classes_stream(const struct ctf_classes *classes,
					    const struct stream_class *source);
const struct ctf_event_class *ctf_classes_translate_event(struct ctf_classes *classes,
							  struct event_class *source);

/* Adds the wide classes that an encoder has met to `new_wide_classes`. Any thread may call it. */
void ctf_classes_note_wide(struct ctf_classes *classes, const struct ctf_encoder *encoder);

/* Returns the exported class of an event class, or NULL if it has not been translated. */
static inline const struct ctf_event_class *ctf_classes_event(const struct ctf_classes *classes,
							      const struct event_class *source)
{
	if (UNLIKELY(source->number >= classes->event_count))
		return NULL;
	return atomic_load_explicit(&classes->events[source->number], memory_order_acquire);
}

/* Appends the event that the decoder has just decoded, with its exported header. */
static inline void ctf_classes_encode_event(const struct ctf_event_class *class,
					    struct ctf_encoder *encoder,
					    const struct decoder *decoder)
{
	char *at = buffer_reserve(encoder->out, 2 * sizeof(uint64_t));

	at = ctf_encoder_put_number(at, class->id, class->id_bytes);
	at = ctf_encoder_put_number(at, decoder->cycles, class->has_time ? sizeof(uint64_t) : 0);
	buffer_commit(encoder->out, at);
	ctf_encoder_run(encoder, class->program, &decoder->event);
}
