#include "fs/session/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "core/util/timer_thread.h"

#define QUIET_MILLISECONDS 300
#define REDRAW_MILLISECONDS 100
#define WIPE_LINE "\r\033[K"

struct progress {
	const struct event_index *index;
	uint64_t total;
	bool is_drawn;
	struct timer_thread *timer;
};

/* A total of 0 is unknown. */
static void draw_line(const char *activity, uint64_t done, uint64_t total)
{
	g_autofree char *size = g_format_size(total ? total : done);

	if (total)
		fprintf(stderr, WIPE_LINE "ctffs: %s, %.0f%% of %s", activity,
			100.0 * (double)MIN(done, total) / (double)total, size);
	else
		fprintf(stderr, WIPE_LINE "ctffs: %s, %s so far", activity, size);
}

static int draw(void *data)
{
	struct progress *progress = data;

	draw_line("reading events", progress->index->scanned_bytes, progress->total);
	progress->is_drawn = true;
	return REDRAW_MILLISECONDS;
}

struct progress *progress_start(const struct event_index *index)
{
	if (index->is_complete || !index->trace_set->packets->len || !isatty(STDERR_FILENO))
		return NULL;

	struct progress *progress = g_new0(struct progress, 1);

	progress->index = index;
	FOR_EACH (const struct packet, packet, index->trace_set->packets)
		progress->total += packet->size;
	progress->timer = timer_thread_start(draw, progress, QUIET_MILLISECONDS, -1);
	return progress;
}

void progress_stop(struct progress *progress)
{
	timer_thread_stop(progress->timer);
	if (progress->is_drawn)
		fputs(WIPE_LINE, stderr);
	g_free(progress);
}

void progress_show_unpacking(uint64_t done, uint64_t total, bool is_finished, void *data)
{
	struct unpacking_progress *progress = data;
	int64_t now = g_get_monotonic_time();

	if (is_finished) {
		if (progress->is_drawn)
			fputs(WIPE_LINE, stderr);
		*progress = (struct unpacking_progress){0};
	} else if (!progress->next_draw) {
		progress->next_draw = now + QUIET_MILLISECONDS * G_TIME_SPAN_MILLISECOND;
	} else if (now >= progress->next_draw && isatty(STDERR_FILENO)) {
		draw_line("unpacking", done, total);
		progress->is_drawn = true;
		progress->next_draw = now + REDRAW_MILLISECONDS * G_TIME_SPAN_MILLISECOND;
	}
}
