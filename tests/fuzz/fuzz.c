#include "tests/fuzz/fuzz.h"

#include <glib/gstdio.h>
#include <stdlib.h>

static const char *const file_names[] = {"metadata", "a", "b"};
static char *directory;

static void remove_trace(void)
{
	for (size_t i = 0; i < G_N_ELEMENTS(file_names); i++) {
		g_autofree char *path = g_build_filename(directory, file_names[i], NULL);

		g_unlink(path);
	}
	g_rmdir(directory);
}

static void write_trace(const uint8_t *data, size_t size)
{
	if (!directory) {
		directory = g_dir_make_tmp("ctffs-fuzz-XXXXXX", NULL);
		atexit(remove_trace);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(file_names); i++) {
		g_autofree char *path = g_build_filename(directory, file_names[i], NULL);
		const uint8_t *end = memmem(data, size, SEPARATOR, strlen(SEPARATOR));
		size_t length = end ? (size_t)(end - data) : size;

		if (!g_file_set_contents_full(path, (const char *)data, (gssize)length,
					      G_FILE_SET_CONTENTS_NONE, 0600, NULL))
			abort();
		length += end ? strlen(SEPARATOR) : 0;
		data += length;
		size -= length;
	}
}

struct session *fuzz_open(const uint8_t *data, size_t size)
{
	static struct options options = {.command = COMMAND_MOUNT, .threads = 1};

	write_trace(data, size);
	options.trace = directory;
	options.style.clock = size % (CLOCK_CYCLES + 1);

	struct session *session = session_new(&options);

	if (!session_load(session, NULL))
		g_clear_pointer(&session, session_free);
	return session;
}

static void render_events(const struct tree_node *node)
{
	g_auto(scoped_buffer) out = {0};
	g_autoptr(GError) error = NULL;
	struct event_file *file = node->type->open_events(node, &error);

	if (file)
		event_file_measure(file, NULL, &error);
	for (size_t block = 0; file && !error && block < event_file_block_count(file); block++) {
		out.length = 0;
		event_file_render_block(file, block, &out, &error);
	}
	/* A stated limit is a proper answer to an input. */
	if (error && error->code != ERROR_TOO_LARGE)
		g_error("%s", error->message);
	g_clear_pointer(&file, event_file_free);
}

void fuzz_render(struct session *session, const char *path)
{
	g_auto(scoped_buffer) out = {0};
	g_autoptr(scoped_tree) tree = tree_new(session);
	g_autoptr(scoped_tree_node) node = tree_resolve(tree, path, NULL);

	if (node && node->type->open_events)
		render_events(node);
	else if (node && node->type->fill && !node->type->fill(node, &out, NULL))
		g_error("%s cannot be read", path);
}
