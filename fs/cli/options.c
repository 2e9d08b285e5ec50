#include "fs/cli/options.h"

#include <getopt.h>
#include <sched.h>

#include "fs/cli/command_table.h"
#include "fs/cli/option_table.h"

/* A build for tests may raise this, to run as on a larger machine. */
#ifndef LEAST_PROCESSORS
#define LEAST_PROCESSORS 1
#endif

/* A container's CPU quota counts too, since threads beyond it only make each other wait. */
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
	return CLAMP(count, LEAST_PROCESSORS, MAX_THREADS);
}

void options_init(struct options *options)
{
	*options =
		(struct options){.threads = usable_processors(),
				 .fuse_options = g_ptr_array_new(),
				 .gates = g_ptr_array_new(),
				 .more_paths = g_array_new(true, false, sizeof(char *)),
				 .shifts = g_array_new(false, false, sizeof(struct clock_shift))};
	options->cache_directory =
		arena_printf(&options->arena, "%s/ctffs", g_get_user_cache_dir());
}

void options_clear(struct options *options)
{
	g_ptr_array_unref(options->fuse_options);
	g_ptr_array_unref(options->gates);
	g_array_unref(options->more_paths);
	g_array_unref(options->shifts);
	arena_clear(&options->arena);
}

static bool take_operands(struct options *options, char **operands, GError **error)
{
	options->command = command_table_find(*operands);

	const struct command_row *command = command_table_row(options->command);

	operands += command->name != NULL;
	if (!*operands)
		return error_invalid(error, "TRACE is missing");
	options->trace = *operands;
	/* Of the arguments of a mount, all but the last are inputs. */
	for (operands++; options->command == COMMAND_MOUNT && *operands && operands[1]; operands++)
		options_add_input(options, *operands);
	options->operands = operands;
	if (g_strv_length(operands) > command->max_operands)
		return error_invalid(error, "unexpected argument `%s`",
				     operands[command->max_operands]);
	if (g_strv_length(operands) < command->min_operands)
		return error_invalid(error, "%s", command->missing);
	if (options->follows && options->inputs.intersect)
		return error_invalid(
			error,
			"-o intersect needs the whole trace, so it does not go with -o follow");
	if (options->gates->len && (options->command != COMMAND_DIFF || !operands[1]))
		return error_invalid(error, "--fail-if goes only with `diff A B PATH`");
	if (options->command == COMMAND_MOUNT)
		return true;
	if (options->follows)
		return error_invalid(error, "-o follow needs a mount");
	return !options->fuse_options->len ||
	       error_invalid(error, "unknown option -o %s",
			     (char *)options->fuse_options->pdata[0]);
}

bool options_parse(struct options *options, int argc, char **argv, GError **error)
{
	static const struct option long_options[] = {{"help", no_argument, NULL, 'h'},
						     {"version", no_argument, NULL, 'V'},
						     {"fail-if", required_argument, NULL, 'F'},
						     {0}};

	optind = 0;
	/* mount(8) may hand its helpers -n, -s and -v, which mean nothing here. */
	for (int flag; (flag = getopt_long(argc, argv, ":fo:hVnsv", long_options, NULL)) != -1;) {
		if (flag == 'h' || flag == 'V') {
			options->command = flag == 'h' ? COMMAND_HELP : COMMAND_VERSION;
			return true;
		}
		if (flag == ':')
			return error_invalid(error, optopt == 'F' ? "--fail-if needs a TEST"
								  : "-o needs a list of options");
		if (flag == 'F')
			g_ptr_array_add(options->gates, optarg);
		if (flag == '?')
			return optopt ? error_invalid(error, "unknown option -%c", optopt)
				      : error_invalid(error, "unknown option %s", argv[optind - 1]);
		if (flag == 'o' && !option_table_apply(options, optarg, error))
			return false;
		options->is_foreground |= flag == 'f';
	}
	return take_operands(options, argv + optind, error);
}
