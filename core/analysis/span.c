#include "core/analysis/span.h"

#include "core/analysis/analysis_pass.h"

struct unfinished_count {
	struct record_source source;
	unfinished_count_visitor *visit;
	void *context;
};

/* A name is in the string table of the pass, so it outlives its record. */
static void gather_name(void *out, const struct record *record)
{
	buffer_append(out, &record->span->name, sizeof(record->span->name));
}

static void gather_names(void *context, struct chunk_task *task)
{
	const struct unfinished_count *count = context;

	record_source_read(&count->source, task->chunk, gather_name, &task->out, &task->error);
}

static bool count_names(void *context, struct chunk_task *task, G_GNUC_UNUSED GError **error)
{
	const struct unfinished_count *count = context;
	const struct bytes *names = (const void *)task->out.data;

	for (size_t i = 0; i < task->out.length / sizeof(*names); i++)
		count->visit(count->context, names[i], 1);
	return true;
}

bool span_count_unfinished(struct record_source *source, unfinished_count_visitor *visit,
			   void *context, GError **error)
{
	static const struct chunk_work work = {sizeof(struct chunk_task), gather_names,
					       count_names};
	const struct analysis_pass *pass = source->pass;

	if (source->filter) {
		struct unfinished_count count = {*source, visit, context};

		count.source.shows_unfinished = true;
		return record_source_run(&count.source, &(size_t){0}, &work, &count, error);
	}
	for (uint32_t name = 0; name < pass->name_totals->len; name++) {
		uint64_t count =
			g_array_index(pass->name_totals, struct name_total, name).unfinished;

		if (count)
			visit(context, analysis_pass_span_name(pass, name), count);
	}
	return true;
}

void span_describe_passed_over(const struct record_source *source, struct buffer *out)
{
	static const char *const reasons[PASSED_REASON_COUNT] = {
		[PASSED_NO_BEGIN] =
			"End events that were passed over because they had no begin event",
		[PASSED_NO_THREAD] = "Events that were passed over because their thread is unknown",
		[PASSED_NO_KEY] = "Events that were passed over because they lack a key",
		[PASSED_NO_TIME] = "Events that were passed over because they have no time",
		[PASSED_BACKWARDS] =
			"Spans that were passed over because they end before they begin",
		[PASSED_TOO_MANY_OPEN] =
			("Spans that were given up as unfinished because more than " G_STRINGIFY(
				MAX_OPEN_SPANS) " were open at once"),
	};
	const struct analysis_pass *pass = source->pass;

	FOR_EACH (const char, problem, pass->roles.problems) {
		buffer_put_printable(out, problem);
		buffer_putc(out, '\n');
	}
	for (size_t i = 0; i < PASSED_REASON_COUNT; i++)
		if (pass->passed_over[i])
			buffer_printf(out, "%s: %" PRIu64 " in the whole trace.\n", reasons[i],
				      pass->passed_over[i]);
	if (pass->passed_over[PASSED_NO_THREAD] && !pass->roles.has_switches)
		buffer_puts(out,
			    "To know the threads, record sched_switch or add the tid context.\n");
}
