#include "fs/fuse/loop.h"

#include <errno.h>

#define MAX_IDLE_THREADS 16

void loop_configure(struct fuse_conn_info *connection)
{
	connection->max_background = MAX_REQUESTS;
	connection->congestion_threshold = MAX_REQUESTS * 3 / 4;
}

#ifdef HAVE_FUSE_312
/* Since version 3.12, libfuse stops at 10 threads unless it is told otherwise. */
int loop_run(struct fuse_session *fuse)
{
	struct fuse_loop_config *config = fuse_loop_cfg_create();

	if (!config)
		return -ENOMEM;
	fuse_loop_cfg_set_max_threads(config, MAX_REQUESTS);
	fuse_loop_cfg_set_idle_threads(config, MAX_IDLE_THREADS);

	int result = fuse_session_loop_mt(fuse, config);

	fuse_loop_cfg_destroy(config);
	return result;
}
#else
int loop_run(struct fuse_session *fuse)
{
	return fuse_session_loop_mt(
		fuse, &(struct fuse_loop_config){.max_idle_threads = MAX_IDLE_THREADS});
}
#endif
