#include "fs/session/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "core/util/timer_thread.h"

#define QUIET_MILLISECONDS 300
#define REDRAW_MILLISECONDS 100
#define WIPE_LINE "\r\033[K"

struct progress {
	const struct event_index *index;
	uint64_t total, read_before;
	int64_t started_at;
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

static uint64_t bytes_read(const struct trace_set *trace_set)
{
	uint64_t bytes = 0;

	FOR_EACH (const struct trace_input, input, trace_set->inputs)
		bytes += input->source ? input->source->bytes_read : 0;
	return bytes;
}

/* Nobody knows beforehand how many passes an answer will take, so this has no percentage. */
static void draw_later_work(const struct progress *progress)
{
	g_autofree char *size =
		g_format_size(bytes_read(progress->index->trace_set) - progress->read_before);

	fprintf(stderr, WIPE_LINE "ctffs: working for %.1f s, %s read",
		(double)(g_get_monotonic_time() - progress->started_at) / G_TIME_SPAN_SECOND, size);
}

static int draw(void *data)
{
	struct progress *progress = data;

	if (progress->index->is_complete)
		draw_later_work(progress);
	else
		draw_line("reading events", progress->index->scanned_bytes, progress->total);
	progress->is_drawn = true;
	return REDRAW_MILLISECONDS;
}

struct progress *progress_start(const struct event_index *index)
{
	if (!index->trace_set->packets->len || !isatty(STDERR_FILENO))
		return NULL;

	struct progress *progress = g_new0(struct progress, 1);

	progress->index = index;
	progress->read_before = bytes_read(index->trace_set);
	progress->started_at = g_get_monotonic_time();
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
