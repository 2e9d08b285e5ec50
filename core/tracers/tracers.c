#include "core/tracers/tracers.h"

#include "core/tracers/paired_classes.h"

/* The sentences about classes that lack a field stop after this many for each kind of fact. */
#define MAX_CLASS_PROBLEMS 20

/* A class that means one of these makes spans of that kind, and so is not paired by its name. */
#define SPAN_FACTS (~(THREAD_FACTS | FACT_BIT(FACT_TIMER_ENTRY) | FACT_BIT(FACT_TIMER_EXIT)))

extern const struct tracer linux_tracer, lttng_modules_tracer, lttng_ust_tracer, perf_tracer,
	ros2_tracer, zephyr_tracer;

/* Where two have a rule for the same thing, the earlier wins. */
static const struct tracer *const all_tracers[] = {
	&lttng_modules_tracer, &lttng_ust_tracer, &perf_tracer,
	&linux_tracer,	       &ros2_tracer,	  &zephyr_tracer,
};

struct tracers *tracers_new(const struct trace_set *trace_set, struct string_table *strings)
{
	struct tracers *tracers = g_new0(struct tracers, 1);

	tracers->trace_set = trace_set;
	tracers->strings = strings;
	pthread_mutex_init(&tracers->lock, NULL);
	return tracers;
}

static void forget(struct tracers *tracers)
{
	for (size_t i = 0; i < tracers->class_count; i++) {
		g_free(tracers->contexts[i]);
		g_clear_pointer(&tracers->bindings[i], g_ptr_array_unref);
	}
	for (size_t kind = 0; kind < FACT_KIND_COUNT; kind++)
		g_clear_pointer(&tracers->problems[kind], g_ptr_array_unref);
	g_free(tracers->contexts);
	g_free(tracers->bindings);
}

void tracers_free(struct tracers *tracers)
{
	forget(tracers);
	pthread_mutex_destroy(&tracers->lock);
	g_free(tracers);
}

void tracers_refresh(struct tracers *tracers)
{
	if (tracers->generation == tracers->trace_set->generation &&
	    tracers->class_count == tracers->trace_set->class_count)
		return;
	tracers->generation = tracers->trace_set->generation;
	forget(tracers);
	tracers->class_count = tracers->trace_set->class_count;
	tracers->contexts = g_malloc0_n(tracers->class_count, sizeof(*tracers->contexts));
	tracers->bindings = g_new0(GPtrArray *, tracers->class_count);
	tracers->has_bindings = false;
	tracers->declared = 0;
}

/* Returns the stem, which is empty if the pattern has no `*`, or NULL if the name does not fit. */
static const char *match_name(const char *pattern, const struct event_class *class)
{
	const char *name = class_short_name(class);
	size_t length = strcspn(pattern, "*");

	return !strncmp(name, pattern, length) && !name[length] == !pattern[length] ? name + length
										    : NULL;
}

static void report_missing(struct tracers *tracers, const struct event_class *class,
			   enum fact_kind kind, const char *paths)
{
	g_autofree char *problem = g_strdup_printf(
		"The events of `%s` are passed over, because they have no integer field `%.*s`.",
		event_class_label(class), (int)strcspn(paths, "|"), paths);

	if (!tracers->problems[kind])
		tracers->problems[kind] = g_ptr_array_new_with_free_func(g_free);
	if (tracers->problems[kind]->len < MAX_CLASS_PROBLEMS &&
	    !g_ptr_array_find_with_equal_func(tracers->problems[kind], problem, g_str_equal, NULL))
		g_ptr_array_add(tracers->problems[kind], g_steal_pointer(&problem));
}

/* Returns NULL if the rule does not apply. `*missing` is then the field that the class lacks, if
 * any. */
static struct fact_binding *bind_rule(struct tracers *tracers, const struct fact_rule *rule,
				      struct event_class *class, const char **missing)
{
	struct fact_binding *binding = fact_binding_new(rule->kind, class, tracers->strings);
	bool applies = true;

