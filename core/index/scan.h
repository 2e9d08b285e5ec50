/*
 * The scan that builds an index. Each stream is decoded and measured on the pool, a batch of
 * events ahead (lane.c); one thread merges the batches and cuts chunks (scan.c). No event is
 * rendered, and the merge sees only a small sample of each.
 */
#pragma once

#include "core/index/event_index.h"

struct sample {
	uint64_t cycles, position;
	uint32_t packet;
	uint32_t name;
	uint32_t length; /* of its line */
	uint32_t weight;
};

/* The cursors that batches take turns with, so that there need not be one for each stream. */
struct readers {
	pthread_mutex_t lock;
	GSList *idle;
};

/* Decodes one row of packets in batches. Only its job, or who waited for it, touches it. */
struct lane {
	struct job job;
	struct index *index;
	struct readers *readers;
	const GPtrArray *packets;
	struct place place;
	nanos previous_time;
	bool is_drained;

	struct sample *batch;
	size_t batch_length, batch_capacity;
};

void lane_init(struct lane *lane, struct index *index, struct readers *readers,
	       const GPtrArray *packets);
void readers_clear(struct readers *readers, const struct ruler *ruler);

struct scan *scan_new(struct index *index);
void scan_free(struct scan *scan);
/* Adds a chunk to the index, unless no event is left. */
bool scan_chunk(struct scan *scan);
void scan_reopen(struct scan *scan);
