#include "core/symbols/lttng_ust.h"

#include <limits.h>

#define MAX_BUILD_ID_BYTES 64
#define STATE_DUMP_PREFIX "lttng_ust_statedump:"
#define DLOPEN_PREFIX "lttng_ust_dl:"

/*
 * The event `lttng_ust_dl:dlclose` is left out, because a library stays in memory until its last
 * handle is closed.
 */
static const struct load_class load_classes[] = {
	{STATE_DUMP_PREFIX "start", LOAD_EVENT_DUMP_START},
	{STATE_DUMP_PREFIX "bin_info", LOAD_EVENT_LOAD},
	{STATE_DUMP_PREFIX "build_id", LOAD_EVENT_BUILD_ID},
	{STATE_DUMP_PREFIX "debug_link", LOAD_EVENT_DEBUG_LINK},
	{"lttng_ust_lib:load", LOAD_EVENT_LOAD},
	{"lttng_ust_lib:build_id", LOAD_EVENT_BUILD_ID},
	{"lttng_ust_lib:debug_link", LOAD_EVENT_DEBUG_LINK},
	{"lttng_ust_lib:unload", LOAD_EVENT_UNLOAD},
	{DLOPEN_PREFIX "dlopen", LOAD_EVENT_LOAD},
	{DLOPEN_PREFIX "dlmopen", LOAD_EVENT_LOAD},
	{DLOPEN_PREFIX "build_id", LOAD_EVENT_BUILD_ID},
	{DLOPEN_PREFIX "debug_link", LOAD_EVENT_DEBUG_LINK},
};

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

/* Returns NULL if the scope has no such member. */
static const struct node *scope_member(const struct program *program, enum scope scope,
				       const char *name)
{
	const struct node *root = program->roots[scope];

	for (size_t i = 0; root && root->class->kind == FIELD_STRUCT && i < root->child_count; i++)
		if (!g_strcmp0(node_name(&root->children[i]), name))
			return &root->children[i];
	return NULL;
}

/* Returns the integer that has this name in either context, or NULL. */
static const struct node *context_integer(const struct program *program, const char *name)
{
	const struct node *node = scope_member(program, SCOPE_COMMON_CONTEXT, name);

	if (!node)
		node = scope_member(program, SCOPE_SPECIFIC_CONTEXT, name);
	return node_is_small_integer(node) ? node : NULL;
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
	fields->ip = context_integer(decoder->program, "ip");
	fields->vpid = context_integer(decoder->program, "vpid");
	fields->pid_namespace = context_integer(decoder->program, "pid_ns");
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

bool lttng_ust_class_has_ip(struct event_class *class)
{
	return context_integer(program_for_class(class), "ip");
}

bool lttng_ust_class_has_address(struct event_class *class)
{
	return g_str_has_prefix(event_class_label(class), "lttng_ust_") &&
	       (g_str_has_suffix(class->name, ":func_entry") || lttng_ust_class_has_ip(class));
}

static bool is_plain_integer(const struct node *node, bool is_signed)
{
	return node_is_small_integer(node) && !node->class->labels && node->is_signed == is_signed;
}

bool lttng_ust_gets_debug_info(const struct program *program)
{
	const struct node *ip = scope_member(program, SCOPE_COMMON_CONTEXT, "ip");
	const struct node *vpid = scope_member(program, SCOPE_COMMON_CONTEXT, "vpid");

	return is_plain_integer(ip, false) && is_plain_integer(vpid, true) &&
	       vpid->class->bits == 32 &&
	       !scope_member(program, SCOPE_COMMON_CONTEXT, "debug_info");
}

bool lttng_ust_is_tracepoint_wrapper(const char *function_name)
{
	return function_name && (g_str_has_prefix(function_name, "lttng_ust_tracepoint_cb_") ||
				 g_str_has_prefix(function_name, "__tracepoint_cb_"));
}

const struct load_class *lttng_ust_load_class(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(load_classes); i++)
		if (!g_strcmp0(name, load_classes[i].name))
			return &load_classes[i];
	return NULL;
}

/* The node of the result is NULL if the payload has no such member. */
static struct field payload_member(const struct decoder *decoder, const char *name)
{
	return field_root(scope_member(decoder->program, SCOPE_PAYLOAD, name), &decoder->event);
}

static bool read_integer(const struct decoder *decoder, const char *name, uint64_t *value)
{
	struct field field = payload_member(decoder, name);

	if (!node_is_small_integer(field.node))
		return false;
	*value = field_unsigned(field);
	return true;
}

static bool read_path(struct field field, struct buffer *text)
{
	if (!node_is_text(field.node))
		return false;

	g_auto(scoped_buffer) scratch = {0};
	struct bytes path = field_text(field, &scratch);

	if (!path.size || path.size >= PATH_MAX)
		return false;
	buffer_append(text, path.data, path.size);
	return true;
}

/* A build ID is an array of bytes in CTF 1.8, and may be a BLOB in CTF 2. */
static bool read_build_id(struct field field, struct buffer *text)
{
	bool is_blob = field.node && field.node->class->kind == FIELD_BLOB;
	bool is_array = field.node && field.node->class->kind == FIELD_ARRAY &&
			node_is_small_integer(field.node->children);
	uint64_t length = is_blob || is_array ? field_length(field) : 0;

	if (!length || length > MAX_BUILD_ID_BYTES)
		return false;
	for (size_t i = 0; i < length; i++) {
		uint8_t byte = is_blob ? field_bytes(field).data[i]
				       : (uint8_t)field_unsigned(field_element(field, i));

		buffer_put_hex(text, &byte, 1);
	}
	return true;
}

static bool read_payload(const struct decoder *decoder, struct load_event *event,
			 struct buffer *text)
{
	uint64_t is_pic = true;

	text->length = 0;
	if (event->kind != LOAD_EVENT_DUMP_START && !read_integer(decoder, "baddr", &event->base))
		return false;
	switch (event->kind) {
	case LOAD_EVENT_LOAD:
		/* Only the state dump has `is_pic`, since a library is always relocatable. */
		read_integer(decoder, "is_pic", &is_pic);
		event->is_pic = is_pic;
		/* The vDSO has no size and no file. */
		return read_integer(decoder, "memsz", &event->size) && event->size &&
		       read_path(payload_member(decoder, "path"), text);
	case LOAD_EVENT_BUILD_ID:
		return read_build_id(payload_member(decoder, "build_id"), text);
	case LOAD_EVENT_DEBUG_LINK:
		return read_integer(decoder, "crc", &event->size) &&
		       read_path(payload_member(decoder, "filename"), text);
	default:
		return true;
	}
}

bool lttng_ust_read_load_event(struct event_contexts *contexts, const struct stream_cursor *cursor,
			       const struct load_class *class, struct load_event *event,
			       struct buffer *text)
{
	event->time = cursor_time(cursor);
	event->process = event_context_process(contexts, cursor);
	event->kind = class->kind;
	event->has_bias = g_str_has_prefix(class->name, DLOPEN_PREFIX);
	event->is_from_state_dump = g_str_has_prefix(class->name, STATE_DUMP_PREFIX);
	event_context_ip(contexts, cursor, &event->ip);
	return read_payload(&cursor->decoder, event, text);
}
