/*
 * Follows which interrupts each CPU is serving, and so tells what is behind a wake-up. The CPU's
 * thread is only a bystander if the wake-up comes from inside an interrupt.
 *
 * A zeroed struct is that of a CPU that serves none.
 */
#pragma once

#include "core/analyses/thread_states.h"

#define MAX_NESTED_INTERRUPTS 8

#define INTERRUPT_FACTS \
	(FACT_BIT(FACT_IRQ_ENTRY) | FACT_BIT(FACT_IRQ_EXIT) | FACT_BIT(FACT_SOFTIRQ_ENTRY) | \
	 FACT_BIT(FACT_SOFTIRQ_EXIT) | FACT_BIT(FACT_SOFTIRQ_RAISE) | FACT_BIT(FACT_TIMER_ENTRY) | \
	 FACT_BIT(FACT_TIMER_EXIT) | FACT_BIT(FACT_BLOCK_COMPLETE))

struct wake_source {
	enum cause cause;
	uint32_t waker; /* a version, if the cause is CAUSE_THREAD */
};

struct wake_sources {
	struct wake_source interrupts[MAX_NESTED_INTERRUPTS]; /* outermost first */
	size_t depth;
	uint32_t sender; /* the thread that has raised NET_RX, as one does on the loopback */
	bool may_miss_sender;
	int64_t last_time; /* of a fact that it took */
	bool has_time;
	bool may_miss_entry; /* a loss may have taken the entry of an interrupt that is being served
			      */
};

/* Takes in a switch or one of INTERRUPT_FACTS on this CPU. */
void wake_sources_take(struct wake_sources *sources, const struct system *system,
		       const struct fact *fact);
struct wake_source wake_sources_find(struct wake_sources *sources, const struct system *system,
				     const struct fact *wake);
