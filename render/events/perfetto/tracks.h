/*
 * Decides on which track of a timeline a record is shown, and names the tracks.
 *
 * The Trace Event Format knows only processes and threads. A CPU, or a stream whose threads are
 * unknown, is therefore a made-up thread of a made-up process, with numbers above any that Linux
 * gives out. Each host after the first has a multiple of 10,000,000 added to its numbers.
 *
 * The caller owns each structure here, and none has a lock. The hosts never change once made.
 */
#pragma once

#include "core/analysis/span.h"
#include "render/events/format.h"

struct track_id {
	int64_t pid, tid;
};

struct hosts {
	GArray *numbers;  /* `numbers` has the uint32_t number of each trace's host. */
	GPtrArray *names; /* `names` has the name of each host, which belongs to the trace set. */
};

/* These are the tracks that one block uses. A zeroed set is empty. */
struct track_set {
	GHashTable *tracks;
	struct track *last_used;
};

struct hosts hosts_find(const struct trace_set *trace_set);
void hosts_clear(struct hosts *hosts);

/* Returns the track of a thread. If the thread is unknown, that is the track of the stream. */
struct track_id track_of_thread(struct track_set *set, const struct hosts *hosts,
				const struct event_thread *thread, const struct packet *packet);
/* Returns the track of a span that is shown as `placement` says. */
struct track_id track_of_span(struct track_set *set, const struct hosts *hosts,
			      const struct span_kind *kind, enum span_track placement,
			      const struct span *span);
/* Appends what tracks_put_names() needs to know about the tracks of a block. */
void track_set_report(const struct track_set *set, struct buffer *report);
void track_set_clear(struct track_set *set);

/* Appends the events that name the processes and threads of all blocks, with commas between. */
void tracks_put_names(const struct hosts *hosts, const struct block_report *blocks,
		      size_t block_count, struct buffer *out);
