#include "fs/cli/copy.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "core/util/cancellation.h"
#include "fs/cli/output.h"
#include "fs/session/progress.h"

/* The name of the copy while it is in its hidden directory. */
#define DRAFT_NAME "copy"
#define MAX_OPEN_DIRECTORIES 16

struct copy {
	const char *destination;
	int directory; /* The entries that are being visited go into this directory. */
	char **damage; /* gets the first damage that may have cost a file events */
};

static const int ending_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGXFSZ};
static struct cancellation interruption;
static volatile sig_atomic_t caught_signal;

static void catch_signal(int number)
{
	caught_signal = number;
	cancellation_request(&interruption);
}

/* A signal that the process was told to ignore, as by nohup, stays ignored. */
static void handle_signals(void (*handler)(int number))
{
	for (size_t i = 0; i < G_N_ELEMENTS(ending_signals); i++)
		if (signal(ending_signals[i], handler) == SIG_IGN)
			signal(ending_signals[i], SIG_IGN);
}

static bool fail_to_write(const char *destination, GError **error)
{
	return error_set(error, ERROR_OUTPUT, "cannot write %s: %s", destination,
			 g_strerror(errno));
}

static bool write_unless_cancelled(void *descriptor, const void *data, size_t size, GError **error)
{
	return operation_is_cancelled() ? error_cancelled(error)
					: node_print_to_descriptor(descriptor, data, size, error);
}

static bool copy_file(const struct copy *copy, const struct tree_node *node, const char *name,
		      GError **error)
{
	int file = openat(copy->directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

	if (file < 0)
		return fail_to_write(copy->destination, error);

	bool is_copied = node_print(node, false, write_unless_cancelled, &file,
				    *copy->damage ? NULL : copy->damage, error);

	return close(file) && is_copied ? fail_to_write(copy->destination, error) : is_copied;
}

static bool copy_link(const struct copy *copy, const struct tree_node *node, const char *name,
		      GError **error)
{
	g_auto(scoped_buffer) target = {0};

	node->type->link(node, &target);
	return !symlinkat(buffer_string(&target), copy->directory, name) ||
	       fail_to_write(copy->destination, error);
}

static bool copy_entry(void *copy, struct tree_node *entry, GError **error);

static bool copy_directory(const struct copy *copy, struct tree_node *node, const char *name,
			   GError **error)
{
	struct copy inner = *copy;

	inner.directory = mkdirat(copy->directory, name, 0777)
				  ? -1
				  : openat(copy->directory, name, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (inner.directory < 0)
		return fail_to_write(copy->destination, error);

	bool is_copied = tree_list(node, copy_entry, &inner, error);

	close(inner.directory);
	return is_copied;
}

static bool copy_node(const struct copy *copy, struct tree_node *node, const char *name,
		      GError **error)
{
	if (operation_is_cancelled())
		return error_cancelled(error);
	if (tree_node_is_directory(node))
		return copy_directory(copy, node, name, error);
	return node->type->link ? copy_link(copy, node, name, error)
				: copy_file(copy, node, name, error);
}

static bool copy_entry(void *copy, struct tree_node *entry, GError **error)
{
	return copy_node(copy, entry, entry->name, error);
}

/* NFS and others cannot rename without replacing. There the name is taken first. */
static bool move_into_place(const struct copy *copy, bool is_directory, GError **error)
{
	const char *destination = copy->destination;

	if (!renameat2(copy->directory, DRAFT_NAME, AT_FDCWD, destination, RENAME_NOREPLACE))
		return true;
	if ((errno != EINVAL && errno != ENOSYS) ||
	    (is_directory ? mkdir(destination, 0700) : mknod(destination, S_IFREG | 0600, 0)))
		return fail_to_write(destination, error);
	if (!renameat(copy->directory, DRAFT_NAME, AT_FDCWD, destination))
		return true;
	fail_to_write(destination, error);
	remove(destination);
	return false;
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *state,
			G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *place)
{
	remove(path);
	return 0;
}

static bool copy_through_hidden_directory(struct copy *copy, struct tree_node *node,
					  const char *parent, GError **error)
{
	g_autofree char *hidden = g_build_filename(parent, ".ctffs-XXXXXX", NULL);
	CANCELLATION_SCOPE(&interruption);

	if (!g_mkdtemp(hidden))
		return fail_to_write(copy->destination, error);
	copy->directory = open(hidden, O_PATH | O_DIRECTORY | O_CLOEXEC);

	bool is_copied =
		copy->directory < 0
			? fail_to_write(copy->destination, error)
			: copy_node(copy, node, DRAFT_NAME, error) &&
				  move_into_place(copy, tree_node_is_directory(node), error);

	if (copy->directory >= 0)
		close(copy->directory);
	nftw(hidden, remove_entry, MAX_OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS);
	return is_copied;
}

/* Returns the absolute path of the directory that will hold the destination, which is checked. */
static char *find_parent(const struct session *session, const char *destination, GError **error)
{
	g_autofree char *trimmed = g_strdup(destination);
	struct stat state;

	for (size_t end = strlen(trimmed); end > 1 && trimmed[end - 1] == '/'; end--)
		trimmed[end - 1] = '\0';

	g_autofree char *stated = g_path_get_dirname(trimmed), *parent = realpath(stated, NULL);

	if (!parent)
		fail_to_write(destination, error);
	else if (!lstat(trimmed, &state))
		error_set(error, ERROR_OUTPUT, "%s exists already; name a new file or directory",
			  destination);
	else if (trace_set_contains_path(session->trace_set, parent))
		error_set(error, ERROR_OUTPUT, "%s lies in the trace, which ctffs never changes",
			  destination);
	else
		return g_steal_pointer(&parent);
	return NULL;
}

static bool copy_resolved(struct tree_node *node, const char *destination, const char *parent,
			  GError **error)
{
	g_autoptr(scoped_progress) progress = progress_start(node->session->index);
	g_autofree char *damage = NULL;
	struct copy copy = {.destination = destination, .damage = &damage};

	handle_signals(catch_signal);

	bool is_copied = copy_through_hidden_directory(&copy, node, parent, error);

	g_clear_pointer(&progress, progress_stop);
	handle_signals(SIG_DFL);
	if (caught_signal)
		raise(caught_signal);
	if (!is_copied)
		return false;
	output_report_hint(node);
	return !damage ||
	       error_set(error, ERROR_IO,
			 "%s is written, but not all could be read (see problems.txt): %s",
			 destination, damage);
}

bool copy_path(struct session *session, const char *path, const char *destination, GError **error)
{
	g_autofree char *parent = find_parent(session, destination, error);
	g_autoptr(scoped_tree_node) node = parent ? tree_resolve(session->tree, path, error) : NULL;

	return node && tree_node_check(node, error) &&
	       copy_resolved(node, destination, parent, error);
}

enum exit_status copy_run(const struct options *options)
{
	g_autoptr(scoped_session) session = session_new(options);
	G_GNUC_UNUSED g_autoptr(scoped_tree) tree = tree_new(session);
	g_autoptr(GError) error = NULL;
	const char *path = options->operands[0];

	if (!session_load(session, &error))
		return message_fail("%s", error->message);
	if (!copy_path(session, path, options->operands[1], &error))
		return error->code == ERROR_OUTPUT ? message_fail("%s", error->message)
						   : output_path_error(path, error);
	output_report_losses(session);
	return STATUS_DONE;
}
