#include "core/io/relay_client.h"

#include <endian.h>
#include <unistd.h>

#include "core/util/buffer.h"

#define MAJOR_VERSION 2
#define OLDEST_MINOR_VERSION 4
/* A relay shows its CTF 2 sessions only to a viewer of this version. */
#define MINOR_VERSION 15
#define COMMAND_CONNECTION 1
#define SEEK_BEGINNING 1
#define FLAG_NEW_METADATA 1

enum relay_command {
	CONNECT = 1,
	LIST_SESSIONS,
	ATTACH_SESSION,
	GET_NEXT_INDEX,
	GET_PACKET,
	GET_METADATA,
	GET_NEW_STREAMS,
	CREATE_VIEWER_SESSION,
};

/* Every integer on the wire is big-endian, and no structure has padding. */
#define WIRE __attribute__((packed))

struct WIRE wire_command {
	uint64_t size;
	uint32_t command, version;
};

struct WIRE wire_connect {
	uint64_t viewer;
	uint32_t major, minor, type;
};

struct WIRE wire_session {
	uint64_t id;
	uint32_t timer, viewers, streams;
};

/* Since 2.15 this follows a session, and then the two names do. Before, their sizes were fixed. */
struct WIRE wire_session_2_15 {
	uint32_t host_size, name_size, trace_format;
};

struct WIRE wire_attach {
	uint64_t session, unused;
	uint32_t seek;
};

struct WIRE wire_stream_list {
	uint32_t status, count;
};

struct WIRE wire_stream {
	uint64_t id, trace;
	uint32_t is_metadata;
	char directory[RELAY_PATH_BYTES], name[RELAY_NAME_BYTES];
};

struct WIRE wire_index {
	uint64_t offset, packet_bits, content_bits, begin, end, discarded, stream_class;
	uint32_t status, flags;
};

struct WIRE wire_get_packet {
	uint64_t stream, offset;
	uint32_t size;
};

struct WIRE wire_packet {
	uint32_t status, size, flags;
};

struct WIRE wire_metadata {
	uint64_t size;
	uint32_t status;
};

/* Each table gives the meaning of a command's statuses, which count from 1. */
static const enum relay_status attach_statuses[] = {RELAY_OK, RELAY_BUSY, RELAY_CLOSED,
						    RELAY_CLOSED};
/* The relay answers with an error, and not with a hang-up, for a session that it has forgotten. */
static const enum relay_status new_streams_statuses[] = {RELAY_OK, RELAY_NOTHING_NEW, RELAY_CLOSED,
							 RELAY_CLOSED};
static const enum relay_status index_statuses[] = {RELAY_OK,	 RELAY_NOTHING_NEW, RELAY_CLOSED,
						   RELAY_FAILED, RELAY_BEACON,	    RELAY_CLOSED};
static const enum relay_status packet_statuses[] = {RELAY_OK};
static const enum relay_status metadata_statuses[] = {RELAY_OK, RELAY_NOTHING_NEW, RELAY_CLOSED};

#define MEANING_OF(status, table) meaning_of(be32toh(status), table, G_N_ELEMENTS(table))

static enum relay_status meaning_of(uint32_t status, const enum relay_status *table, size_t count)
{
	return status >= 1 && status <= count ? table[status - 1] : RELAY_FAILED;
}

struct relay_client {
	struct relay_socket socket;
	uint32_t minor_version; /* Both sides speak the lower of their two versions. */
};

bool relay_client_read(struct relay_client *client, void *data, size_t size, GError **error)
{
	return relay_socket_read(&client->socket, data, size, error);
}

/* Sends a command, and reads the part of its reply that has a fixed size. */
static bool call(struct relay_client *client, enum relay_command command, const void *request,
		 size_t request_size, void *reply, size_t reply_size, GError **error)
{
	struct wire_command header = {htobe64(request_size), htobe32(command), 0};
	g_auto(scoped_buffer) message = {0};

	buffer_append(&message, &header, sizeof(header));
	buffer_append(&message, request, request_size);
	return relay_socket_write(&client->socket, message.data, message.length, error) &&
	       relay_client_read(client, reply, reply_size, error);
}

