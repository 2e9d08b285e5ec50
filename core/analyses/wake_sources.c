#include "core/analyses/wake_sources.h"

static void forget_after_loss(struct wake_sources *sources, const struct system *system,
			      const struct fact *fact)
{
	const struct stream_losses *losses =
		loss_map_stream(&system->losses, fact->place.packet->file->stream);

	if (interval_list_overlaps(
		    &losses->times,
		    (struct interval){sources->has_time ? sources->last_time : -MAX_SYSTEM_TIME,
				      fact->time}))
		*sources = (struct wake_sources){.may_miss_entry = true, .may_miss_sender = true};
	sources->last_time = fact->time;
	sources->has_time = true;
}

static struct wake_source *innermost(struct wake_sources *sources)
{
	return sources->depth ? &sources->interrupts[MIN(sources->depth, MAX_NESTED_INTERRUPTS) - 1]
			      : NULL;
}

static void note_sender(struct wake_sources *sources, const struct system *system, uint32_t thread)
{
	const struct wake_source *inside = innermost(sources);

	if (inside) {
		sources->sender = inside->waker;
		sources->may_miss_sender = inside->cause == CAUSE_NONE;
	} else if (thread_of_version(&system->threads, thread)->is_idle) {
		sources->sender = 0;
		sources->may_miss_sender = false;
	} else {
		sources->sender = sources->may_miss_entry ? 0 : thread;
		sources->may_miss_sender = sources->may_miss_entry;
	}
}

static struct wake_source take_sender(struct wake_sources *sources)
{
	struct wake_source source = {sources->may_miss_sender ? CAUSE_NONE
				     : sources->sender	      ? CAUSE_THREAD
							      : CAUSE_NETWORK,
				     sources->sender};

	sources->sender = 0;
	sources->may_miss_sender = false;
	return source;
}

static struct wake_source source_of_softirq(struct wake_sources *sources, int64_t vector)
{
	switch (vector) {
	case SOFTIRQ_TIMER:
	case SOFTIRQ_HRTIMER:
		return (struct wake_source){CAUSE_TIMER};
	case SOFTIRQ_BLOCK:
		return (struct wake_source){CAUSE_DISK};
	case SOFTIRQ_NET_RX:
		return take_sender(sources);
	case SOFTIRQ_NET_TX:
		return (struct wake_source){CAUSE_NETWORK};
	default:
		return (struct wake_source){CAUSE_IRQ};
	}
}

static void enter(struct wake_sources *sources, struct wake_source source)
{
	sources->depth++;
	*innermost(sources) = source;
}

static bool lacks_exits(const struct system *system, const struct fact *fact)
{
	uint64_t exit = fact->kind == FACT_IRQ_ENTRY	   ? FACT_BIT(FACT_IRQ_EXIT)
			: fact->kind == FACT_SOFTIRQ_ENTRY ? FACT_BIT(FACT_SOFTIRQ_EXIT)
			: fact->kind == FACT_TIMER_ENTRY   ? FACT_BIT(FACT_TIMER_EXIT)
							   : 0;

	return exit && !(exit & tracers_declared_facts(system->tracers));
}

void wake_sources_take(struct wake_sources *sources, const struct system *system,
		       const struct fact *fact)
{
	forget_after_loss(sources, system, fact);
	/* Nothing but the next switch then shows that the interrupt is over. */
	if (lacks_exits(system, fact)) {
		sources->may_miss_entry = true;
		return;
	}
	switch (fact->kind) {
	case FACT_IRQ_ENTRY:
		enter(sources, (struct wake_source){CAUSE_IRQ});
		break;
	case FACT_TIMER_ENTRY:
		enter(sources, (struct wake_source){CAUSE_TIMER});
		break;
	case FACT_SOFTIRQ_ENTRY:
		enter(sources, source_of_softirq(sources, fact->pair.match));
		break;
	case FACT_SOFTIRQ_RAISE:
		if (fact->pair.match == SOFTIRQ_NET_RX)
			note_sender(sources, system, fact->actor.thread);
		break;
	case FACT_BLOCK_COMPLETE:
		if (innermost(sources))
			*innermost(sources) = (struct wake_source){CAUSE_DISK};
		break;
	case FACT_SWITCH:
		sources->depth = 0;
		sources->may_miss_entry = false;
		break;
	default:
		sources->depth -= sources->depth > 0;
	}
}

struct wake_source wake_sources_find(struct wake_sources *sources, const struct system *system,
				     const struct fact *wake)
{
	forget_after_loss(sources, system, wake);
	if (innermost(sources))
		return *innermost(sources);
	if (sources->may_miss_entry)
		return (struct wake_source){CAUSE_NONE};
	if (wake->thread.is_by_interrupt == 1 ||
	    thread_of_version(&system->threads, wake->actor.thread)->is_idle)
		return (struct wake_source){CAUSE_IRQ};
	return (struct wake_source){wake->actor.thread ? CAUSE_THREAD : CAUSE_NONE,
				    wake->actor.thread};
}
