#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>

#include "fs/cli/commands.h"
#include "fs/fuse/mount.h"

static const char help[] =
	"Usage: ctffs TRACE MOUNTPOINT [-f] [-o OPTIONS]  mount read-only (-f: stay in front)\n"
	"       ctffs cat TRACE [PATH...] [-o OPTIONS]    print files (default events/all.txt)\n"
	"       ctffs ls TRACE [PATH] [-o OPTIONS]        list a directory\n"
	"       ctffs check TRACE [-o OPTIONS]            print every problem and breach\n"
	"       ctffs --help | --version\n"
	"\n"
	"Shows Common Trace Format traces as plain files. TRACE is a directory, searched for\n"
	"`metadata` files, or a file in a trace. Unmount with `fusermount3 -u MOUNTPOINT`.\n"
	"\n"
	"Options, separated by commas; any other goes to FUSE:\n"
	"  clock=STYLE    times as local (default), utc, date, seconds or cycles\n"
	"  no_delta       leave out the time since the line before\n"
	"  threads=N      default: the processors that ctffs may use\n"
	"  cache=DIR      where the index is kept; default $XDG_CACHE_HOME/ctffs\n"
	"  nocache        keep no index\n"
	"  metadata=FILE  metadata kept apart; TRACE may then be one stream file\n"
	"  keyfile=FILE   the key of encrypted packets, in hex\n"
	"  lazy           return before the events are read\n"
	"  follow         show what a tracer goes on writing\n"
	"  nonempty       mount over a directory that holds files\n"
	"\n"
	"Exit status: 0 done, 1 the trace or path is at fault, 2 usage.\n"
	"`ctffs cat TRACE README` shows what to try on a trace; see also ctffs(1).\n";

static enum exit_status run(const struct options *options)
{
	switch (options->command) {
	case COMMAND_MOUNT:
		return run_mount(options);
	case COMMAND_CAT:
		return run_cat(options);
	case COMMAND_LS:
		return run_ls(options);
	case COMMAND_CHECK:
		return run_check(options);
	default:
		fputs(options->command == COMMAND_HELP ? help : "ctffs " PACKAGE_VERSION "\n",
		      stdout);
		return fflush(stdout) ? STATUS_FAULT : STATUS_DONE;
	}
}

int main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;
	struct options options;
	enum exit_status status = STATUS_USAGE;

	/* A cache past `ulimit -f` is a failed write, and no reason to die. */
	signal(SIGXFSZ, SIG_IGN);
#ifdef M_MMAP_THRESHOLD
	/* Left to itself, glibc keeps freed buffers in the heap of each thread that had one. */
	mallopt(M_MMAP_THRESHOLD, (int)(512 * KIB));
	mallopt(M_TRIM_THRESHOLD, (int)MIB);
#endif
	tzset();
	if (options_parse(&options, argc, argv, &error))
		status = run(&options);
	else
		complain("%s; see `ctffs --help`", error->message);
	options_clear(&options);
	return (int)status;
}