static bool call_with_id(struct relay_client *client, enum relay_command command, uint64_t id,
			 void *reply, size_t reply_size, GError **error)
{
	uint64_t request = htobe64(id);

	return call(client, command, &request, sizeof(request), reply, reply_size, error);
}

static bool greet(struct relay_client *client, GError **error)
{
	struct wire_connect reply = {0},
			    request = {UINT64_MAX, htobe32(MAJOR_VERSION), htobe32(MINOR_VERSION),
				       htobe32(COMMAND_CONNECTION)};
	uint32_t status = 0;

	if (!call(client, CONNECT, &request, sizeof(request), &reply, sizeof(reply), error)) {
		g_prefix_error(error, "this may not be the live port of lttng-relayd: ");
		return false;
	}
	if (be32toh(reply.major) != MAJOR_VERSION || be32toh(reply.minor) < OLDEST_MINOR_VERSION)
		return error_invalid(error,
				     "this is not the live port of lttng-relayd: it answers with "
				     "version %" PRIu32 ".%" PRIu32 ", and ctffs speaks %d.%d",
				     be32toh(reply.major), be32toh(reply.minor), MAJOR_VERSION,
				     MINOR_VERSION);
	client->minor_version = MIN(be32toh(reply.minor), MINOR_VERSION);
	return call(client, CREATE_VIEWER_SESSION, NULL, 0, &status, sizeof(status), error) &&
	       (be32toh(status) == 1 || error_invalid(error, "the relay refuses a new viewer"));
}

struct relay_client *relay_client_new(struct relay_socket relay, GError **error)
{
	struct relay_client *client = g_new(struct relay_client, 1);

	client->socket = relay;
	if (!greet(client, error))
		g_clear_pointer(&client, relay_client_free);
	return client;
}

struct relay_client *relay_client_connect(const char *address, unsigned timeout_seconds,
					  int cancel_descriptor, GError **error)
{
	struct relay_socket relay;

	return relay_socket_connect(&relay, address, timeout_seconds, cancel_descriptor, error)
		       ? relay_client_new(relay, error)
		       : NULL;
}

void relay_client_free(struct relay_client *client)
{
	close(client->socket.descriptor);
	g_free(client);
}

/* The names of `session` must be zeroed. The trace's format is left to its metadata to tell. */
static bool read_names(struct relay_client *client, struct relay_session *session, GError **error)
{
	struct wire_session_2_15 wire = {htobe32(RELAY_HOST_BYTES), htobe32(RELAY_NAME_BYTES), 0};

	if (client->minor_version >= 15 && !relay_client_read(client, &wire, sizeof(wire), error))
		return false;

	uint32_t host_size = be32toh(wire.host_size), name_size = be32toh(wire.name_size);

	if (MAX(host_size, name_size) > RELAY_NAME_BYTES)
		return error_set(error, ERROR_TOO_LARGE,
				 "the relay lists a name of %" PRIu32 " bytes, and the limit is %d",
				 MAX(host_size, name_size), RELAY_NAME_BYTES);
	return relay_client_read(client, session->host, host_size, error) &&
	       relay_client_read(client, session->name, name_size, error);
}

GArray *relay_client_list_sessions(struct relay_client *client, GError **error)
{
	g_autoptr(GArray) sessions = g_array_new(false, false, sizeof(struct relay_session));
	uint32_t count = 0;

	if (!call(client, LIST_SESSIONS, NULL, 0, &count, sizeof(count), error))
		return NULL;
	if (be32toh(count) > MAX_RELAY_SESSIONS) {
		error_set(error, ERROR_TOO_LARGE,
			  "the relay lists %" PRIu32 " sessions, and the limit is %d",
			  be32toh(count), MAX_RELAY_SESSIONS);
		return NULL;
	}
	while (sessions->len < be32toh(count)) {
		struct wire_session wire;

		if (!relay_client_read(client, &wire, sizeof(wire), error))
			return NULL;

		struct relay_session session = {.id = be64toh(wire.id),
						.timer_microseconds = be32toh(wire.timer),
						.viewers = be32toh(wire.viewers),
						.streams = be32toh(wire.streams)};

		if (!read_names(client, &session, error))
			return NULL;
		g_array_append_val(sessions, session);
	}
	return g_steal_pointer(&sessions);
}

