/*
 * `ctffs ls` lists a directory of the tree, or the live sessions of a relay.
 */
#include "core/io/live_url.h"
#include "core/util/control_characters.h"
#include "fs/cli/commands.h"
#include "fs/cli/output.h"
#include "fs/session/progress.h"

static bool put_name(void *lines, struct tree_node *entry, G_GNUC_UNUSED GError **error)
{
	buffer_printf(lines, "%s\n", entry->name);
	return true;
}

static bool put_listing(struct buffer *lines, struct tree_node *directory, GError **error)
{
	G_GNUC_UNUSED g_autoptr(scoped_progress) progress =
		progress_start(directory->session->index);

	return tree_list(directory, put_name, lines, error);
}

static enum exit_status list_live_sessions(const char *relay)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GArray) listings = live_url_list_sessions(relay, &error);
	g_auto(scoped_buffer) lines = {0};

	for (size_t i = 0; listings && i < listings->len; i++) {
		const char *url = g_array_index(listings, struct live_listing, i).url;

		control_escape_all(&lines, url, strlen(url));
		buffer_putc(&lines, '\n');
	}
	return listings && output_write(lines.data, lines.length, &error)
		       ? STATUS_DONE
		       : message_fail("%s: %s", relay, error->message);
}

static enum exit_status list_path(const struct options *options)
{
	g_autoptr(scoped_session) session = session_new(options);
	g_autoptr(scoped_tree) tree = tree_new(session);
	g_autoptr(GError) error = NULL;
	g_auto(scoped_buffer) lines = {0};
	const char *path = *options->operands ? *options->operands : "";

	if (!session_load(session, &error))
		return message_fail("%s", error->message);

	g_autoptr(scoped_tree_node) node = tree_resolve(tree, path, &error);

	if (node && tree_node_is_directory(node))
		put_listing(&lines, node, &error);
	else
		buffer_printf(&lines, "%s\n", path);
	return !error && output_write(lines.data, lines.length, &error)
		       ? STATUS_DONE
		       : output_path_error(path, error);
}

enum exit_status ls_run(const struct options *options)
{
	return live_url_names_relay(options->trace) && !*options->operands
		       ? list_live_sessions(options->trace)
		       : list_path(options);
}
