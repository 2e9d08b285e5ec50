#include "fs/cli/convert.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "core/io/live_url.h"
#include "core/util/control_characters.h"
#include "fs/cli/command_table.h"
#include "fs/cli/convert_options.h"
#include "fs/cli/convert_warnings.h"
#include "fs/cli/copy.h"
#include "fs/cli/options.h"
#include "fs/cli/output.h"

#define COLOR_RESET "\033[0m"

static bool variable_is(const char *name, const char *value)
{
	return g_getenv(name) && !g_ascii_strcasecmp(g_getenv(name), value);
}

/* babeltrace2 2.0 uses colors only where this holds, even with --color=always. */
static bool terminal_has_colors(void)
{
	static const char *const kinds[] = {"xterm",  "rxvt", "konsole", "gnome",
					    "screen", "tmux", "putty"};

	if (variable_is("BABELTRACE_TERM_COLOR", "always"))
		return true;
	if (variable_is("BABELTRACE_TERM_COLOR", "never") || !g_getenv("TERM") ||
	    !isatty(STDOUT_FILENO) || !isatty(STDERR_FILENO))
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		if (g_str_has_prefix(g_getenv("TERM"), kinds[i]))
			return true;
	return false;
}

static enum text_color choose_color(const struct convert_options *convert)
{
	const char *bold = g_getenv("BABELTRACE_TERM_COLOR_BRIGHT_MEANS_BOLD");

	if (!terminal_has_colors() || convert->color == COLOR_NEVER ||
	    (convert->color == COLOR_AUTO && convert->output_path))
		return TEXT_COLOR_NONE;
	return (bold ? !strcmp(bold, "0") : variable_is("TERM", "xterm-kitty")) ? TEXT_COLOR_BRIGHT
										: TEXT_COLOR_BOLD;
}

/* Returns the time of the first packet or, if no packet states one, of the first event. */
static nanos trace_start(struct session *session)
{
	nanos time;

	FOR_EACH (const struct packet, packet, session->trace_set->packets)
		if (packet_begin_time(packet, &time))
			return time;
	return index_first_time(session->index);
}

/* Finds the time that --begin and --end leave, which includes both of its ends. */
static bool find_wanted_time(const struct convert_options *convert, struct session *session,
			     struct time_range *wanted, GError **error)
{
	*wanted = (struct time_range){NANOS_MIN, NANOS_MAX};
	if (convert->begin.kind == BOUND_ABSENT && convert->end.kind == BOUND_ABSENT)
		return true;
	FOR_EACH (const struct stream_file, file, session->trace_set->files)
		if (file->first && !packet_class(file->first)->clock)
			return error_invalid(error,
					     "%s: the stream has no clock, so --begin and --end "
					     "cannot select from it",
					     file->name);

	nanos start = trace_start(session);

	if (convert->begin.kind != BOUND_ABSENT)
		wanted->first = convert_bound_time(&convert->begin, start, convert->is_utc);
	if (convert->end.kind != BOUND_ABSENT)
		wanted->last = convert_bound_time(&convert->end, start, convert->is_utc);
	return !time_range_is_empty(*wanted) ||
	       error_invalid(error, "the time of --begin is later than that of --end");
}

/* Appends the path in the tree of one entry of the selection that holds the wanted time. */
static void put_path(struct buffer *path, struct time_range wanted, const char *entry)
{
	buffer_puts(path, "events/");
	if (wanted.first != NANOS_MIN || wanted.last != NANOS_MAX) {
		buffer_puts(path, "by-time/");
		if (wanted.first != NANOS_MIN)
			buffer_put_seconds(path, wanted.first);
		buffer_puts(path, "..");
		if (wanted.last != NANOS_MAX)
			buffer_put_seconds(path, wanted.last + 1);
		buffer_putc(path, '/');
	}
	buffer_puts(path, entry);
}

/* Makes the file of --output the standard output. As in babeltrace2, it is overwritten. */
static bool redirect_output(const char *path, const struct trace_set *inputs, GError **error)
{
	if (!path)
		return true;

	g_autofree char *real = realpath(path, NULL);

	if (real && inputs && trace_set_contains_path(inputs, real))
		return error_invalid(error, "%s: ctffs does not overwrite a file of its input",
				     path);

	int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666);

	if (descriptor < 0)
		return error_set(error, ERROR_OUTPUT, "%s: %s", path, g_strerror(errno));
	dup2(descriptor, STDOUT_FILENO);
	close(descriptor);
	return true;
}

static bool print_path(struct session *session, const char *path, GError **error)
{
	g_autoptr(scoped_tree_node) node = tree_resolve(session->tree, path, error);

	return node && output_print_file(node, error);
}

/* Like babeltrace2, this prints the metadata even if it does not parse. */
static bool print_metadata(const struct convert_options *convert, struct session *session,
			   GError **error)
{
	const GPtrArray *traces = session->trace_set->traces;
	const struct trace *trace = traces->len ? traces->pdata[0] : NULL;

	if (!trace || !trace->metadata || (*trace->name && traces->len > 1))
		return error_invalid(error, "%s: expected the directory of one trace",
				     convert->common->trace);

	size_t size;
	const char *text = g_bytes_get_data(trace->metadata->text, &size);

	return redirect_output(convert->output_path, session->trace_set, error) &&

	       output_write(text, size, error) && output_write("\n", 1, error);
}

