#include "fs/fuse/mount.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/util/timer_thread.h"
#include "fs/fuse/backward_reader.h"
#include "fs/fuse/loop.h"
#include "fs/fuse/mount_point.h"
#include "fs/fuse/operations.h"
#include "fs/session/follower.h"
#include "fs/session/progress.h"

#define FUSE_DEVICE "/dev/fuse"
#define WITHOUT_FUSE "`ctffs cat TRACE [PATH]` prints the same files with no mount"

struct mount {
	const struct options *options;
	struct mount_point point;
	struct server server;
	struct follower *follower;
	int parent; /* The parent process waits on this pipe. It is -1 in the foreground. */
};

static bool lies_within(const char *path, const char *directory)
{
	g_autofree char *inner = g_build_filename(path, "/", NULL);
	g_autofree char *outer = g_build_filename(directory, "/", NULL);

	return g_str_has_prefix(inner, outer);
}

/* A mount that serves its own trace would wait on itself. */
static bool hides_trace(const struct mount *mount)
{
	for (const char *const *path = mount->options->inputs.more_paths; path && *path; path++)
		if (lies_within(*path, mount->point.path))
			return true;
	return lies_within(mount->server.session->path, mount->point.path);
}

static struct fuse_session *new_fuse_session(struct mount *mount)
{
	struct fuse_args arguments = FUSE_ARGS_INIT(0, NULL);
	g_autofree char *source = g_strconcat("fsname=", mount->server.session->path, NULL);
	char *list = NULL;

	fuse_opt_add_opt_escaped(&list, source);
	FOR_EACH (const char, option, mount->options->fuse_options)
		fuse_opt_add_opt_escaped(&list, option);
	/* Checking permissions makes the kernel learn a file's true size before any open of it. */
	fuse_opt_add_opt(&list, "ro,default_permissions,subtype=ctffs");
	fuse_opt_add_arg(&arguments, "ctffs");
	fuse_opt_add_arg(&arguments, "-o");
	fuse_opt_add_arg(&arguments, list);

	struct fuse_session *fuse = fuse_session_new(&arguments, &server_operations,
						     sizeof(server_operations), &mount->server);

	fuse_opt_free_args(&arguments);
	free(list);
	return fuse;
}

static bool read_trace(struct mount *mount, GError **error)
{
	struct session *session = mount->server.session;

	session->trace_set->options.source.excluded_path = mount->point.path;
	if (session->trace_set->options.follow)
		mount->follower = follower_new(session);
	if (!session_load(session, error))
		return false;
	if (!mount->options->is_lazy) {
		G_GNUC_UNUSED g_autoptr(scoped_progress) progress = progress_start(session->index);

		index_complete(session->index);
	}
	if (session_count_errors(session, false))
		message_fail("warning: not all of the trace can be read; see %s/problems.txt",
			     mount->options->operands[0]);
	return true;
}

/* Leaves the terminal and tells the parent. Returns false if the parent has gone meanwhile. */
static bool detach(struct mount *mount)
{
	if (mount->parent < 0)
		return true;

	int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);

	setsid();
	for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
		dup2(nothing, descriptor);
	close(nothing);

	bool is_told = !chdir("/") && write(mount->parent, "", 1) == 1;

	close(mount->parent);
	return is_told;
}

static int scan(void *session)
{
	session_scan(session);
	return SLEEP_FOREVER;
}

static enum exit_status serve(struct mount *mount)
{
	struct server *server = &mount->server;
	struct timer_thread *scanner =
		mount->options->is_lazy ? timer_thread_start(scan, server->session, 0, -1) : NULL;

	server_start(server, mount->point.path);

	int result = detach(mount) ? loop_run(server->fuse) : 0;

	session_cancel_all(server->session);
	timer_thread_stop(scanner);
	g_clear_pointer(&mount->follower, follower_free);
	server_stop(server);
	return result < 0 ? message_fail("%s: %s", mount->point.path, g_strerror(-result))
			  : STATUS_DONE;
}

static enum exit_status mount_and_serve(struct mount *mount)
{
	struct fuse_session *fuse = mount->server.fuse;
	const char *point = mount->options->operands[0];
	g_autoptr(GError) error = NULL;
	enum exit_status status;

	if (!read_trace(mount, &error) ||
	    (mount->follower && !follower_start(mount->follower, &error)))
		return message_fail("%s", error->message);
	/* From here on a signal must leave neither a mount nor a directory behind. */
	fuse_set_signal_handlers(fuse);
	backward_reader_defer_signals();
	if (!mount_point_make(&mount->point, &error))
		status = message_fail("%s: %s", point, error->message);
	else if (fuse_session_mount(fuse, mount->point.path))
		status = message_fail("%s: FUSE cannot mount here (is the package fuse3 "
				      "installed?); " WITHOUT_FUSE,
				      point);
	else
		status = serve(mount);
	fuse_session_unmount(fuse);
	mount_point_unmake(&mount->point);
	fuse_remove_signal_handlers(fuse);
	return status;
}

static enum exit_status run_server(struct mount *mount)
{
#ifdef M_ARENA_MAX
	/* Any thread that waits may run a job, and each heap keeps what was freed in it. */
	mallopt(M_ARENA_MAX, (int)mount->options->threads);
#endif
	g_autoptr(scoped_session) session = session_new(mount->options);

	mount->server.session = session;
	if (hides_trace(mount))
		return message_fail("%s: a mount there would hide the trace itself",
				    mount->options->operands[0]);
	mount->server.fuse = new_fuse_session(mount);
	if (!mount->server.fuse)
		return STATUS_USAGE;

	enum exit_status status = mount_and_serve(mount);

	g_clear_pointer(&mount->follower, follower_free);
	fuse_session_destroy(mount->server.fuse);
	return status;
}

/* The child writes a byte once it has mounted. If it ends instead, it has printed the reason. */
static enum exit_status await_child(pid_t child, int pipe)
{
	int status = 0;

	if (read(pipe, &(char){0}, 1) == 1)
		return STATUS_DONE;
	waitpid(child, &status, 0);
	if (WIFSIGNALED(status))
		return message_fail("ended before it had mounted: %s",
				    g_strsignal(WTERMSIG(status)));
	return WEXITSTATUS(status) ? WEXITSTATUS(status) : STATUS_FAULT;
}

/* The fork comes before any thread starts, since the child would not inherit the threads. */
static enum exit_status run_in_background(struct mount *mount)
{
	int ends[2];
	pid_t child = pipe2(ends, O_CLOEXEC) ? -1 : fork();

	if (child < 0)
		return message_fail("cannot start: %s", g_strerror(errno));
	close(ends[child ? 1 : 0]);
	mount->parent = ends[1];
	return child ? await_child(child, ends[0]) : run_server(mount);
}

enum exit_status mount_run(const struct options *options)
{
	struct mount mount = {.options = options, .parent = -1};
	g_autoptr(GError) error = NULL;

	if (access(FUSE_DEVICE, R_OK | W_OK))
		return message_fail("FUSE is not available (" FUSE_DEVICE ": %s); " WITHOUT_FUSE,
				    g_strerror(errno));
	if (!mount_point_check(&mount.point, options->operands[0], options->allows_nonempty,
			       &error))
		return message_fail("%s: %s", options->operands[0], error->message);

	enum exit_status status =
		options->is_foreground ? run_server(&mount) : run_in_background(&mount);

	g_free(mount.point.path);
	return status;
}
