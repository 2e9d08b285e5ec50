#include "core/symbols/event_context.h"

/* Each node is NULL if the class lacks that field. */
struct context_fields {
	const struct node *ip, *vpid, *pid_namespace;
	bool is_lttng_ust;
};

typedef _Atomic(struct context_fields *) fields_slot;

struct event_contexts {
	const struct trace_set *trace_set;
	GArray *fields_by_class; /* Each fields_slot is filled on first use. */
};

static void clear_slot(void *slot)
{
	g_free(*(fields_slot *)slot);
}

struct event_contexts *event_contexts_new(const struct trace_set *trace_set)
{
	struct event_contexts *contexts = g_new(struct event_contexts, 1);

	contexts->trace_set = trace_set;
	contexts->fields_by_class = g_array_new(false, true, sizeof(fields_slot));
	g_array_set_clear_func(contexts->fields_by_class, clear_slot);
	return contexts;
}

void event_contexts_free(struct event_contexts *contexts)
{
	g_array_unref(contexts->fields_by_class);
	g_free(contexts);
}

void event_contexts_refresh(struct event_contexts *contexts)
{
	g_array_set_size(contexts->fields_by_class, contexts->trace_set->class_count);
}

const struct node *event_context_member(const struct program *program, enum scope scope,
					const char *name)
{
	const struct node *root = program->roots[scope];

	for (size_t i = 0; root && root->class->kind == FIELD_STRUCT && i < root->child_count; i++)
		if (!g_strcmp0(node_name(&root->children[i]), name))
			return &root->children[i];
	return NULL;
}

const struct node *event_context_integer(const struct program *program, const char *name)
{
	const struct node *node = event_context_member(program, SCOPE_COMMON_CONTEXT, name);

	if (!node)
		node = event_context_member(program, SCOPE_SPECIFIC_CONTEXT, name);
	return node && node->class->kind == FIELD_INTEGER && node->class->bits <= 64 ? node : NULL;
}

static const struct context_fields *fields_of(struct event_contexts *contexts,
					      const struct decoder *decoder)
{
	fields_slot *slot =
		&g_array_index(contexts->fields_by_class, fields_slot, decoder->class->number);
	struct context_fields *known = atomic_load_explicit(slot, memory_order_acquire);

	if (LIKELY(known))
		return known;

	struct context_fields *fields = g_new(struct context_fields, 1);
	const struct env_entry *tracer = schema_env(decoder->program->schema, "tracer_name");

	fields->is_lttng_ust = tracer && !strcmp(tracer->value, "lttng-ust");
	fields->ip = event_context_integer(decoder->program, "ip");
	fields->vpid = event_context_integer(decoder->program, "vpid");
	fields->pid_namespace = event_context_integer(decoder->program, "pid_ns");
	if (atomic_compare_exchange_strong(slot, &known, fields))
		return fields;
	g_free(fields);
	return known;
}

static uint64_t read_context(const struct node *node, const struct decoder *decoder)
{
	return field_unsigned(field_root(node, &decoder->event));
}

struct process_id event_context_process(struct event_contexts *contexts,
					const struct stream_cursor *cursor)
{
	const struct decoder *decoder = &cursor->decoder;
	const struct context_fields *fields = fields_of(contexts, decoder);
	struct process_id process = {cursor->packet->file->trace->group, 0};

	/* With buffers for each process, the environment has the PID and the trace has no other. */
	if (decoder->program->schema->vpid)
		return process;
	process.pid = fields->vpid ? read_context(fields->vpid, decoder) : UNKNOWN_PROCESS;
	if (fields->pid_namespace)
		process.pid |= read_context(fields->pid_namespace, decoder) << 32;
	return process;
}

bool event_context_ip(struct event_contexts *contexts, const struct stream_cursor *cursor,
		      uint64_t *ip)
{
	const struct node *node = fields_of(contexts, &cursor->decoder)->ip;

	if (node)
		*ip = read_context(node, &cursor->decoder);
	return node;
}

bool event_context_is_lttng_ust(struct event_contexts *contexts, const struct stream_cursor *cursor)
{
	return fields_of(contexts, &cursor->decoder)->is_lttng_ust;
}
