/*
 * What one scan of the events learns: the chunks, the totals of each track, the problems.
 *
 * An index is built on demand, a chunk at a time, by whoever first asks for a chunk that is not
 * there; so all who need the scan share it, and `ctffs cat` prints while it runs.
 */
#pragma once

#include "core/index/chunk.h"
#include "core/util/thread_pool.h"

/* Lets the scan size lines of text without knowing what they look like. */
struct ruler {
	/* The length of the cursor's event, if its delta is a usual one. `state` starts zeroed. */
	size_t (*measure)(const struct ruler *ruler, void *state, struct cursor *cursor);
	size_t state_size;
	void (*clear_state)(void *state);
	/* What a delta of at least `usual_delta`, either way, adds to that. */
	size_t (*delta_excess)(const struct ruler *ruler, nanos delta);
	uint64_t usual_delta;
	bool counts_cycles; /* deltas are between cycles, not times */
};

struct track {
	struct span span;
	uint64_t events, bytes;
};

struct index {
	struct catalog *catalog;
	struct pool *pool;
	const struct ruler *ruler; /* with none, all sizes are 0 */
	GPtrArray *row;		   /* the packets that it covers; NULL for all streams */
	struct problems *problems;

	/* Until it is complete, these need the lock. */
	GPtrArray *chunks;
	GArray *tracks;
	nanos first_time; /* NANOS_MAX while no event has had one */

	atomic_bool is_complete;
	atomic_uint_fast64_t scanned_bytes;
	pthread_mutex_t lock;
	struct scan *scan;
	/* Called with the lock held, when a scan has reached the end. */
	void (*on_complete)(struct index *index, void *data);
	void *on_complete_data;
};

/* Takes `row`, a list of packets to read in that order, or NULL. */
struct index *index_new(struct catalog *catalog, struct pool *pool, const struct ruler *ruler,
			GPtrArray *row);
void index_free(struct index *index);

/* Scans as far as needed. NULL past the last chunk, or once the catalog is closing. */
const struct chunk *index_chunk(struct index *index, size_t number);
/* Scans to the end. False if the catalog is closing. */
bool index_complete(struct index *index);
/* Has the scan go on, after the catalog has been refreshed. Needs the index alone. */
void index_reopen(struct index *index);
/* The time of the first event, which takes no more than one chunk to learn. */
nanos index_first_time(struct index *index);

/* These need a complete index. */
struct track index_track(const struct index *index, size_t track);
void index_save(struct index *index, struct buffer *out);
/* Completes a new index from what was saved. If that fails, the index is as it was. */
bool index_load(struct index *index, struct varint_reader *in);

static inline size_t index_row_count(const struct index *index)
{
	return index->row ? 1 : index->catalog->streams->len;
}

static inline const GPtrArray *index_row(const struct index *index, size_t row)
{
	return index->row ? index->row
			  : ((struct stream *)index->catalog->streams->pdata[row])->packets;
}
