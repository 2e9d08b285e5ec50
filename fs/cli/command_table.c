#include "fs/cli/commands.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "core/io/source.h"
#include "fs/session/progress.h"
#include "fs/tree/tree.h"
#include "render/reports/trace_tables.h"

#define COPY_BYTES MIB

static bool write_out(const void *data, size_t size, GError **error)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = write(STDOUT_FILENO, (const char *)data + done, size - done);

		if (written >= 0)
			done += written;
		else if (errno == EAGAIN)
			poll(&(struct pollfd){STDOUT_FILENO, POLLOUT, 0}, 1, -1);
		else if (errno != EINTR)
			return fail_as(error, errno, "cannot write: %s", g_strerror(errno));
	}
	return true;
}

static enum exit_status blame_path(const char *path, const GError *error)
{
	if (error->code != EINVAL || !strchr(error->message, '\n'))
		return complain("%s: %s", path, error->message);
	/* The reason for a selection's fault has several lines, and is escaped already. */
	complain("%s:", path);
	fprintf(stderr, "%s\n", error->message);
	return STATUS_FAULT;
}

static bool fill(struct session *session, struct inode inode, struct buffer *out, GError **error)
{
	G_GNUC_UNUSED g_autoptr(scoped_progress) progress = progress_start(session->index);

	return kinds[inode.kind].fill(session, inode, out, error);
}

static bool print_extent(struct session *session, struct extent extent, GError **error)
{
	g_autofree char *block = g_malloc(COPY_BYTES);

	for (uint64_t done = 0; done < extent.size; done += COPY_BYTES) {
		size_t size = MIN(extent.size - done, COPY_BYTES);

		if (!file_read(session->catalog, extent.file, extent.offset + done, block, size,
			       error) ||
		    !write_out(block, size, error))
			return false;
	}
	return true;
}

static bool print_events(struct session *session, struct inode inode, GError **error)
{
	struct stat output;
	/* What goes to a pipe may come out on the terminal, over the progress line. */
	bool goes_to_file = !fstat(STDOUT_FILENO, &output) && S_ISREG(output.st_mode);
	G_GNUC_UNUSED g_autoptr(scoped_progress) progress =
		goes_to_file ? progress_start(session->index) : NULL;
	struct subject subject = inode_subject(session, inode);
	struct view *view = view_new(session, &subject);
	bool is_printed = view_print(view, write_out, error);
	g_autofree char *damage = is_printed ? view_damage(view) : NULL;

	view_free(view);
	return damage ? fail_as(error, EIO, "not all could be read (see problems.txt): %s", damage)
		      : is_printed;
}

static bool print_file(struct session *session, struct inode inode, GError **error)
{
	const struct kind_info *info = &kinds[inode.kind];
	g_auto(scoped_buffer) bytes = {0};

	if (info->type == S_IFDIR) {
		g_autofree char *fault = selection_fault(session->selections, inode.selection);

		return fail_as(error, fault ? EINVAL : EISDIR, "%s",
			       fault ? fault : g_strerror(EISDIR));
	}
	if (info->subject)
		return print_events(session, inode, error);
	if (info->extent)
		return print_extent(session, info->extent(session, inode), error);
	return fill(session, inode, &bytes, error) && write_out(bytes.data, bytes.length, error);
}

/* Of a trace that cannot be read, these still help to find out why. */
static bool tells_of_metadata(struct inode inode)
{
	return inode.kind == KIND_METADATA || inode.kind == KIND_TRACE_METADATA ||
	       inode.kind == KIND_PROBLEMS;
}

enum exit_status run_cat(const struct options *options)
{
	g_autoptr(scoped_session) session = session_new(options);
	g_autoptr(GError) refusal = NULL;
	char *everything[] = {"events/all.txt", NULL};
	enum exit_status status =
		session_load(session, &refusal) ? STATUS_DONE : complain("%s", refusal->message);

	/* Fewer, larger writes to a pipe mean fewer switches between the two ends. */
	fcntl(STDOUT_FILENO, F_SETPIPE_SZ, (int)MIB);
	for (char **path = *options->operands ? options->operands : everything; *path; path++) {
		g_autoptr(GError) error = NULL;
		struct inode inode;

		if (tree_resolve(session, *path, &inode, &error)) {
			if (!refusal || tells_of_metadata(inode))
				print_file(session, inode, &error);
			selection_unref(session->selections, inode.selection, 1);
		}
		if (error && !refusal)
			status = blame_path(*path, error);
	}
	return status;
}

static bool print_directory(struct session *session, struct inode directory, GError **error)
{
	g_auto(scoped_buffer) listing = {0}, name = {0}, out = {0};
	struct inode child;

	if (kinds[directory.kind].fill && !fill(session, directory, &listing, error))
		return false;
	for (uint64_t position = 0;
	     tree_list(session, directory, &listing, &position, &child, &name);)
		buffer_printf(&out, "%s\n", buffer_string(&name));
	return write_out(out.data, out.length, error);
}

enum exit_status run_ls(const struct options *options)
{
	g_autoptr(scoped_session) session = session_new(options);
	g_autoptr(GError) error = NULL;
	const char *path = *options->operands ? *options->operands : "";
	g_autofree char *line = g_strconcat(path, "\n", NULL);
	struct inode inode;

	if (!session_load(session, &error))
		return complain("%s", error->message);
	if (!tree_resolve(session, path, &inode, &error))
		return blame_path(path, error);
	if (kinds[inode.kind].type == S_IFDIR)
		print_directory(session, inode, &error);
	else
		write_out(line, strlen(line), &error);
	selection_unref(session->selections, inode.selection, 1);
	return error ? blame_path(path, error) : STATUS_DONE;
}

static void read_everything(struct session *session)
{
	G_GNUC_UNUSED g_autoptr(scoped_progress) progress = progress_start(session->index);
	g_autoptr(GPtrArray) traces = catalog_distinct_traces(session->catalog);

	FOR_EACH (const struct trace, trace, traces)
		schema_check(trace_schema(trace),
			     &(struct reporter){session->catalog->problems, trace->metadata_name});
	index_complete(session->index);
}

enum exit_status run_check(const struct options *options)
{
	g_autoptr(scoped_session) session = session_new(options);
	g_autoptr(GError) error = NULL;
	g_auto(scoped_buffer) lines = {0};

	if (!session_load(session, &error) &&
	    !problems_count_errors(session->catalog->problems, NULL, true))
		return complain("%s", error->message);
	g_clear_error(&error);
	read_everything(session);
	put_problems(&lines, session->index, true);
	if (!write_out(lines.data, lines.length, &error))
		return complain("%s", error->message);

	uint64_t errors = problems_count_errors(session->catalog->problems, NULL, true) +
			  problems_count_errors(session->index->problems, NULL, true);

	return errors ? complain("%s: %" PRIu64 " error%s", options->trace, errors, plural(errors))
		      : STATUS_DONE;
}
