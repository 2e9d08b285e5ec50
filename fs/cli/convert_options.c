#include "fs/cli/convert_options.h"

#include <getopt.h>
#include <stdio.h>

#include "fs/cli/option_table.h"

/* getopt_long() returns this plus the place of a flag in the table. */
#define FIRST_LONG_CODE 256
#define HELP_COLUMN 34

/* Flags that only make sense together are collected here, and settled after the last one. */
struct parser {
	struct convert_options *convert;
	bool shows_cycles, shows_seconds, shows_date;
	bool is_utc, no_delta, shows_debug_info, shows_full_paths, intersects, correlates;
	bool wants_help, wants_version;
	nanos clock_offset;
};

struct flag {
	const char *name;
	char letter;	      /* 0 if the flag has no short form */
	const char *argument; /* NULL if the flag takes no value */
	const char *help;     /* With NULL, --help leaves the flag out. */
	bool (*apply)(struct parser *parser, const struct flag *flag, const char *value,
		      GError **error);
	size_t detail; /* an offset or a unit, as `apply` needs it */
};

#define APPLY(name) \
	static bool name(G_GNUC_UNUSED struct parser *parser, \
			 G_GNUC_UNUSED const struct flag *flag, G_GNUC_UNUSED const char *value, \
			 G_GNUC_UNUSED GError **error)

APPLY(turn_on)
{
	G_STRUCT_MEMBER(bool, parser, flag->detail) = true;
	return true;
}

APPLY(ignore)
{
	return true;
}

APPLY(refuse)
{
	return error_invalid(
		error,
		"--%s needs babeltrace2's graph of plugin components, which ctffs does "
		"not have",
		flag->name);
}

static bool set_once(struct convert_bound *bound, const char *value, GError **error)
{
	if (bound->kind != BOUND_ABSENT)
		return error_invalid(error, "--begin, --end or --timerange sets one end twice");
	return convert_bound_parse(bound, value, error);
}

APPLY(set_bound)
{
	return set_once(G_STRUCT_MEMBER_P(parser->convert, flag->detail), value, error);
}

APPLY(set_range)
{
	bool has_brackets = *value == '[' && g_str_has_suffix(value, "]");
	g_autofree char *inner =
		g_strndup(value + has_brackets, strlen(value) - 2 * (size_t)has_brackets);
	g_auto(GStrv) ends = g_strsplit(inner, ",", -1);

	if (g_strv_length(ends) != 2)
		return error_invalid(error, "--timerange=%s: expected BEGIN,END or [BEGIN,END]",
				     value);
	return set_once(&parser->convert->begin, ends[0], error) &&
	       set_once(&parser->convert->end, ends[1], error);
}

APPLY(add_offset)
{
	gint64 count;

	if (!g_ascii_string_to_signed(value, 10, INT64_MIN, INT64_MAX, &count, NULL))
		return error_invalid(error, "--%s=%s: expected a whole number", flag->name, value);
	parser->clock_offset += (nanos)count * flag->detail;
	return true;
}

APPLY(add_fields)
{
	return text_style_add_fields(&parser->convert->common->style, value, error);
}

APPLY(add_names)
{
	return text_style_add_names(&parser->convert->common->style, value, error);
}

/* Returns the place of the value among the choices that the flag's `argument` lists, or -1. */
static int choose(const struct flag *flag, const char *value, GError **error)
{
	g_auto(GStrv) choices = g_strsplit(flag->argument, "|", -1);

	for (int i = 0; choices[i]; i++)
		if (!strcmp(value, choices[i]))
			return i;
	error_invalid(error, "--%s=%s: expected %s", flag->name, value, flag->argument);
	return -1;
}

APPLY(set_color)
{
	int choice = choose(flag, value, error);

	parser->convert->color = MAX(choice, 0);
	return choice >= 0;
}

/* The form of an input tells its format, so the choice is only checked. */
APPLY(check_input_format)
{
	return choose(flag, value, error) >= 0;
}

/* No format is named like an option of ctffs, so -o can mean both. */
APPLY(set_output_format)
{
	struct options *common = parser->convert->common;
	int choice = choose(flag, value, NULL);

	if (choice >= 0)
		parser->convert->output = choice;
	else if (!option_table_apply(common, value, error))
		return false;
	return !common->fuse_options->len || choose(flag, value, error) >= 0;
}

