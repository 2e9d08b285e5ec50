/*
 * What a trace's metadata says. Every version's front end builds this one schema, and nothing
 * after it asks which version that was: where versions differ, the schema has a plain setting.
 *
 * A finished schema does not change, but for the programs that are compiled on first use.
 */
#pragma once

#include <stdatomic.h>

#include "core/schema/clock.h"
#include "core/schema/field_class.h"
#include "core/util/problems.h"

#define PACKET_MAGIC 0xC1FC1FC1
#define UUID_BYTES 16

struct program;

struct event_class {
	const char *name; /* may be NULL */
	uint64_t id;
	uint64_t line;
	const struct field_class *header_tail, *context, *payload; /* each may be NULL */

	struct stream_class *stream_class;
	uint32_t name_number; /* the same for all classes of this name in a catalog */
	uint32_t number;      /* unique in a catalog */
	_Atomic(const struct program *) program;
};

struct stream_class {
	uint64_t id;
	uint64_t line;
	/* Set where files are named after their class, and packets do not say it. */
	const char *file_stem;
	const struct field_class *packet_context, *event_header, *common_context;
	const struct clock_class *clock; /* NULL if its events have no time */

	struct schema *schema;
	uint32_t number;   /* its place among the schema's */
	GPtrArray *events; /* by id, once the schema is finished */
	struct event_class **by_id;
	size_t by_id_count;
	/* With no id in the header, the class that all events have; else NULL. */
	struct event_class *only_event;
	const struct program *context_program, *header_program;
};

struct env_entry {
	const char *name;
	const char *value;
	bool is_number;
};

struct schema {
	const char *version; /* for people */
	enum byte_order order;
	bool has_uuid;
	uint8_t uuid[UUID_BYTES];
	const struct field_class *packet_header;
	GArray *env;				/* struct env_entry */
	const char *hostname, *procname, *vpid; /* from there, if they are set */
	GPtrArray *clocks;
	GPtrArray *streams;

	bool sizes_in_bytes;
	bool clock_restarts_in_packet;
	/* Whether two byte orders within a byte are a fault. */
	bool guards_byte_order;

	const struct program *header_program;
	uint64_t footprint, footprint_limit;
	GHashTable *streams_by_id, *clocks_by_name;
	/* Guards the arena once the schema is finished. */
	pthread_mutex_t lock;
	struct arena arena;
};

/* Where a front end, or the compiler, says what is wrong with one metadata file. */
struct reporter {
	struct problems *problems;
	const char *file;
};

#define report(reporter, kind, line, ...) \
	problems_add((reporter)->problems, kind, (reporter)->file, line, __VA_ARGS__)

struct schema *schema_new(const char *version, size_t text_bytes);
void schema_free(struct schema *schema);

typedef struct schema scoped_schema;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(scoped_schema, schema_free)

/* Each of these copies the strings that it is given, and returns NULL if the key is taken. */
struct clock_class *schema_add_clock(struct schema *schema, const char *name);
struct stream_class *schema_add_stream(struct schema *schema, uint64_t id, uint64_t line);
/* An id that is taken is reported when the schema is finished. */
struct event_class *schema_add_event(struct stream_class *stream, const char *name, uint64_t id,
				     uint64_t line);
void schema_add_env(struct schema *schema, const char *name, const char *value, bool is_number);

/* Indexes the classes and compiles the headers. False if the schema is of no use. */
bool schema_finish(struct schema *schema, const struct reporter *reporter);
/* Compiles every class, to report what use would only show later. */
void schema_check(struct schema *schema, const struct reporter *reporter);

const struct env_entry *schema_env(const struct schema *schema, const char *name);
struct clock_class *schema_clock(const struct schema *schema, const char *name);
struct stream_class *schema_stream(const struct schema *schema, uint64_t id);
bool schema_has_events(const struct schema *schema);
struct event_class *stream_class_search(const struct stream_class *stream, uint64_t id);

static inline struct event_class *stream_class_event(const struct stream_class *stream, uint64_t id)
{
	return LIKELY(id < stream->by_id_count) ? stream->by_id[id]
						: stream_class_search(stream, id);
}

static inline bool class_has_role(const struct field_class *class, enum role role)
{
	return class && (class->roles_within & BIT(role));
}

static inline const char *event_class_label(const struct event_class *class)
{
	return class->name ? class->name : "<unknown>";
}
