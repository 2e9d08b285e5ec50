#include "fs/cli/options.h"

#include <getopt.h>
#include <sched.h>
#include <stdio.h>

#define MOST_THREADS 1024

/* A container's quota counts too: threads past it only make each other wait. */
static unsigned usable_processors(void)
{
	cpu_set_t set;
	uint64_t count = sched_getaffinity(0, sizeof(set), &set) ? g_get_num_processors()
								 : (unsigned)CPU_COUNT(&set);
	g_autofree char *limit = NULL;

	if (g_file_get_contents("/sys/fs/cgroup/cpu.max", &limit, NULL, NULL)) {
		char *rest;
		uint64_t quota = g_ascii_strtoull(limit, &rest, 10),
			 period = g_ascii_strtoull(rest, NULL, 10);

		if (quota && period)
			count = MIN(count, (quota + period - 1) / period);
	}
	return CLAMP(count, 1, MOST_THREADS);
}

static bool set_clock(struct options *options, const char *value, GError **error)
{
	static const char *const names[] = {[CLOCK_LOCAL] = "local",
					    [CLOCK_UTC] = "utc",
					    [CLOCK_DATE] = "date",
					    [CLOCK_SECONDS] = "seconds",
					    [CLOCK_CYCLES] = "cycles"};

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		if (!strcmp(value, names[i])) {
			options->style.clock = i;
			return true;
		}
	}
	return fail(error, "clock=%s: expected local, utc, date, seconds or cycles", value);
}

static bool set_threads(struct options *options, const char *value, GError **error)
{
	guint64 threads;

	if (!g_ascii_string_to_unsigned(value, 10, 1, MOST_THREADS, &threads, NULL))
		return fail(error, "threads=%s: expected a number from 1 to %d", value,
			    MOST_THREADS);
	options->threads = threads;
	return true;
}

static bool set_path(char **path, const char *name, const char *value, GError **error)
{
	g_autofree char *here = g_get_current_dir();

	if (!*value)
		return fail(error, "%s needs a path, as in -o %s=PATH", name, name);
	g_free(*path);
	*path = g_path_is_absolute(value) ? g_strdup(value) : g_build_filename(here, value, NULL);
	return true;
}

static bool apply(struct options *options, const char *option, GError **error)
{
	g_autofree char *name = g_strndup(option, strcspn(option, "="));
	const char *value = option + strlen(name) + (option[strlen(name)] == '=');

	if (!strcmp(name, "clock"))
		return set_clock(options, value, error);
	if (!strcmp(name, "threads"))
		return set_threads(options, value, error);
	if (!strcmp(name, "cache"))
		return set_path(&options->cache_directory, name, value, error);
	if (!strcmp(name, "metadata"))
		return set_path(&options->metadata_path, name, value, error);
	if (!strcmp(name, "keyfile"))
		return set_path(&options->key_path, name, value, error);

	if (!strcmp(option, "nocache"))
		g_clear_pointer(&options->cache_directory, g_free);
	else if (!strcmp(option, "no_delta"))
		options->style.no_delta = true;
	else if (!strcmp(option, "lazy"))
		options->is_lazy = true;
	else if (!strcmp(option, "follow"))
		options->follows = true;
	else if (!strcmp(option, "nonempty"))
		options->allows_nonempty = true;
	else if (*option)
		g_ptr_array_add(options->fuse_options, g_strdup(option));
	return true;
}

/* As in FUSE, a backslash keeps a comma within an option. */
static bool apply_list(struct options *options, const char *list, GError **error)
{
	g_auto(scoped_buffer) option = {0};

	for (const char *at = list;; at++) {
		if (*at && *at != ',') {
			at += *at == '\\' && (at[1] == ',' || at[1] == '\\');
			buffer_putc(&option, *at);
			continue;
		}
		if (!apply(options, buffer_string(&option), error))
			return false;
		if (!*at)
			return true;
		option.length = 0;
	}
}

static bool take_operands(struct options *options, char **operands, GError **error)
{
	static const struct {
		const char *name;
		unsigned most_paths;
	} commands[] = {[COMMAND_MOUNT] = {NULL, 1},
			[COMMAND_CAT] = {"cat", UINT_MAX},
			[COMMAND_LS] = {"ls", 1},
			[COMMAND_CHECK] = {"check", 0}};

	for (size_t i = COMMAND_CAT; i < G_N_ELEMENTS(commands); i++)
		if (!g_strcmp0(*operands, commands[i].name))
			options->command = i;
	operands += options->command != COMMAND_MOUNT;
	if (!*operands)
		return fail(error, "TRACE is missing");
	options->trace = *operands;
	options->operands = ++operands;
	if (g_strv_length(operands) > commands[options->command].most_paths)
		return fail(error, "unexpected argument `%s`",
			    operands[commands[options->command].most_paths]);
	if (options->command == COMMAND_MOUNT)
		return *operands ||
		       fail(error,
			    "MOUNTPOINT is missing; `ctffs cat TRACE` prints events with no mount");
	if (options->follows)
		return fail(error, "-o follow needs a mount");
	return !options->fuse_options->len ||
	       fail(error, "unknown option -o %s", (char *)options->fuse_options->pdata[0]);
}

bool options_parse(struct options *options, int argc, char **argv, GError **error)
{
	static const struct option long_options[] = {
		{"help", no_argument, NULL, 'h'}, {"version", no_argument, NULL, 'V'}, {0}};

	*options = (struct options){.threads = usable_processors(),
				    .cache_directory =
					    g_build_filename(g_get_user_cache_dir(), "ctffs", NULL),
				    .fuse_options = g_ptr_array_new_with_free_func(g_free)};
	optind = 0;
	/* mount(8) may hand its helpers -n, -s and -v, which mean nothing here. */
	for (int flag; (flag = getopt_long(argc, argv, ":fo:hVnsv", long_options, NULL)) != -1;) {
		if (flag == 'h' || flag == 'V') {
			options->command = flag == 'h' ? COMMAND_HELP : COMMAND_VERSION;
			return true;
		}
		if (flag == ':')
			return fail(error, "-o needs a list of options");
		if (flag == '?')
			return optopt ? fail(error, "unknown option -%c", optopt)
				      : fail(error, "unknown option %s", argv[optind - 1]);
		if (flag == 'o' && !apply_list(options, optarg, error))
			return false;
		options->is_foreground |= flag == 'f';
	}
	return take_operands(options, argv + optind, error);
}

void options_clear(struct options *options)
{
	g_free(options->cache_directory);
	g_free(options->metadata_path);
	g_free(options->key_path);
	g_ptr_array_unref(options->fuse_options);
}

enum exit_status complain(const char *format, ...)
{
	g_auto(scoped_buffer) line = {0};
	va_list arguments;

	va_start(arguments, format);

	g_autofree char *message = g_strdup_vprintf(format, arguments);

	va_end(arguments);
	buffer_put_printable(&line, message);
	fprintf(stderr, "ctffs: %s\n", buffer_string(&line));
	return STATUS_FAULT;
}
