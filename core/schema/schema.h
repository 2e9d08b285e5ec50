/*
 * A schema holds what a trace's metadata says. The front end of every version of CTF builds this
 * one structure, and no later code asks for the version: where versions differ, the schema has a
 * plain setting.
 *
 * The schema's arena owns all its classes and strings. A finished schema does not change, except
 * that each event class is compiled on first use. `lock` guards that compilation, and no other lock
 * is taken while it is held.
 */
#pragma once

#include <stdatomic.h>

#include "core/schema/clock.h"
#include "core/schema/field_class.h"
#include "core/util/problems.h"

#define PACKET_MAGIC 0xC1FC1FC1
#define UUID_BYTES 16
#define MAX_LOG_LEVEL 14

struct program;

struct event_class {
	const char *name; /* may be NULL */
	uint64_t id;
	uint64_t line;
	const struct field_class *header_tail, *context, *payload; /* each may be NULL */
	/* The levels are LTTng's, from 0 (emergency) to MAX_LOG_LEVEL, but any number is kept. */
	bool has_log_level;
	int64_t log_level;
	const char *emf_uri; /* the address of the event's model, or NULL */

	struct stream_class *stream_class;
	uint32_t name_number; /* All classes of one name in a trace set share this number. */
	uint32_t number;      /* unique in a trace set */
	_Atomic(const struct program *) program;
};

struct stream_class {
	uint64_t id;
	uint64_t line;
	/* The name of the stream files, if the packets have no class id; else NULL. */
	const char *file_stem;
	const struct field_class *packet_context, *event_header, *common_context;
	const struct clock_class *clock; /* NULL if the events have no time */

	struct schema *schema;
	uint32_t number;   /* in the schema's `streams` */
	GPtrArray *events; /* sorted by id once the schema is finished */
	struct event_class **by_id;
	size_t by_id_count;
	/* If the event header has no id, all events have this class. Otherwise it is NULL. */
	struct event_class *only_event;
	const struct program *context_program, *header_program;
};

struct env_entry {
	const char *name;
	const char *value;
	bool is_number;
};

struct schema {
	const char *version; /* of CTF, for people to read */
	enum byte_order order;
	bool has_uuid;
	uint8_t uuid[UUID_BYTES];
	const struct field_class *packet_header;
	GArray *env;					 /* of struct env_entry */
	const char *hostname, *domain, *procname, *vpid; /* from `env`, or NULL */
	GPtrArray *clocks;
	GPtrArray *streams;

	bool sizes_in_bytes;
	bool clock_restarts_in_packet;
	bool guards_byte_order; /* Fields of different byte orders must not share a byte. */

	const struct program *header_program;
	uint64_t footprint, footprint_limit;
	GHashTable *streams_by_id, *clocks_by_name;
	/* The lock guards the arena and the footprint once the schema is finished. */
	pthread_mutex_t lock;
	struct arena arena;
};

/* A front end or the compiler uses a reporter to say what is wrong with one metadata file. */
struct reporter {
	struct problems *problems;
	const char *file;
};

#define reporter_add(reporter, kind, line, ...) \
	problems_add((reporter)->problems, kind, (reporter)->file, line, __VA_ARGS__)

struct schema *schema_new(const char *version, size_t text_bytes);
void schema_free(struct schema *schema);

typedef struct schema scoped_schema;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(scoped_schema, schema_free)

/* The schema_add functions copy their strings. These two return NULL if the key is taken. */
struct clock_class *schema_add_clock(struct schema *schema, const char *name);
struct stream_class *schema_add_stream(struct schema *schema, uint64_t id, uint64_t line);
/* If the id is taken, stream_class_index_events() reports that later. */
struct event_class *schema_add_event(struct stream_class *stream, const char *name, uint64_t id,
				     uint64_t line);
void schema_add_env(struct schema *schema, const char *name, const char *value, bool is_number);

/* Sorts the event classes by id, and reports ids that repeat. No class may be added after it. */
void stream_class_index_events(struct stream_class *stream, const struct reporter *reporter);

const struct env_entry *schema_env(const struct schema *schema, const char *name);
struct clock_class *schema_clock(const struct schema *schema, const char *name);
struct stream_class *schema_stream(const struct schema *schema, uint64_t id);
/* Returns a name such as "TRACE_WARNING", or NULL if the class has no level from 0 to 14. */
const char *event_class_log_level_name(const struct event_class *class);
bool schema_has_events(const struct schema *schema);
struct event_class *stream_class_search(const struct stream_class *stream, uint64_t id);

static inline struct event_class *stream_class_event(const struct stream_class *stream, uint64_t id)
{
	return LIKELY(id < stream->by_id_count) ? stream->by_id[id]
						: stream_class_search(stream, id);
}

static inline bool field_class_has_role(const struct field_class *class, enum role role)
{
	return class && (class->roles_within & BIT(role));
}

static inline const char *event_class_label(const struct event_class *class)
{
	return class->name ? class->name : "<unknown>";
}
