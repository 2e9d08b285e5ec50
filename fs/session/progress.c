#include "fs/session/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "core/util/timer_thread.h"

#define QUIET_MILLISECONDS 300
#define REDRAW_MILLISECONDS 100
#define WIPE_LINE "\r\033[K"

struct progress {
	const struct index *index;
	uint64_t total;
	bool is_drawn;
	struct ticker *ticker;
};

static int draw(void *data)
{
	struct progress *progress = data;
	uint64_t done = MIN(progress->index->scanned_bytes, progress->total);
	g_autofree char *total = g_format_size(progress->total);

	fprintf(stderr, WIPE_LINE "ctffs: reading events, %.0f%% of %s",
		100.0 * (double)done / (double)progress->total, total);
	progress->is_drawn = true;
	return REDRAW_MILLISECONDS;
}

struct progress *progress_start(const struct index *index)
{
	if (index->is_complete || !index->catalog->packets->len || !isatty(STDERR_FILENO))
		return NULL;

	struct progress *progress = g_new0(struct progress, 1);

	progress->index = index;
	FOR_EACH (const struct packet, packet, index->catalog->packets)
		progress->total += packet->size;
	progress->ticker = ticker_start(draw, progress, QUIET_MILLISECONDS, -1);
	return progress;
}

void progress_stop(struct progress *progress)
{
	ticker_stop(progress->ticker);
	if (progress->is_drawn)
		fputs(WIPE_LINE, stderr);
	g_free(progress);
}
