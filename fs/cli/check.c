/*
 * `ctffs check` reads a whole trace, and prints every problem and violation of the specification.
 */
#include "core/decode/compile_schema.h"
#include "fs/cli/commands.h"
#include "fs/cli/output.h"
#include "fs/session/progress.h"

static void read_everything(struct session *session)
{
	G_GNUC_UNUSED g_autoptr(scoped_progress) progress = progress_start(session->index);
	g_autoptr(GPtrArray) traces = trace_set_distinct_traces(session->trace_set);

	FOR_EACH (const struct trace, trace, traces)
		compile_all_classes(
			trace_schema(trace),
			&(struct reporter){session->trace_set->problems, trace->metadata_name});
	index_complete(session->index);
}

enum exit_status check_run(const struct options *options)
{
	g_autoptr(scoped_session) session = session_new(options);
	g_autoptr(GError) error = NULL;
	g_auto(scoped_buffer) lines = {0};

	if (!session_load(session, &error) &&
	    !problems_count_errors(session->trace_set->problems, NULL, true))
		return message_fail("%s", error->message);
	g_clear_error(&error);
	read_everything(session);
	session_put_problems(session, true, &lines);
	if (!output_write(lines.data, lines.length, &error))
		return message_fail("%s", error->message);

	uint64_t errors = session_count_errors(session, true);

	return errors ? message_fail("%s: %" PRIu64 " error%s", options->trace, errors,
				     plural(errors))
		      : STATUS_DONE;
}