static bool read_events(struct session *session, GError **error)
{
	g_autofree char *damage = NULL;

	if (!index_complete(session->index))
		return error_cancelled(error);
	damage = problems_first_error(session->trace_set->problems, NULL);
	if (!damage)
		damage = problems_first_error(session->index->problems, NULL);
	return !damage || error_set(error, ERROR_IO, "not all could be read: %s", damage);
}

/* As in babeltrace2, a directory that exists already gets a new directory inside it. */
static bool write_trace(const struct convert_options *convert, struct session *session,
			const char *path, GError **error)
{
	const char *output = convert->output_path;
	g_autofree char *destination = g_strdup(output);

	for (unsigned number = 1; g_file_test(destination, G_FILE_TEST_IS_DIR); number++) {
		g_free(destination);
		destination = g_strdup_printf("%s/trace-%u", output, number);
	}
	if (!copy_path(session, path, destination, error))
		return false;
	printf("Created CTF trace `%s`.\n", destination);
	fflush(stdout);
	return true;
}

static bool convert_events(const struct convert_options *convert, struct session *session,
			   GError **error)
{
	enum clock_style clock = convert->common->style.clock;
	g_auto(scoped_buffer) path = {0};
	struct time_range wanted;

	if (!find_wanted_time(convert, session, &wanted, error))
		return false;
	if (convert->output == OUTPUT_DUMMY)
		return read_events(session, error);
	put_path(&path, wanted, convert->output == OUTPUT_CTF ? "ctf" : "all.txt");
	if (convert->output == OUTPUT_CTF)
		return write_trace(convert, session, buffer_string(&path), error);

	bool is_printed = redirect_output(convert->output_path, session->trace_set, error) &&
			  print_path(session, buffer_string(&path), error);

	if (clock == CLOCK_CYCLES)
		clock = convert->is_utc ? CLOCK_UTC : CLOCK_LOCAL;
	convert_warn_of_losses(session->trace_set, clock, wanted);
	return is_printed;
}

static enum exit_status run_convert(const struct convert_options *convert)
{
	convert->common->style.color = choose_color(convert);

	g_autoptr(scoped_session) session = session_new(convert->common);
	G_GNUC_UNUSED g_autoptr(scoped_tree) tree = tree_new(session);
	g_autoptr(GError) error = NULL;
	bool is_loaded = session_load(session, &error);

	if (convert->output == OUTPUT_METADATA && session->trace_set->traces->len) {
		g_clear_error(&error);
		print_metadata(convert, session, &error);
	} else if (is_loaded) {
		convert_events(convert, session, &error);
	}
	if (!convert->output_path && terminal_has_colors())
		output_write(COLOR_RESET, strlen(COLOR_RESET), NULL);
	return error ? message_fail("%s", error->message) : STATUS_DONE;
}

static enum exit_status list_sessions(const struct convert_options *convert)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GArray) listings = live_url_list_sessions(convert->common->trace, &error);
	g_auto(scoped_buffer) lines = {0};

	for (size_t i = 0; listings && i < listings->len; i++) {
		const struct live_listing *listing =
			&g_array_index(listings, struct live_listing, i);

		control_escape_all(&lines, listing->url, strlen(listing->url));
		buffer_printf(&lines,
			      " (timer = %u, %" PRIu64 " stream(s), %" PRIu64
			      " client(s) connected)\n",
			      listing->timer_microseconds, listing->streams, listing->viewers);
	}
	return listings && redirect_output(convert->output_path, NULL, &error) &&
			       output_write(lines.data, lines.length, &error)
		       ? STATUS_DONE
		       : message_fail("%s: %s", convert->common->trace, error->message);
}

static enum exit_status print_help(void)
{
	puts("Usage: ctffs convert [FLAG...] INPUT...\n\n"
	     "Prints what babeltrace2 prints for the same arguments. TIME is [-]SEC[.NANO] or\n"
	     "[YYYY-MM-DD] HH:II[:SS[.NANO]]. For example:\n"
	     "  ctffs convert --clock-seconds --begin=19:34:38.1 ~/lttng-traces/session\n");
	convert_options_print_help();
	return fflush(stdout) ? STATUS_FAULT : STATUS_DONE;
}

bool convert_is_wanted(char **argv)
{
	return *argv && (!strcmp(basename(*argv), "babeltrace2") || !g_strcmp0(argv[1], "convert"));
}

enum exit_status convert_main(int argc, char **argv)
{
	struct options common;
	struct convert_options convert = {.common = &common};
	g_autoptr(GError) error = NULL;
	enum exit_status status;

	options_init(&common);
	if (!convert_options_parse(&convert, argc, argv, &error))
		status = message_fail("%s; see `ctffs convert --help`", error->message);
	else if (common.command == COMMAND_HELP)
		status = print_help();
	else if (common.command == COMMAND_VERSION)
		status = command_table_row(COMMAND_VERSION)->run(&common);
	else if (live_url_names_relay(common.trace))
		status = list_sessions(&convert);
	else
		status = run_convert(&convert);
	options_clear(&common);
	return status;
}