APPLY(set_output_path)
{
	parser->convert->output_path = value;
	return true;
}

/* babeltrace2 prints these paths as they were typed, so they are not made absolute. */
APPLY(set_symbol_path)
{
	G_STRUCT_MEMBER(const char *, &parser->convert->common->symbols, flag->detail) = value;
	parser->shows_debug_info = true;
	return true;
}

#define TURN_ON(member) turn_on, offsetof(struct parser, member)

/* clang-format off */
static const struct flag flags[] = {
{"begin", 'b', "TIME", "leave out the events before TIME", set_bound, offsetof(struct convert_options, begin)},
{"end", 'e', "TIME", "leave out the events after TIME", set_bound, offsetof(struct convert_options, end)},
{"timerange", 't', "BEGIN,END", "do both", set_range},
{"stream-intersection", 0, NULL, "keep the time that all streams cover", TURN_ON(intersects)},
{"clock-cycles", 0, NULL, "show times in cycles", TURN_ON(shows_cycles)},
{"clock-seconds", 0, NULL, "show times in seconds", TURN_ON(shows_seconds)},
{"clock-date", 0, NULL, "show the date too", TURN_ON(shows_date)},
{"clock-gmt", 0, NULL, "show and read times in UTC", TURN_ON(is_utc)},
{"clock-offset", 0, "SEC", "add seconds to every clock", add_offset, NANOS_PER_SECOND},
{"clock-offset-ns", 0, "NS", "add nanoseconds to every clock", add_offset, 1},
{"clock-force-correlate", 0, NULL, "take all clocks to have one origin", TURN_ON(correlates)},
{"no-delta", 0, NULL, "leave out the time since the line before", TURN_ON(no_delta)},
{"fields", 'f', "FIELD,...", "show these before each event's name", add_fields},
{"names", 'n', "NAME,...", "show the names of these kinds of value", add_names},
{"color", 0, "auto|never|always", "choose when to use colors", set_color},
{"debug-info", 0, NULL, "show the binary, function and line of `ip`", TURN_ON(shows_debug_info)},
{"debug-info-dir", 0, "DIR", "look for debug files in DIR", set_symbol_path, offsetof(struct symbol_options, debug_dir)},
{"debug-info-target-prefix", 0, "DIR", "look for binaries under DIR", set_symbol_path, offsetof(struct symbol_options, sysroot)},
{"debug-info-full-path", 0, NULL, "show their whole paths", TURN_ON(shows_full_paths)},
{"input-format", 'i', "ctf|lttng-live", "name the format of the inputs", check_input_format},
{"output-format", 'o', "text|ctf|dummy|ctf-metadata", "choose the result; -o also takes ctffs's options", set_output_format},
{"output", 'w', "PATH", "write the result to PATH", set_output_path},
{"help", 'h', NULL, "print this text", TURN_ON(wants_help)},
{"version", 'V', NULL, "print the version", TURN_ON(wants_version)},

/* These only change what babeltrace2 logs, or how it finds and runs its plugins. */
{"verbose", 'v', NULL, NULL, ignore},
{"debug", 'd', NULL, NULL, ignore},
{"log-level", 'l', "LEVEL", NULL, ignore},
{"retry-duration", 0, "TIME", NULL, ignore},
{"omit-home-plugin-path", 0, NULL, NULL, ignore},
{"omit-system-plugin-path", 0, NULL, NULL, ignore},
{"plugin-path", 0, "PATH", NULL, ignore},

{"component", 'c', "CLASS", NULL, refuse},
{"params", 'p', "PARAMS", NULL, refuse},
{"run-args", 0, NULL, NULL, refuse},
{"run-args-0", 0, NULL, NULL, refuse},
};
/* clang-format on */

static const struct flag *flag_of_code(int code)
{
	for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
		if (code == FIRST_LONG_CODE + (int)i || (code && code == flags[i].letter))
			return &flags[i];
	return NULL;
}