	binding->stem = match_name(rule->class_name, class);
	binding->finish = rule->finish;
	if (*binding->stem && rule->kind > FACT_CONTEXT)
		binding->initial.name =
			string_table_add(tracers->strings, NULL, bytes_of(binding->stem));
	for (size_t i = 0; applies && i < MAX_FACT_FIELDS && rule->fields[i].paths; i++) {
		applies = fact_binding_add_field(binding, class, &rule->fields[i]) ||
			  rule->fields[i].use != FIELD_NEEDED;
		*missing = applies || *missing ? *missing : rule->fields[i].paths;
	}
	if (applies && (!rule->bind || rule->bind(binding, class)))
		return binding;
	fact_binding_free(binding);
	return NULL;
}

/* A companion is a class of LTTng, so it says nothing about the classes of perf. */
static bool has_companion(const struct fact_rule *rule, const struct event_class *class)
{
	if (!rule->companion)
		return true;
	FOR_EACH (const struct event_class, other, class->stream_class->events)
		if (!g_strcmp0(other->name, rule->companion))
			return !class_is_from_perf(class);
	return false;
}

/* Returns a bit for each kind of fact for which a rule has the class's name. */
static uint64_t bind_class(struct tracers *tracers, struct event_class *class)
{
	GPtrArray **bindings = &tracers->bindings[class->number];
	const char *missing[FACT_KIND_COUNT] = {0};
	uint64_t named = 0, bound = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(all_tracers); i++) {
		for (const struct fact_rule *rule = all_tracers[i]->facts; rule->class_name;
		     rule++) {
			if (bound & FACT_BIT(rule->kind) || !match_name(rule->class_name, class) ||
			    !has_companion(rule, class))
				continue;

			struct fact_binding *binding =
				bind_rule(tracers, rule, class, &missing[rule->kind]);

			named |= FACT_BIT(rule->kind);
			if (!binding)
				continue;
			/* `sys_exit_group` begins a call, though it fits `sys_exit_*` too. */
			bound |= FACT_BIT(rule->kind) |
				 (rule->kind == FACT_CALL_ENTRY ? FACT_BIT(FACT_CALL_EXIT) : 0);
			*bindings = *bindings ? *bindings
					      : g_ptr_array_new_with_free_func(fact_binding_free);
			g_ptr_array_add(*bindings, binding);
		}
	}
	for (enum fact_kind kind = 0; kind < FACT_KIND_COUNT; kind++)
		if (missing[kind] && !bound)
			report_missing(tracers, class, kind, missing[kind]);
	return named;
}

static uint64_t facts_of(const GPtrArray *bindings)
{
	uint64_t facts = 0;

	for (size_t i = 0; bindings && i < bindings->len; i++)
		facts |= FACT_BIT(((const struct fact_binding *)bindings->pdata[i])->initial.kind);
	return facts;
}

static void bind_all(struct tracers *tracers)
{
	if (tracers->has_bindings)
		return;

	LOCK_SCOPE(&tracers->lock);

	if (tracers->has_bindings)
		return;

	g_autoptr(GPtrArray) classes = trace_set_event_classes(tracers->trace_set);
	g_autoptr(GPtrArray) unclaimed = g_ptr_array_new();

	FOR_EACH (struct event_class, class, classes)
		if (!(bind_class(tracers, class) & SPAN_FACTS))
			g_ptr_array_add(unclaimed, class);
	paired_classes_bind(unclaimed, tracers->strings, tracers->bindings);
	for (size_t i = 0; i < tracers->class_count; i++)
		tracers->declared |= facts_of(tracers->bindings[i]);
	tracers->has_bindings = true;
}

const GPtrArray *tracers_bindings(struct tracers *tracers, const struct event_class *class)
{
	bind_all(tracers);
	return tracers->bindings[class->number];
}

