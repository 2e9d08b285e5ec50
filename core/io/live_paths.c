#include "core/io/live_paths.h"

void live_paths_init(struct live_paths *paths)
{
	*paths = (struct live_paths){.taken = g_hash_table_new(g_str_hash, g_str_equal)};
}

void live_paths_clear(struct live_paths *paths)
{
	g_hash_table_unref(paths->taken);
	arena_clear(&paths->arena);
}

/* A path that is taken gets a tilde and the number of paths so far. */
static const char *add_path(struct live_paths *paths, const char *directory, const char *name)
{
	g_auto(GStrv) components = g_strsplit(name, "/", -1);
	g_autoptr(GString) path = g_string_new(directory);

	for (char **component = components; *component; component++)
		if ((*component)[strspn(*component, ".")])
			g_string_append_printf(path, "%s%s", path->len ? "/" : "", *component);
	while (g_hash_table_contains(paths->taken, path->str))
		g_string_append_printf(path, "~%u", g_hash_table_size(paths->taken));

	char *taken = arena_strdup(&paths->arena, path->str);

	g_hash_table_add(paths->taken, taken);
	return taken;
}

const char *live_paths_add_directory(struct live_paths *paths, const char *name)
{
	return add_path(paths, "", name);
}

const char *live_paths_add_file(struct live_paths *paths, const char *directory, const char *name)
{
	g_autofree char *component = g_strdelimit(g_strdup(name), "/", '_');

	return add_path(paths, directory, component);
}
