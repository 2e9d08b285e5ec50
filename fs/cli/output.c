#include "fs/cli/output.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "core/util/control_characters.h"
#include "fs/session/live_inputs.h"
#include "fs/session/progress.h"
#include "render/reports/summary.h"

static bool is_terminal(void)
{
	static int answer = -1;

	if (answer < 0)
		answer = isatty(STDOUT_FILENO);
	return answer;
}

static bool write_exactly(const void *data, size_t size, GError **error)
{
	return node_print_to_descriptor(&(int){STDOUT_FILENO}, data, size, error);
}

/* Returns the length of the color code that `text` starts with, or 0. */
static size_t color_code_length(const char *text, size_t size)
{
	size_t length = 2;

	if (size < length || text[0] != '\033' || text[1] != '[')
		return 0;
	while (length < size && (g_ascii_isdigit(text[length]) || text[length] == ';'))
		length++;
	return length < size && text[length] == 'm' ? length + 1 : 0;
}

static bool write_escaped(const char *text, size_t size, bool keeps_colors, GError **error)
{
	g_auto(scoped_buffer) escaped = {0};
	size_t done = 0;

	for (size_t at = 0; keeps_colors && at < size; at++) {
		size_t length = color_code_length(text + at, size - at);

		if (!length)
			continue;
		control_escape_file(&escaped, text + done, at - done);
		buffer_append(&escaped, text + at, length);
		done = at + length;
	}
	control_escape_file(&escaped, text + done, size - done);
	return write_exactly(escaped.data, escaped.length, error);
}

bool output_write(const void *data, size_t size, GError **error)
{
	return size && is_terminal() ? write_escaped(data, size, false, error)
				     : write_exactly(data, size, error);
}

static bool is_regular_file(int descriptor)
{
	struct stat state;

	return !fstat(descriptor, &state) && S_ISREG(state.st_mode);
}

/* A live session may never end, so its losses are reported as they come. */
static void report_live_losses(const struct session *session)
{
	static bool has_warned_of_relay;

	if (!has_warned_of_relay && live_inputs_may_lack_events(session->trace_set)) {
		message_fail("warning: the relay may not have sent the last events of a process "
			     "that has ended; its stored copy has them");
		has_warned_of_relay = true;
	}
	if (session->options->command == COMMAND_CAT)
		output_report_losses(session);
}

struct output {
	const struct session *session;
	struct progress *progress;
	bool keeps_progress;
};

static bool write_file_bytes(void *context, const void *data, size_t size, GError **error)
{
	struct output *output = context;
	const struct options *options = output->session->options;

	/* What goes to a pipe may come out on the terminal, so the progress line must be gone. */
	if (size && !output->keeps_progress)
		g_clear_pointer(&output->progress, progress_stop);
	if (output->session->is_live)
		report_live_losses(output->session);
	/* Colored text has the trace's own escape characters escaped already. */
	if (size && is_terminal() && options->command == COMMAND_CONVERT && options->style.color)
		return write_escaped(data, size, true, error);
	return output_write(data, size, error);
}

bool output_print_file(const struct tree_node *node, GError **error)
{
	const struct session *session = node->session;
	struct output output = {session, session->is_live ? NULL : progress_start(session->index),
				is_regular_file(STDOUT_FILENO)};
	g_autofree char *damage = NULL;

	/* Fewer, larger writes to a pipe mean fewer switches between its two ends. */
	fcntl(STDOUT_FILENO, F_SETPIPE_SZ, (int)MIB);

	bool is_printed = node_print(node, true, write_file_bytes, &output, &damage, error);

	g_clear_pointer(&output.progress, progress_stop);
	if (session->is_live)
		report_live_losses(session);
	return damage ? error_set(error, ERROR_IO, "not all could be read (see problems.txt): %s",
				  damage)
		      : is_printed;
}

void output_report_hint(const struct tree_node *node)
{
	g_autofree char *of_selection = selection_hint(node->selection);
	g_auto(scoped_buffer) hint = {0};

	if (of_selection)
		buffer_puts(&hint, of_selection);
	if (node->type->hint && !node->session->is_live)
		node->type->hint(node, &hint);

	g_auto(GStrv) lines = g_strsplit(g_strchomp((char *)buffer_string(&hint)), "\n", -1);

	for (char **line = lines; *line; line++)
		message_fail("hint: %s", *line);
}

void output_report_losses(const struct session *session)
{
	static size_t reported;
	const GArray *losses = session->trace_set->losses;

	if (losses->len == reported)
		return;
	reported = losses->len;

	struct loss total = summary_total_loss(losses);

	if (total.events)
		message_fail("warning: the tracer discarded %" PRIu64 " event%s; see problems.txt",
			     total.events, plural(total.events));
	if (total.packets)
		message_fail("warning: the trace lacks %" PRIu64 " packet%s; see problems.txt",
			     total.packets, plural(total.packets));
}

void output_report_damage(const struct session *session)
{
	uint64_t errors = session_count_errors(session, false);

	if (errors)
		message_fail("warning: not all of the trace can be read (%" PRIu64
			     " error%s); see problems.txt",
			     errors, plural(errors));
}

enum exit_status output_path_error(const char *path, const GError *error)
{
	g_auto(scoped_buffer) lines = {0};

	if (error->code != ERROR_INVALID || !strchr(error->message, '\n'))
		return message_fail("%s: %s", path, error->message);
	message_fail("%s:", path);
	control_escape_file(&lines, error->message, strlen(error->message));
	fprintf(stderr, "%s%s", buffer_string(&lines),
		g_str_has_suffix(error->message, "\n") ? "" : "\n");
	return STATUS_FAULT;
}
