#include "core/analyses/span_kinds.h"

/* A kind's place here is a part of the ids in perfetto.json, so a new one goes at the end. */
const struct span_kind *const span_kinds[] = {
	&syscall_kind, &irq_kind,      &softirq_kind,  &running_kind, &wakeup_kind,
	&block_kind,   &function_kind, &callback_kind, &paired_kind,  &between_kind,
	&state_kind,   &io_kind,       &heap_kind,     &message_kind, NULL,
};

const struct span_kind *span_kind_find(const char *name)
{
	const struct span_kind *const *kind = span_kinds;

	while (*kind && !g_str_equal(name, (*kind)->name))
		kind++;
	return *kind;
}

bool span_kind_is_declared(const struct span_kind *kind, struct tracers *tracers)
{
	uint64_t declared = tracers_declared_facts(tracers);

	return declared & kind->begin_facts && declared & kind->end_facts;
}

void span_kind_explain_absence(const struct span_kind *kind, struct tracers *tracers,
			       struct buffer *out)
{
	tracers_explain(tracers, kind->begin_facts | kind->end_facts, ' ', out);
	buffer_puts(out, kind->events_to_record);
}
