/*
 * Receives one live session from a relay, in rounds. A round asks each stream for its new packets,
 * writes them to a spool, and then looks for new metadata, new streams and new domains.
 *
 * The receiver outlives its connections. On a new one the relay starts again from the oldest that
 * it has, and the receiver passes over the metadata and the packets that have arrived before.
 *
 * The caller owns the receiver, which has no lock. One thread at a time may use it. The strings
 * that it hands out never change, and live as long as it does.
 */
#pragma once

#include "core/io/relay_client.h"
#include "core/io/spool.h"

/* All the streams that a session ever has count, also those of ended processes. */
#define MAX_LIVE_STREAMS 100000
#define MAX_LIVE_PACKET_BYTES (UINT64_C(4) << 30)
/* The relay lists a session once for each of its domains, and for each time it was created. */
#define MAX_LIVE_DOMAINS 1000

/* One whole packet, or some metadata, that belongs at the end of a file. */
struct live_piece {
	const char *path;
	uint64_t spool_offset, size;
	const char *loss;      /* what the file has lost; if it is set, the piece has no bytes */
	bool is_only_possible; /* Nobody can tell whether that loss has happened. */
};

/* Every event of this trace whose clock read less than `cycles` has been received. */
struct live_watermark {
	const char *trace_path;
	uint64_t cycles;
};

struct live_round {
	GArray *pieces;	    /* of struct live_piece */
	GArray *watermarks; /* There is one for each trace that still has an open stream. */
	bool has_more;	    /* The relay has more already, so the next round should not wait. */
	bool has_ended;	    /* The session has been destroyed, and all of it has been received. */
};

void live_round_init(struct live_round *round);
void live_round_clear(struct live_round *round);

/* The arguments must outlive the receiver. */
struct live_receiver *live_receiver_new(struct spool *spool, const char *host, const char *session);
void live_receiver_free(struct live_receiver *receiver);
/* Gives the receiver a new connection, which must stay open as long as rounds run on it. */
void live_receiver_connect(struct live_receiver *receiver, struct relay_client *client);
/* Returns whether processes may have buffers of their own, which the relay forgets as they end. */
bool live_receiver_may_miss_processes(const struct live_receiver *receiver);

/*
 * Appends to the pieces of `round`, and replaces the rest of it. The first round of a connection
 * fails with ERROR_NOT_FOUND if the relay has no such session. After a failure the pieces are still
 * valid. Rounds may go on, with a new connection, only if it was an ERROR_IO.
 */
bool live_receiver_run_round(struct live_receiver *receiver, struct live_round *round,
			     GError **error);
