/*
 * `ctffs cat` prints files of the tree.
 */
#include "fs/cli/commands.h"
#include "fs/cli/output.h"

/* The trace has been refused with a message already, so no second message follows. */
static void print_explanation(struct tree *tree, const char *path)
{
	g_autoptr(scoped_tree_node) node = tree_resolve(tree, path, NULL);

	if (node && node->type->explains_failure)
		output_print_file(node, NULL);
}

/* Warnings about the events would be noise beside metadata, stored bytes, problems or hints. */
static bool depends_on_events(const struct tree_node *node)
{
	return !node->type->explains_failure && !node->type->extent &&
	       strcmp(node->name, HINT_NAME) != 0;
}

/* A live session has no metadata until its first event, and so no class and no field to name. */
static struct tree_node *resolve(struct session *session, const char *path, GError **error)
{
	struct tree_node *node = NULL;

	while (!node && !session->trace_set->names->len && session->is_live) {
		node = tree_resolve(session->tree, path, NULL);
		if (!node && !session_wait_for_relay(session))
			break;
	}
	if (node)
		return node;

	G_GNUC_UNUSED g_autoptr(scoped_progress) progress = progress_start(session->index);

	return tree_resolve(session->tree, path, error);
}

static enum exit_status print_paths(struct session *session, char **paths)
{
	enum exit_status status = STATUS_DONE;
	bool has_shown_events = false;

	for (char **path = paths; *path; path++) {
		g_autoptr(GError) error = NULL;
		g_autoptr(scoped_tree_node) node = resolve(session, *path, &error);

		/* The file of a live session may never end, so its hint comes first. */
		if (node && session->is_live && depends_on_events(node))
			output_report_hint(node);
		if (node)
			output_print_file(node, &error);
		if (error)
			status = output_path_error(*path, error);
		if (!node || (error && error->code != ERROR_IO) || !depends_on_events(node))
			continue;
		if (!session->is_live)
			output_report_hint(node);
		has_shown_events = true;
	}
	if (has_shown_events)
		output_report_losses(session);
	/* A file of events that failed has named the damage already. */
	if (has_shown_events && status == STATUS_DONE)
		output_report_damage(session);
	return status;
}

enum exit_status cat_run(const struct options *options)
{
	g_autoptr(scoped_session) session = session_new(options);
	g_autoptr(scoped_tree) tree = tree_new(session);
	g_autoptr(GError) refusal = NULL;
	char *default_paths[] = {"events/all.txt", NULL};
	char **paths = *options->operands ? options->operands : default_paths;

	if (session_load(session, &refusal))
		return print_paths(session, paths);
	message_fail("%s", refusal->message);
	for (char **path = paths; *path; path++)
		print_explanation(tree, *path);
	return STATUS_FAULT;
}
