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

static void render_view(struct session *session, struct inode inode)
{
	struct subject subject = inode_subject(session, inode);
	struct view *view = view_new(session, &subject);
	g_auto(scoped_buffer) out = {0};
	g_autoptr(GError) error = NULL;

	view_measure(view, &error);
	for (size_t piece = 0; piece < view->pieces->len && !error; piece++) {
		out.length = 0;
		view_render(view, piece, &out, &error);
	}
	if (error)
		g_error("%s", error->message);
	view_free(view);
}

void fuzz_render(struct session *session, const char *path)
{
	g_auto(scoped_buffer) out = {0};
	struct inode inode;

	if (!tree_resolve(session, path, &inode, NULL))
		return;
	if (kinds[inode.kind].subject)
		render_view(session, inode);
	else if (kinds[inode.kind].fill && !kinds[inode.kind].fill(session, inode, &out, NULL))
		g_error("%s cannot be read", path);
	selection_unref(session->selections, inode.selection, 1);
}
