/*
 * A connection to the viewer port of lttng-relayd. It speaks versions 2.4 to 2.15 of the LTTng
 * live protocol, in which the viewer sends one command and then reads its reply.
 *
 * The relay's bytes are untrusted. No reply makes this module allocate more than a stated limit,
 * and every wait has a timeout. After any error the connection is of no further use.
 *
 * The caller owns the client, which has no lock. One thread at a time may use it.
 */
#pragma once

#include "core/io/relay_socket.h"

#define RELAY_TIMEOUT_SECONDS 30
#define MAX_RELAY_SESSIONS 65536

#define RELAY_HOST_BYTES 64
#define RELAY_NAME_BYTES 255
#define RELAY_PATH_BYTES 4096

/* One session of LTTng is one of these for each of its domains, all with the same name. */
struct relay_session {
	uint64_t id;
	uint32_t timer_microseconds; /* 0 if the session is not live */
	uint32_t viewers, streams;
	char host[RELAY_NAME_BYTES + 1], name[RELAY_NAME_BYTES + 1];
};

struct relay_stream {
	uint64_t id, trace_id;
	bool is_metadata;
	char directory[RELAY_PATH_BYTES + 1], name[RELAY_NAME_BYTES + 1];
};

/* Each command has its own numbers for the status. These are what they mean. */
enum relay_status {
	RELAY_OK,
	RELAY_NOTHING_NEW,
	RELAY_BEACON, /* The stream has no new packet, and will never have one before a time. */
	RELAY_CLOSED,
	RELAY_BUSY, /* Another viewer is attached. */
	RELAY_FAILED,
};

/* The next packet of a stream, or a beacon. */
struct relay_index {
	enum relay_status status;
	uint64_t offset, size; /* in bytes of the relay's file */
	uint64_t end_cycles;
	bool needs_metadata;
};

/* Connects, as relay_socket_connect() does, and agrees on the version of the protocol. */
struct relay_client *relay_client_connect(const char *address, unsigned timeout_seconds,
					  int cancel_descriptor, GError **error);
/* Does the same on a socket that is open already. The client closes it, also if this fails. */
struct relay_client *relay_client_new(struct relay_socket relay, GError **error);
void relay_client_free(struct relay_client *client);

/* Returns a new array of struct relay_session, or NULL. */
GArray *relay_client_list_sessions(struct relay_client *client, GError **error);

/*
 * After each of these two, the caller must call relay_client_read_stream() `*count` times. A stream
 * is read from the first packet that the relay still has.
 */
bool relay_client_attach(struct relay_client *client, uint64_t session, enum relay_status *status,
			 uint32_t *count, GError **error);
bool relay_client_get_new_streams(struct relay_client *client, uint64_t session,
				  enum relay_status *status, uint32_t *count, GError **error);
bool relay_client_read_stream(struct relay_client *client, struct relay_stream *stream,
			      GError **error);

bool relay_client_get_next_index(struct relay_client *client, uint64_t stream,
				 struct relay_index *index, GError **error);

/*
 * After each of these two, the caller must read `*size` bytes with relay_client_read(). The first
 * asks for `*size` bytes of a packet, and gets from 1 to that many if the status is RELAY_OK.
 */
bool relay_client_get_packet(struct relay_client *client, uint64_t stream, uint64_t offset,
			     enum relay_status *status, uint32_t *size, GError **error);
bool relay_client_get_metadata(struct relay_client *client, uint64_t stream,
			       enum relay_status *status, uint64_t *size, GError **error);
bool relay_client_read(struct relay_client *client, void *data, size_t size, GError **error);
