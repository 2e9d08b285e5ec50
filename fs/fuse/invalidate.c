#include "fs/fuse/invalidate.h"

#include <poll.h>

#include "core/util/timer_thread.h"

#define MOST_SELECTIONS 2048
/* More than the kernel reads ahead. */
#define KEPT_BYTES (2 * MIB)
#define SWEPT_BYTES MIB

struct pages {
	uint64_t inode, offset, size;
};

struct sweeper {
	struct fuse_session *fuse;
	struct selections *selections;
	struct ticker *ticker;
	atomic_bool is_busy, is_stopping;
	pthread_mutex_t lock;
	GQueue pages;
};

static bool drop_pages(struct sweeper *sweeper)
{
	pthread_mutex_lock(&sweeper->lock);

	g_autofree struct pages *pages = g_queue_pop_head(&sweeper->pages);

	pthread_mutex_unlock(&sweeper->lock);
	if (pages)
		fuse_lowlevel_notify_inval_inode(sweeper->fuse, pages->inode, (off_t)pages->offset,
						 (off_t)pages->size);
	return pages;
}

static bool drop_selection(struct sweeper *sweeper)
{
	struct selection *oldest = selections_take_oldest(sweeper->selections, MOST_SELECTIONS);

	if (!oldest)
		return false;

	struct inode directory = {oldest->narrowing == NARROW_WHERE ? KIND_WHERE : KIND_BY_TIME, 0,
				  0, oldest->parent};

	fuse_lowlevel_notify_inval_entry(sweeper->fuse, inode_number(directory), oldest->text,
					 strlen(oldest->text));
	selection_unref(sweeper->selections, oldest, 1);
	return true;
}

static int sweep(void *data)
{
	struct sweeper *sweeper = data;

	sweeper->is_busy = true;
	while (!sweeper->is_stopping && (drop_pages(sweeper) || drop_selection(sweeper)))
		;
	sweeper->is_busy = false;
	return SLEEP_FOREVER;
}

struct sweeper *sweeper_start(struct fuse_session *fuse, struct selections *selections)
{
	struct sweeper *sweeper = g_new0(struct sweeper, 1);

	sweeper->fuse = fuse;
	sweeper->selections = selections;
	pthread_mutex_init(&sweeper->lock, NULL);
	sweeper->ticker = ticker_start(sweep, sweeper, SLEEP_FOREVER, -1);
	return sweeper;
}

void sweeper_stop(struct sweeper *sweeper)
{
	struct pollfd device = {fuse_session_fd(sweeper->fuse), POLLIN, 0};
	struct fuse_buf request = {0};

	/* It may be waiting for a lock that an unanswered request holds. */
	for (sweeper->is_stopping = true; sweeper->is_busy;)
		if (poll(&device, 1, 10) > 0 &&
		    fuse_session_receive_buf(sweeper->fuse, &request) > 0)
			fuse_session_process_buf(sweeper->fuse, &request);
	free(request.mem);
	ticker_stop(sweeper->ticker);
	g_queue_clear_full(&sweeper->pages, g_free);
	pthread_mutex_destroy(&sweeper->lock);
	g_free(sweeper);
}

void sweeper_note_selection(struct sweeper *sweeper)
{
	if (sweeper->ticker)
		ticker_wake(sweeper->ticker);
}

bool sweeper_follow(struct sweeper *sweeper, uint64_t inode, struct trail *trail, uint64_t offset)
{
	LOCK_SCOPE(&sweeper->lock);

	if (offset < trail->from || offset > trail->to + KEPT_BYTES)
		*trail = (struct trail){offset, offset};
	trail->to = MAX(trail->to, offset);
	if (trail->to - trail->from < KEPT_BYTES + SWEPT_BYTES || !sweeper->ticker)
		return false;

	struct pages pages = {inode, trail->from, trail->to - KEPT_BYTES - trail->from};

	trail->from += pages.size;
	g_queue_push_tail(&sweeper->pages, g_memdup2(&pages, sizeof(pages)));
	ticker_wake(sweeper->ticker);
	return true;
}
