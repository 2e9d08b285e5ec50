#include "core/tracers/background.h"

static const char *const tracer_programs[] = {"lttng",		 "lttng-sessiond",
					      "lttng-consumerd", "lttng-relayd",
					      "lttng-runas",	 "ltt-sessiond",
					      "ltt-kconsumerd",	 "perf",
					      "tracing_thread",	 NULL};

/* The busiest threads of lttng-sessiond, for a trace that does not tell their process. */
static const char *const tracer_threads[] = {"Client manageme", "Consumer manage",
					     "Application not", "UST application", NULL};

static const char *const idle_words[] = {"wait", "sleep", "idle", "poll", "blocking"};

/* liblttng-ust starts threads in each program, and names them after it. */
bool background_has_thread(const char *comm, const char *process)
{
	return (process && g_strv_contains(tracer_programs, process)) ||
	       (comm && g_strv_contains(tracer_programs, comm)) ||
	       (comm && !process && g_strv_contains(tracer_threads, comm)) ||
	       (comm && g_str_has_suffix(comm, "-ust") && g_strcmp0(comm, process));
}

/* Only the function's own name counts, and not its provider or the types of its parameters. */
bool background_has_name(struct bytes name)
{
	g_autofree char *text = g_ascii_strdown((const char *)name.data, (gssize)name.size);

	text[strcspn(text, "(<")] = '\0';

	const char *own = strrchr(text, ':') ? strrchr(text, ':') : text;

	for (size_t i = 0; i < G_N_ELEMENTS(idle_words); i++)
		if (strstr(own, idle_words[i]))
			return true;
	return false;
}

/* In a kernel's trace, only a name with a provider, or a probe of perf, is a program's. */
static bool is_of_program(const struct event_class *class, bool is_in_kernel)
{
	const char *name = event_class_label(class);

	if (class_is_from_perf(class))
		return g_str_has_prefix(name, "probe") || g_str_has_prefix(name, "sdt_");
	return (!is_in_kernel || strchr(name, ':')) && !strstr(name, "_statedump");
}

static void add_pairs(struct tracers *tracers, const struct schema *schema, GHashTable *names)
{
	const struct env_entry *domain = schema_env(schema, "domain");
	bool is_kernel = domain && g_str_equal(domain->value, "kernel");
	g_autoptr(GPtrArray) classes = g_ptr_array_new();

	FOR_EACH (const struct stream_class, stream, schema->streams)
		g_ptr_array_extend(classes, stream->events, NULL, NULL);
	FOR_EACH (const struct event_class, class, classes)
		is_kernel |= !!(tracers_class_facts(tracers, class) & FACT_BIT(FACT_SWITCH));
	FOR_EACH (const struct event_class, class, classes) {
		if (tracers_class_facts(tracers, class) != FACT_BIT(FACT_PAIR_BEGIN) ||
		    !is_of_program(class, is_kernel))
			continue;

		const struct fact_binding *binding = tracers_bindings(tracers, class)->pdata[0];

		g_hash_table_add(
			names,
			(void *)string_table_text(tracers->strings, binding->initial.name).data);
	}
}

GHashTable *background_find_other_pairs(struct tracers *tracers)
{
	g_autoptr(GPtrArray) traces = trace_set_distinct_traces(tracers->trace_set);
	GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);

	FOR_EACH (const struct trace, trace, traces)
		add_pairs(tracers, trace_schema(trace), names);
	return names;
}