bool relay_client_attach(struct relay_client *client, uint64_t session, enum relay_status *status,
			 uint32_t *count, GError **error)
{
	struct wire_attach request = {htobe64(session), 0, htobe32(SEEK_BEGINNING)};
	struct wire_stream_list reply = {0};

	if (!call(client, ATTACH_SESSION, &request, sizeof(request), &reply, sizeof(reply), error))
		return false;
	*status = MEANING_OF(reply.status, attach_statuses);
	*count = *status == RELAY_OK ? be32toh(reply.count) : 0;
	return true;
}

bool relay_client_get_new_streams(struct relay_client *client, uint64_t session,
				  enum relay_status *status, uint32_t *count, GError **error)
{
	struct wire_stream_list reply = {0};

	if (!call_with_id(client, GET_NEW_STREAMS, session, &reply, sizeof(reply), error))
		return false;
	*status = MEANING_OF(reply.status, new_streams_statuses);
	*count = *status == RELAY_OK ? be32toh(reply.count) : 0;
	return true;
}

bool relay_client_read_stream(struct relay_client *client, struct relay_stream *stream,
			      GError **error)
{
	struct wire_stream wire;

	if (!relay_client_read(client, &wire, sizeof(wire), error))
		return false;
	*stream = (struct relay_stream){.id = be64toh(wire.id),
					.trace_id = be64toh(wire.trace),
					.is_metadata = wire.is_metadata != 0};
	memcpy(stream->directory, wire.directory, sizeof(wire.directory));
	memcpy(stream->name, wire.name, sizeof(wire.name));
	return true;
}

bool relay_client_get_next_index(struct relay_client *client, uint64_t stream,
				 struct relay_index *index, GError **error)
{
	struct wire_index reply = {0};

	if (!call_with_id(client, GET_NEXT_INDEX, stream, &reply, sizeof(reply), error))
		return false;
	*index = (struct relay_index){.status = MEANING_OF(reply.status, index_statuses),
				      .offset = be64toh(reply.offset),
				      .size = bytes_for_bits(be64toh(reply.packet_bits)),
				      .end_cycles = be64toh(reply.end),
				      .needs_metadata = be32toh(reply.flags) & FLAG_NEW_METADATA};
	return true;
}

bool relay_client_get_packet(struct relay_client *client, uint64_t stream, uint64_t offset,
			     enum relay_status *status, uint32_t *size, GError **error)
{
	struct wire_get_packet request = {htobe64(stream), htobe64(offset), htobe32(*size)};
	struct wire_packet reply = {0};
	uint32_t wanted = *size;

	if (!call(client, GET_PACKET, &request, sizeof(request), &reply, sizeof(reply), error))
		return false;
	*status = MEANING_OF(reply.status, packet_statuses);
	*size = *status == RELAY_OK ? be32toh(reply.size) : 0;
	if (*status == RELAY_OK && (!*size || *size > wanted))
		return error_invalid(error,
				     "the relay sends %" PRIu32 " bytes of a packet, where %" PRIu32
				     " were asked for",
				     *size, wanted);
	return true;
}

bool relay_client_get_metadata(struct relay_client *client, uint64_t stream,
			       enum relay_status *status, uint64_t *size, GError **error)
{
	struct wire_metadata reply = {0};

	if (!call_with_id(client, GET_METADATA, stream, &reply, sizeof(reply), error))
		return false;
	*status = MEANING_OF(reply.status, metadata_statuses);
	*size = *status == RELAY_OK ? be64toh(reply.size) : 0;
	return true;
}
