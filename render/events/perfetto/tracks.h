/*
 * Decides on which track of a timeline a record is shown, and names the tracks.
 *
 * The Trace Event Format knows only processes and threads. A CPU, or a stream whose threads are
 * unknown, is therefore a made-up thread of a made-up process, with numbers above any that Linux
 * gives out. Each host after the first has a multiple of 10,000,000 added to its numbers.
 *
 * The caller owns each structure here, and none has a lock.
 */
#pragma once

#include "core/analyses/event_table.h"
#include "render/events/format.h"

struct track_id {
	int64_t pid, tid;
};

/* The tracks that one block uses. A zeroed set is empty. */
struct track_set {
	struct key_set ids, names;
	struct buffer tracks; /* a struct track for each id */
};

/* Where a record comes from. */
struct track_owner {
	uint32_t host;
	struct event_thread thread;
	const struct stream *stream; /* NULL for a span that has no event */
};

/* Returns the track of a thread. If the thread is unknown, that is the track of the stream. */
struct track_id track_of_thread(struct track_set *set, const struct track_owner *owner);
/* Returns the track of a span that is shown as `placement` says. */
struct track_id track_of_span(struct track_set *set, const struct track_owner *owner,
			      const struct span_kind *kind, enum span_track placement);

/* Appends what tracks_put_names() needs to know about the tracks of a block. */
void track_set_report(const struct track_set *set, struct buffer *report);
void track_set_clear(struct track_set *set);

/* Appends the events that name the processes and threads of all blocks, with commas between. */
bool tracks_put_names(const struct system *system, const struct block_report *blocks,
		      size_t block_count, struct spill_buffer *out, GError **error);
