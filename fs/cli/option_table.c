#include "fs/cli/option_table.h"

#include <stdio.h>

#include "core/query/number_parse.h"

#define HELP_COLUMN 20

struct option_row {
	const char *name;
	const char *argument; /* --help shows this word for the value. It is NULL for a flag. */
	const char *help;
	bool (*apply)(struct options *options, const struct option_row *row, const char *value,
		      GError **error);
	size_t member;	 /* the offset in struct options, for the functions that need one */
	bool takes_list; /* Further values may follow, with commas between them. */
};

#define MEMBER(name) offsetof(struct options, name)

static bool set_flag(struct options *options, const struct option_row *row,
		     G_GNUC_UNUSED const char *value, G_GNUC_UNUSED GError **error)
{
	G_STRUCT_MEMBER(bool, options, row->member) = true;
	return true;
}

/* The path becomes absolute, since a mount leaves the working directory. */
static bool set_path(struct options *options, const struct option_row *row, const char *value,
		     GError **error)
{
	g_autofree char *here = g_get_current_dir(), *joined = g_build_filename(here, value, NULL);

	if (!*value)
		return error_invalid(error, "%s needs a path, as in -o %s=PATH", row->name,
				     row->name);
	G_STRUCT_MEMBER(char *, options, row->member) =
		arena_strdup(&options->arena, g_path_is_absolute(value) ? value : joined);
	return true;
}

static bool clear_path(struct options *options, const struct option_row *row,
		       G_GNUC_UNUSED const char *value, G_GNUC_UNUSED GError **error)
{
	G_STRUCT_MEMBER(char *, options, row->member) = NULL;
	return true;
}

static bool set_clock(struct options *options, G_GNUC_UNUSED const struct option_row *row,
		      const char *value, GError **error)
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
	return error_invalid(error, "clock=%s: expected local, utc, date, seconds or cycles",
			     value);
}

static bool set_threads(struct options *options, G_GNUC_UNUSED const struct option_row *row,
			const char *value, GError **error)
{
	guint64 threads;

	if (!g_ascii_string_to_unsigned(value, 10, 1, MAX_THREADS, &threads, NULL))
		return error_invalid(error, "threads=%s: expected a number from 1 to %d", value,
				     MAX_THREADS);
	options->threads = threads;
	return true;
}

static bool add_fields(struct options *options, G_GNUC_UNUSED const struct option_row *row,
		       const char *value, GError **error)
{
	return text_style_add_fields(&options->style, value, error);
}

static bool add_names(struct options *options, G_GNUC_UNUSED const struct option_row *row,
		      const char *value, GError **error)
{
	return text_style_add_names(&options->style, value, error);
}

static bool add_input(struct options *options, G_GNUC_UNUSED const struct option_row *row,
		      const char *value, GError **error)
{
	if (!*value)
		return error_invalid(error, "add needs a path, as in -o add=PATH");
	options_add_input(options, value);
	return true;
}

static bool add_clock_shift(struct options *options, G_GNUC_UNUSED const struct option_row *row,
			    const char *value, GError **error)
{
	const char *colon = strrchr(value, ':'), *amount = colon ? colon + 1 : "";
	g_autofree char *glob = g_strndup(value, colon ? colon - value : 0);
	nanos duration;

	if (!*glob || !duration_parse(amount + (*amount == '-' || *amount == '+'), &duration))
		return error_invalid(
			error,
			"offset=%s: expected GLOB:DURATION, as in offset=board*:-1.5ms; "
			"the units are " DURATION_UNITS,
			value);
	options_add_clock_shift(options, glob, *amount == '-' ? -duration : duration);
	return true;
}

/* The number may end in K, M, G or T, each of which multiplies it by a further 1,024. */
static bool set_size(struct options *options, const struct option_row *row, const char *value,
		     GError **error)
{
	static const char suffixes[] = "KMGT";
	char *end;
	uint64_t size = g_ascii_strtoull(value, &end, 10);
	const char *suffix = *end ? strchr(suffixes, g_ascii_toupper(*end)) : NULL;

	if (!g_ascii_isdigit(*value) || !size || end[suffix != NULL])
		return error_invalid(error, "%s=%s: expected a number above 0, as in 500000 or 20G",
				     row->name, value);
	G_STRUCT_MEMBER(uint64_t, options, row->member) =
		saturating_multiply(size, suffix ? KIB << 10 * (suffix - suffixes) : 1);
	return true;
}

