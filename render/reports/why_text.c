#include "render/reports/why_text.h"

#include "core/analyses/path_subjects.h"
#include "core/analyses/span_table.h"
#include "core/util/control_characters.h"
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

/* Its time is all in spans that are neither slow nor typical. */
static bool lies_between(const struct path_causes *causes, const struct path_cause *cause)
{
	return causes->contrasts && !cause->means[SPEED_SLOW] && !cause->means[SPEED_TYPICAL];
}

static void put_cause(struct buffer *out, const struct path_causes *causes,
		      const struct path_cause *cause)
{
	g_auto(scoped_buffer) first = {0}, second = {0}, share = {0};

	if (!lies_between(causes, cause)) {
		prose_put_duration(&first,
				   causes->contrasts ? cause->means[SPEED_SLOW] : cause->sum);
		prose_put_duration(&second, cause->means[SPEED_TYPICAL]);
	}
	prose_put_share(&share, (double)cause->sum, (double)causes->sum);
	buffer_printf(out, "%7s", buffer_string(&first));
	if (causes->contrasts)
		buffer_printf(out, "%9s", buffer_string(&second));
	buffer_printf(out, "%8s  ", buffer_string(&share));
	prose_put_wrapped(out, cause->sentence, CAUSE_INDENT + 2 - (causes->contrasts ? 0 : 9));
}

/* Returns whether any of the causes is unknown. */
static bool put_causes(struct buffer *out, const struct path_causes *causes)
{
	struct path_cause rest = {(char *)"everything else",
				  causes->sum,
				  {causes->means[SPEED_TYPICAL], causes->means[SPEED_SLOW]}};
	g_auto(scoped_buffer) between = {0};
	bool has_unknown = false;

	buffer_puts(out, causes->contrasts ? " The slow ones lose their time here:\n\n"
					     "   slow  typical  of all\n"
					   : " The time goes here:\n\n   time  of all\n");
	for (size_t i = 0; i < causes->all->len; i++) {
		const struct path_cause *cause = &g_array_index(causes->all, struct path_cause, i);

		put_cause(lies_between(causes, cause) ? &between : out, causes, cause);
		has_unknown |= cause->is_unknown;
		rest.sum -= cause->sum;
		for (enum span_speed speed = 0; speed < SPEED_COUNT; speed++)
			rest.means[speed] -= cause->means[speed];
	}
	if (rest.sum)
		put_cause(lies_between(causes, &rest) ? &between : out, causes, &rest);
	if (between.length)
		buffer_printf(out, "\nThose between typical and slow also lose time here:\n%s",
			      buffer_string(&between));
	return has_unknown;
}

static void put_notes(struct buffer *out, const struct path_causes *causes)
{
	buffer_puts(out, "\nWhile a thread waits for another, the time counts for what that other "
			 "one does.\n");
	if (causes->omits_waiters)
		buffer_puts(out, "The chains of such waits are many, so a line tells only how they "
				 "end. Narrow with where/ for more.\n");
	if (causes->contrasts)
		buffer_puts(out, "Slow is the mean of the slowest tenth, and typical that of the "
				 "faster half.\n");
	if (causes->has_earlier_names)
		buffer_puts(out, "A thread goes by its name at the time, which until an exec is "
				 "that of its parent.\n");
}

static void explain_unknown(struct buffer *out, const struct path_causes *causes)
{
	const struct system *system = causes->summary.system;
	bool has_gaps = system->losses.has_losses;

	FOR_EACH (const struct host, host, system->hosts.all)
		has_gaps |= host->disagreements.intervals.length > 0;
	if (causes->lacks_kernel && !has_gaps)
		buffer_printf(out,
			      "The kernel's trace does not show every one of these threads. "
			      "With LTTng, record on each host:\n%s",
			      prose_kernel_commands);
	else if (!(tracers_declared_facts(system->tracers) & WAKE_FACTS))
		buffer_printf(out,
			      "This trace has no wake-ups, so what ends a wait is unknown. With "
			      "LTTng, record them:\n%s",
			      prose_kernel_commands);
	else if (has_gaps && !system->losses.has_losses)
		buffer_puts(out, "Where switches are missing, the time is unknown. Record them "
				 "with no filter.\n");
	else if (has_gaps)
		buffer_puts(out, "What lost or overwritten events would have shown is unknown. "
				 "Record with larger buffers:\n"
				 "  lttng enable-channel -k --subbuf-size=8M --num-subbuf=8 big\n");
	else
		buffer_puts(out, "What a thread did before the kernel's trace first shows it is "
				 "unknown, and so is a wait that\noutlasts that trace.\n");
}

static void put_example(struct buffer *out, const struct path_causes *causes,
			const struct selection *selection, const char *path)
{
	g_auto(scoped_buffer) step = {0};

	path_causes_put_slowest(&step, causes, selection);
	if (step.length) {
		buffer_puts(out, "\nThe slowest takes ");
		prose_put_duration(out,
				   causes->summary.slowest.end - causes->summary.slowest.begin);
	}
	buffer_puts(out, step.length ? ". Its picture:\n  " : "\nThe picture:\n  ");
	control_escape_all(out, path, strlen(path));
	buffer_printf(out,
		      "%s/why/timeline.svg\nEvery chain of waits is in why.tsv, and drawn in "
		      "why/flame.svg.\n",
		      buffer_string(&step));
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
	if (path_interrupt_cause(selection->table) != CAUSE_NONE) {
		buffer_puts(
			out,
			"\n\nThese end in an interrupt, so their thread is only the one that was "
			"interrupted, and its time says\nnothing of them. To see which threads "
			"waited for a disk or an interrupt, read\n"
			"  spans/state/where/name=sleeping/stats/@duration/by/@cause,@comm.txt\n");
		return true;
	}
	if (!span_kind_is_declared(&state_kind, analyses->system->tracers)) {
		buffer_printf(
			out,
			"\n\nWhere the time goes is unknown. Only a trace of the kernel shows "
			"when a thread ran and what it\nwaited for. Add these to the session "
			"before `lttng start`, and mount the session's whole directory:\n\n%s",
			prose_kernel_commands);
		return true;
	}

	bool has_unknown = put_causes(out, &causes);
	g_auto(scoped_buffer) wakers = {0};

	put_notes(out, &causes);
	if (has_unknown)
		explain_unknown(out, &causes);
	span_table_hint_wakers(analyses, &wakers);
	if (wakers.length)
		prose_put_wrapped(out, buffer_string(&wakers), 0);
	put_example(out, &causes, selection, path);
	return true;
}
