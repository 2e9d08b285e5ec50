/*
 * The kinds of span that need nothing but a stack for each thread or CPU.
 */
#include "core/analyses/analysis.h"

static void take(struct analysis *analysis, const struct fact *fact)
{
	struct span_writer *writer = analysis->outputs[0];
	struct stack_key stack = writer->kind->track == TRACK_CPU
					 ? stack_of_cpu(fact)
					 : stack_of_thread(analysis->system, fact);

	if (!span_writer_accepts(writer, fact))
		return;
	if (FACT_BIT(fact->kind) & writer->kind->begin_facts)
		span_push(writer, fact, fact->name ? fact->name : fact->class_name, stack,
			  fact->pair.match);
	else
		span_pop(writer, fact, stack, fact->pair.match);
}

#define FROM_TO(begin, end) \
	.begin_facts = FACT_BIT(begin), .end_facts = FACT_BIT(end), \
	.analysis = &(const struct analysis_type) \
	{ \
		1, FACT_BIT(begin) | FACT_BIT(end), sizeof(struct analysis), take \
	}

const struct span_kind irq_kind = {
	.name = "irq",
	.description = "A span is one run of an interrupt handler.",
	.events_to_record = "Record irq_handler_entry and irq_handler_exit in the kernel.",
	.track = TRACK_CPU,
	.nesting = NESTING_STRICT,
	FROM_TO(FACT_IRQ_ENTRY, FACT_IRQ_EXIT),
};

const struct span_kind softirq_kind = {
	.name = "softirq",
	.description = "A span is one run of a soft interrupt.",
	.events_to_record = "Record irq_softirq_entry and irq_softirq_exit in the kernel.",
	.track = TRACK_CPU,
	.nesting = NESTING_STRICT,
	FROM_TO(FACT_SOFTIRQ_ENTRY, FACT_SOFTIRQ_EXIT),
};

const struct span_kind function_kind = {
	.name = "function",
	.description = "A span is one call of a function of the traced program.",
	.events_to_record = "Build the program with -finstrument-functions, preload "
			    "liblttng-ust-cyg-profile.so, and "
			    "record lttng_ust_cyg_profile:* with the vpid and vtid contexts. In "
			    "Zephyr, build with CONFIG_INSTRUMENTATION.",
	.track = TRACK_THREAD,
	.nesting = NESTING_STRICT,
	.uses_symbols = true,
	FROM_TO(FACT_FUNCTION_ENTRY, FACT_FUNCTION_EXIT),
};

const struct span_kind paired_kind = {
	.name = "paired",
	.description = "A span lies between two events of one thread, such as X_begin and X_end.",
	.events_to_record = "Record two classes whose names differ only in a last word: entry and "
			    "exit, enter and exit or leave, begin and end, or start and end or "
			    "stop. The word may be in CamelCase, as in GCStart_V2.",
	.track = TRACK_THREAD,
	.nesting = NESTING_OVERLAPPING,
	FROM_TO(FACT_PAIR_BEGIN, FACT_PAIR_END),
};