static bool read_flags(struct parser *parser, int argc, char **argv, GError **error)
{
	struct option long_options[G_N_ELEMENTS(flags) + 1] = {0};
	g_autoptr(GString) letters = g_string_new(":");

	for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
		long_options[i] = (struct option){flags[i].name, flags[i].argument != NULL, NULL,
						  FIRST_LONG_CODE + (int)i};
		if (flags[i].letter)
			g_string_append_printf(letters, "%c%s", flags[i].letter,
					       flags[i].argument ? ":" : "");
	}
	optind = 0;
	for (int code; (code = getopt_long(argc, argv, letters->str, long_options, NULL)) != -1;) {
		const struct flag *flag = flag_of_code(code);

		if (!flag)
			return error_invalid(error,
					     code == ':' ? "%s needs a value" : "unknown option %s",
					     argv[optind - 1]);
		if (!flag->apply(parser, flag, optarg, error))
			return false;
	}
	return true;
}

static enum clock_style clock_of(const struct parser *parser, enum clock_style otherwise)
{
	if (parser->shows_cycles)
		return CLOCK_CYCLES;
	if (parser->shows_seconds)
		return CLOCK_SECONDS;
	if (parser->shows_date)
		return parser->is_utc ? CLOCK_DATE_UTC : CLOCK_DATE;
	return parser->is_utc ? CLOCK_UTC : otherwise;
}

static void settle_flags(const struct parser *parser)
{
	struct options *common = parser->convert->common;

	common->style.clock = clock_of(parser, common->style.clock);
	common->style.no_delta |= parser->no_delta;
	common->style.shows_debug_info |= parser->shows_debug_info || parser->shows_full_paths;
	common->symbols.shows_full_paths |= parser->shows_full_paths;
	common->symbols.allows_missing_dirs = true;
	common->inputs.intersect |= parser->intersects;
	common->inputs.force_correlate |= parser->correlates;
	common->inputs.shifts_whole_cycles = parser->clock_offset != 0;
	if (parser->clock_offset)
		options_add_clock_shift(common, NULL, parser->clock_offset);
	parser->convert->is_utc = parser->is_utc || clock_style_is_utc(common->style.clock);
}

static bool take_inputs(struct convert_options *convert, char **inputs, GError **error)
{
	static const char *const other_commands[] = {"run", "query", "list-plugins", "help", NULL};

	/* The command may be named once for ctffs and once more for babeltrace2. */
	while (!g_strcmp0(*inputs, "convert"))
		inputs++;
	if (!*inputs)
		return error_invalid(error, "INPUT is missing");
	if (g_strv_contains(other_commands, *inputs) && !g_file_test(*inputs, G_FILE_TEST_EXISTS))
		return error_invalid(error,
				     "the command `%s` needs babeltrace2's graph of plugin "
				     "components, which ctffs does not have",
				     *inputs);
	if (convert->output == OUTPUT_CTF && !convert->output_path)
		return error_invalid(error, "--output-format=ctf needs --output=DIR");
	if (convert->common->follows)
		return error_invalid(error, "-o follow needs a mount");
	convert->common->trace = *inputs;
	while (*++inputs && convert->output != OUTPUT_METADATA)
		options_add_input(convert->common, *inputs);
	return true;
}

bool convert_options_parse(struct convert_options *convert, int argc, char **argv, GError **error)
{
	struct parser parser = {.convert = convert};

	if (!read_flags(&parser, argc, argv, error))
		return false;
	convert->common->command = parser.wants_help	  ? COMMAND_HELP
				   : parser.wants_version ? COMMAND_VERSION
							  : COMMAND_CONVERT;
	settle_flags(&parser);
	return convert->common->command != COMMAND_CONVERT ||
	       take_inputs(convert, argv + optind, error);
}

void convert_options_print_help(void)
{
	for (const struct flag *flag = flags; flag->help; flag++) {
		g_autofree char *form = g_strjoin("=", flag->name, flag->argument, NULL);

		printf(flag->letter ? "  -%c, " : "      ", flag->letter);
		if (strlen(form) < HELP_COLUMN)
			printf("--%-*s%s\n", HELP_COLUMN, form, flag->help);
		else
			printf("--%s\n%*s%s\n", form, HELP_COLUMN + 8, "", flag->help);
	}
}
