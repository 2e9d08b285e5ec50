#include <malloc.h>
#include <signal.h>
#include <time.h>

#include "fs/cli/command_table.h"
#include "fs/cli/convert.h"
#include "fs/cli/options.h"

static void prepare_process(void)
{
	/* A write past `ulimit -f` should fail like any other, and not end the process. */
	signal(SIGXFSZ, SIG_IGN);
#ifdef M_MMAP_THRESHOLD
	/* By default, glibc keeps freed buffers in the heap of every thread that has used one. */
	mallopt(M_MMAP_THRESHOLD, (int)(512 * KIB));
	mallopt(M_TRIM_THRESHOLD, (int)MIB);
#endif
	tzset();
}

int main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;
	struct options options;
	enum exit_status status = STATUS_USAGE;

	prepare_process();
	if (convert_is_wanted(argv))
		return (int)convert_main(argc, argv);
	options_init(&options);
	if (options_parse(&options, argc, argv, &error))
		status = command_table_row(options.command)->run(&options);
	else
		message_fail("%s; see `ctffs --help`", error->message);
	options_clear(&options);
	return (int)status;
}