/* clang-format off */
static const struct option_row rows[] = {
{"clock", "STYLE", "show times as local (default), utc, date, seconds or cycles", set_clock},
{"no_delta", NULL, "leave out the time since the line before", set_flag, MEMBER(style.no_delta)},
{"fields", "FIELD,...", "show these before each event's name, as babeltrace2 does", add_fields, .takes_list = true},
{"names", "NAME,...", "show the names of these kinds of value, as babeltrace2 does", add_names, .takes_list = true},
{"debug_info", NULL, "show the binary, function and source line of `ip` in the text", set_flag, MEMBER(style.shows_debug_info)},
{"threads", "N", "work on N threads (default: one for each processor)", set_threads},
{"cache", "DIR", "keep the index in DIR (default: $XDG_CACHE_HOME/ctffs)", set_path, MEMBER(cache_directory)},
{"nocache", NULL, "keep no index", clear_path, MEMBER(cache_directory)},
{"metadata", "FILE", "take the metadata from FILE; TRACE may then be one stream file", set_path, MEMBER(metadata_path)},
{"keyfile", "FILE", "decrypt packets with the key that FILE holds in hex", set_path, MEMBER(key_path)},
{"add", "PATH", "merge another input into the tree", add_input},
{"offset", "GLOB:DURATION", "shift the clocks of the traces whose names match", add_clock_shift},
{"sync", NULL, "shift the hosts' clocks so that no TCP segment arrives early", set_flag, MEMBER(syncs)},
{"intersect", NULL, "keep the time that all streams of a trace cover", set_flag, MEMBER(inputs.intersect)},
{"sysroot", "DIR", "look for the traced machine's binaries under DIR", set_path, MEMBER(symbols.sysroot)},
{"debug_dir", "DIR", "look for debug files in DIR (default: /usr/lib/debug)", set_path, MEMBER(symbols.debug_dir)},
{"symbols", "FILE", "take symbols from an ELF file or the output of nm", set_path, MEMBER(symbols.symbols_path)},
{"full_paths", NULL, "show binaries and source files with their directories", set_flag, MEMBER(symbols.shows_full_paths)},
{"debuginfod", NULL, "ask the servers in $DEBUGINFOD_URLS for debug files", set_flag, MEMBER(symbols.uses_debuginfod)},
{"spool", "DIR", "keep unpacked archives and live data in DIR", set_path, MEMBER(inputs.source.spool_directory)},
{"max_members", "N", "raise the limit on the members of an archive", set_size, MEMBER(inputs.source.max_members)},
{"max_unpacked", "SIZE", "raise the limit on the bytes unpacked from an archive", set_size, MEMBER(inputs.source.max_unpacked_bytes)},
{"lazy", NULL, "mount before the events are read", set_flag, MEMBER(is_lazy)},
{"follow", NULL, "show what a tracer goes on writing", set_flag, MEMBER(follows)},
{"nonempty", NULL, "mount over a directory that holds files", set_flag, MEMBER(allows_nonempty)},
};
/* clang-format on */

/* `*list_row` is the option before this one if that takes a list, and NULL otherwise. */
static bool apply_one(struct options *options, const char *option,
		      const struct option_row **list_row, GError **error)
{
	g_autofree char *name = g_strndup(option, strcspn(option, "="));
	const char *rest = option + strlen(name);

	for (const struct option_row *row = rows; row < rows + G_N_ELEMENTS(rows); row++) {
		if (!strcmp(name, row->name) && (row->argument || !*rest)) {
			*list_row = row->takes_list ? row : NULL;
			return row->apply(options, row, *rest ? rest + 1 : rest, error);
		}
	}
	if (*list_row && (*list_row)->apply(options, *list_row, option, NULL))
		return true;
	*list_row = NULL;
	if (*option)
		g_ptr_array_add(options->fuse_options, arena_strdup(&options->arena, option));
	return true;
}

/* As in FUSE, a backslash keeps a comma within an option. */
bool option_table_apply(struct options *options, const char *list, GError **error)
{
	g_auto(scoped_buffer) option = {0};
	const struct option_row *list_row = NULL;

	for (const char *at = list;; at++) {
		if (*at && *at != ',') {
			at += *at == '\\' && (at[1] == ',' || at[1] == '\\');
			buffer_putc(&option, *at);
			continue;
		}
		if (!apply_one(options, buffer_string(&option), &list_row, error))
			return false;
		if (!*at)
			return true;
		option.length = 0;
	}
}

void option_table_print_help(void)
{
	for (const struct option_row *row = rows; row < rows + G_N_ELEMENTS(rows); row++) {
		g_autofree char *form = g_strjoin("=", row->name, row->argument, NULL);

		printf("  %-*s %s\n", HELP_COLUMN, form, row->help);
	}
}

void options_add_input(struct options *options, const char *input)
{
	g_autofree char *located = options_locate_input(input);
	char *location = arena_strdup(&options->arena, located);

	g_array_append_val(options->more_paths, location);
	options->inputs.more_paths = (const char *const *)(void *)options->more_paths->data;
}

void options_add_clock_shift(struct options *options, const char *glob, nanos duration)
{
	struct clock_shift shift = {arena_strdup(&options->arena, glob), duration};

	g_array_append_val(options->shifts, shift);
	options->inputs.shifts = (const struct clock_shift *)(void *)options->shifts->data;
	options->inputs.shift_count = options->shifts->len;
}