uint64_t tracers_class_facts(struct tracers *tracers, const struct event_class *class)
{
	return facts_of(tracers_bindings(tracers, class));
}

uint64_t tracers_declared_facts(struct tracers *tracers)
{
	bind_all(tracers);
	return tracers->declared;
}

void tracers_explain(struct tracers *tracers, uint64_t facts, char separator, struct buffer *out)
{
	bind_all(tracers);
	for (enum fact_kind kind = 0; kind < FACT_KIND_COUNT; kind++) {
		if (!(facts & FACT_BIT(kind)) || !tracers->problems[kind])
			continue;
		FOR_EACH (const char, problem, tracers->problems[kind]) {
			buffer_put_printable(out, problem);
			buffer_putc(out, separator);
		}
	}
}

const char *tracers_host_name(const struct schema *schema)
{
	const struct env_entry *entry = NULL;

	for (size_t i = 0; !schema->hostname && !entry && i < G_N_ELEMENTS(all_tracers); i++)
		entry = all_tracers[i]->host_variable
				? schema_env(schema, all_tracers[i]->host_variable)
				: NULL;
	return entry ? entry->value : schema->hostname;
}

bool tracers_class_is_timeless(const struct event_class *class)
{
	for (size_t i = 0; i < G_N_ELEMENTS(all_tracers); i++)
		if (all_tracers[i]->timeless_classes &&
		    g_strv_contains(all_tracers[i]->timeless_classes, event_class_label(class)))
			return true;
	return false;
}

/* LTTng names such contexts as in `perf_thread_instructions`. */
bool tracers_node_is_counter(const struct node *node)
{
	return (node->scope == SCOPE_COMMON_CONTEXT || node->scope == SCOPE_SPECIFIC_CONTEXT) &&
	       node_name(node) && g_str_has_prefix(node_name(node), "perf_");
}

static const struct node *find_context(const struct context_rule *rule, struct event_class *class)
{
	if (program_for_class(class)->error ||
	    (rule->class_name && !match_name(rule->class_name, class)))
		return NULL;

	g_autofree struct field_path *path = field_path_new(program_for_class(class), rule->path);

	if (!path || path->length != 1 || path->node->parent->class->kind != FIELD_STRUCT)
		return NULL;
	return (rule->field == CONTEXT_COMM ? node_is_text : node_is_small_integer)(path->node)
		       ? path->node
		       : NULL;
}

/* Two threads may bind a class at once. The first to finish wins. */
const struct class_context *tracers_bind_context(struct tracers *tracers, struct event_class *class)
{
	const struct schema *schema = class->stream_class->schema;
	struct class_context *context = g_new0(struct class_context, 1), *known = NULL;

	for (size_t i = 0; i < G_N_ELEMENTS(all_tracers); i++)
		for (const struct context_rule *rule = all_tracers[i]->contexts; rule && rule->path;
		     rule++)
			if (!context->fields[rule->field])
				context->fields[rule->field] = find_context(rule, class);
	if (!schema->vpid || !g_ascii_string_to_signed(schema->vpid, 10, 0, INT32_MAX,
						       &context->environment_pid, NULL))
		context->environment_pid = NO_VALUE;
	if (schema->procname)
		context->environment_comm =
			string_table_add(tracers->strings, NULL, bytes_of(schema->procname));
	context->has_cpu_of_packet = context->fields[CONTEXT_CPU] &&
				     context->fields[CONTEXT_CPU]->scope == SCOPE_PACKET_CONTEXT;
	context->names_thread = context->environment_pid != NO_VALUE || context->environment_comm;
	for (enum context_field field = CONTEXT_TID; field <= CONTEXT_COMM; field++)
		context->names_thread |= context->fields[field] != NULL;
	if (atomic_compare_exchange_strong(&tracers->contexts[class->number], &known, context))
		return context;
	g_free(context);
	return known;
}
