/*
 * Applies the rows of every tracer to the classes of a trace set. It reads no event, and binds
 * nothing until it is asked.
 *
 * Any thread may ask. What it returns is good until tracers_refresh(), during which no other thread
 * may use it. Its lock is held while the facts are bound, and only a schema's lock and that of the
 * strings are taken under it.
 */
#pragma once

#include "core/tracers/tracer.h"

/* The fields in which the events of one class speak of themselves. Any of them may be NULL. */
struct class_context {
	const struct node *fields[CONTEXT_FIELD_COUNT];
	/* What the environment of a trace of one process says: NO_VALUE and NO_STRING if nothing.
	 */
	int64_t environment_pid;
	uint32_t environment_comm;
	bool has_cpu_of_packet; /* so every class of its packet has the same */
	bool names_thread;	/* its events have an id or a name of their own thread or process */
};

struct tracers {
	const struct trace_set *trace_set;
	struct string_table *strings;
	uint64_t generation;
	size_t class_count;
	_Atomic(struct class_context *) *contexts; /* by class */

	pthread_mutex_t lock;
	atomic_bool has_bindings;
	GPtrArray **bindings; /* by class */
	uint64_t declared;
	GPtrArray *problems[FACT_KIND_COUNT];
};

struct tracers *tracers_new(const struct trace_set *trace_set, struct string_table *strings);
void tracers_free(struct tracers *tracers);
/* Call it once the trace set is loaded, and whenever it has changed. */
void tracers_refresh(struct tracers *tracers);

/* Returns the struct fact_binding of each fact that the events of a class mean, or NULL. */
const GPtrArray *tracers_bindings(struct tracers *tracers, const struct event_class *class);
/* Each of these returns a bit for each kind of fact that some class means. */
uint64_t tracers_class_facts(struct tracers *tracers, const struct event_class *class);
uint64_t tracers_declared_facts(struct tracers *tracers);
/* Appends a sentence and `separator` for each class that would mean one of the facts, but lacks a
 * field. */
void tracers_explain(struct tracers *tracers, uint64_t facts, char separator, struct buffer *out);

/* Returns the name of the host that wrote a trace, or NULL. */
const char *tracers_host_name(const struct schema *schema);
bool tracers_class_is_timeless(const struct event_class *class);
/* Returns whether a field is a context that counts something, such as instructions. */
bool tracers_node_is_counter(const struct node *node);

const struct class_context *tracers_bind_context(struct tracers *tracers,
						 struct event_class *class);

static ALWAYS_INLINE const struct class_context *tracers_context(struct tracers *tracers,
								 struct event_class *class)
{
	const struct class_context *context =
		atomic_load_explicit(&tracers->contexts[class->number], memory_order_acquire);

	return LIKELY(context) ? context : tracers_bind_context(tracers, class);
}

/* Returns NO_VALUE if the event lacks the field. perf writes -1 for an id that it does not know. */
static ALWAYS_INLINE int64_t context_number(const struct class_context *context,
					    enum context_field field,
					    const struct stream_cursor *cursor)
{
	int64_t number = context->fields[field]
				 ? field_number(cursor_member(cursor, context->fields[field]))
				 : -1;

	return number == -1 ? NO_VALUE : number;
}
