#include "render/reports/why_text.h"

#include "core/analyses/span_table.h"
#include "core/util/control_characters.h"
#include "core/util/number_format.h"
#include "render/reports/path_causes.h"
#include "render/reports/prose.h"

static void put_opening(struct buffer *out, const struct path_causes *causes, const char *noun)
{
	prose_put_count(out, causes->summary.count, noun);
	if (causes->contrasts) {
		buffer_puts(out, ". A typical one takes ");
		prose_put_duration(out, causes->means[SPEED_TYPICAL]);
		buffer_puts(out, ", and a slow one ");
		prose_put_duration(out, causes->means[SPEED_SLOW]);
	} else {
		buffer_puts(out, ", of ");
		prose_put_duration(out, causes->sum);
		buffer_puts(out, causes->summary.count > 1 ? " in all" : "");
	}
	buffer_puts(out, ".");
}

static void put_cause(struct buffer *out, const struct path_causes *causes,
		      const struct path_cause *cause)
{
	g_auto(scoped_buffer) first = {0}, second = {0}, share = {0};

	prose_put_duration(&first, causes->contrasts ? cause->means[SPEED_SLOW] : cause->sum);
	prose_put_share(&share, (double)cause->sum, (double)causes->sum);
	buffer_printf(out, "%7s", buffer_string(&first));
	if (causes->contrasts) {
		prose_put_duration(&second, cause->means[SPEED_TYPICAL]);
		buffer_printf(out, "%9s", buffer_string(&second));
	}
	buffer_printf(out, "%8s  ", buffer_string(&share));
	prose_put_wrapped(out, cause->sentence, CAUSE_INDENT + 2 - (causes->contrasts ? 0 : 9));
}

/* Returns whether any of the causes is unknown. */
static bool put_causes(struct buffer *out, const struct path_causes *causes)
{
	struct path_cause rest = {(char *)"everything else",
				  causes->sum,
				  {causes->means[SPEED_TYPICAL], causes->means[SPEED_SLOW]}};
	bool has_unknown = false;

	buffer_puts(out, causes->contrasts ? " The slow ones lose their time here:\n\n"
					     "   slow  typical  of all\n"
					   : " The time goes here:\n\n   time  of all\n");
	for (size_t i = 0; i < causes->all->len; i++) {
		const struct path_cause *cause = &g_array_index(causes->all, struct path_cause, i);

		put_cause(out, causes, cause);
		has_unknown |= cause->is_unknown;
		rest.sum -= cause->sum;
		for (enum span_speed speed = 0; speed < SPEED_COUNT; speed++)
			rest.means[speed] -= cause->means[speed];
	}
	if (rest.sum)
		put_cause(out, causes, &rest);
	buffer_puts(out, "\nWhile a thread waits for another, the time counts for what that other "
			 "one does.\n");
	if (causes->omits_waiters)
		buffer_puts(
			out,
			"The chains of such waits are many, so a line tells only how they end.\n");
	if (causes->contrasts)
		buffer_puts(out, "Slow is the mean of the slowest tenth, and typical that of the "
				 "faster half.\n");
	return has_unknown;
}

static void put_advice(struct buffer *out, const struct analyses *analyses, bool has_unknown)
{
	struct tracers *tracers = analyses->system->tracers;
	g_auto(scoped_buffer) wakers = {0};

	if (has_unknown && !(tracers_declared_facts(tracers) & WAKE_FACTS))
		buffer_printf(out,
			      "This trace has no wake-ups, so what ends a wait is unknown. With "
			      "LTTng, record them:\n%s",
			      prose_kernel_commands);
	else if (has_unknown)
		buffer_puts(
			out,
			"Unknown is what the trace does not show: events were lost, or the kernel "
			"was not being traced, or\nthe wait outlasts the trace. Record 'sched_*' "
			"on "
			"every CPU, with buffers that are large enough:\n"
			"  lttng enable-channel -k --subbuf-size=8M --num-subbuf=8 big\n");
	span_table_hint_wakers(analyses, &wakers);
	if (wakers.length)
		prose_put_wrapped(out, buffer_string(&wakers), 0);
}

static void put_example(struct buffer *out, const struct path_summary *summary,
			const struct span_table *spans, const char *path)
{
	const struct path_subject *slowest = &summary->slowest;
	int64_t tid = version_at(&summary->system->threads, slowest->thread)->tid;
	bool picks_one = spans && summary->count > 1;

	if (picks_one) {
		buffer_puts(out, "\nThe slowest takes ");
		prose_put_duration(out, slowest->end - slowest->begin);
	}
	buffer_puts(out, picks_one ? ". Its picture:\n  " : "\nThe picture:\n  ");
	control_escape_all(out, path, strlen(path));
	if (picks_one) {
		buffer_puts(out, "/where/@time=");
		buffer_put_integer(out, summary->system->origin + slowest->begin);
		if (spans->kind->has_subject && tid != NO_VALUE)
			buffer_printf(out, ",@tid=%" PRId64, tid);
	}
	buffer_puts(out, "/why/timeline.svg\nEvery chain of waits is in why.tsv, and drawn in "
			 "why/flame.svg.\n");
}

bool why_text_put(struct buffer *out, struct analyses *analyses, struct selection *selection,
		  const char *path, GError **error)
{
	g_auto(scoped_path_causes) causes = {0};

	if (!path_causes_compute(&causes, analyses, selection, error))
		return false;
	if (!causes.sum) {
		buffer_printf(out, "This selection has no %s that took any time.\n",
			      selection->table->noun);
		return true;
	}
	put_opening(out, &causes, selection->table->noun);
	if (!span_kind_is_declared(&state_kind, analyses->system->tracers)) {
		buffer_printf(
			out,
			"\n\nWhere the time goes is unknown. Only a trace of the kernel shows "
			"when a thread ran and what it\nwaited for. Add these to the session "
			"before `lttng start`, and mount the session's whole directory:\n\n%s",
			prose_kernel_commands);
		return true;
	}
	put_advice(out, analyses, put_causes(out, &causes));
	put_example(out, &causes.summary, span_table_of(selection->table), path);
	return true;
}
