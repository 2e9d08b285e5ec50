#include "core/io/live_receiver.h"

#include "core/io/live_paths.h"
#include "core/io/source.h"
#include "core/util/arena.h"

/* A packet is asked for in parts of this size, so that each arrives well within the timeout. */
#define TRANSFER_BYTES (256 * KIB)
/* A stream that has this many packets in one round lets the others have their turn. */
#define MAX_REPLIES_PER_TURN 32
/* LTTng puts the trace of each process with buffers of its own below this directory. */
#define PER_PROCESS_DIRECTORY "ust/pid/"

/* The relay calls each domain of a session, such as the kernel, a session of its own. */
struct domain {
	uint64_t id;
	bool is_open;
	GHashTable *traces; /* The keys are the relay's numbers for the traces. */
};

struct live_trace {
	uint64_t id;
	const char *path;
	const char *metadata_path;
	bool is_active;		      /* The trace is among the receiver's `traces`. */
	struct live_stream *metadata; /* `metadata` is NULL until the relay announces it. */
	GPtrArray *open_streams;
};

struct live_stream {
	uint64_t id;
	const char *path;
	bool is_open;
	uint64_t size;
	uint64_t cycles; /* The stream has no further event before this reading of its clock. */
};

struct live_receiver {
	struct relay_client *client;
	struct spool *spool;
	uint64_t spool_size;
	const char *host, *session;

	GPtrArray *domains;
	GPtrArray *traces; /* A trace leaves this array when all its streams have closed. */
	struct live_paths paths;
	uint64_t stream_count;
	struct live_round *round;
	struct arena arena;
	char transfer[TRANSFER_BYTES];
};

void live_round_init(struct live_round *round)
{
	*round = (struct live_round){
		.pieces = g_array_new(false, false, sizeof(struct live_piece)),
		.watermarks = g_array_new(false, false, sizeof(struct live_watermark))};
}

void live_round_clear(struct live_round *round)
{
	g_array_unref(round->pieces);
	g_array_unref(round->watermarks);
}

static void free_trace(void *data)
{
	struct live_trace *trace = data;

	g_ptr_array_unref(trace->open_streams);
	g_free(trace);
}

static void free_domain(void *data)
{
	struct domain *domain = data;

	g_hash_table_unref(domain->traces);
	g_free(domain);
}

struct live_receiver *live_receiver_new(struct relay_client *client, struct spool *spool,
					const char *host, const char *session)
{
	struct live_receiver *receiver = g_new0(struct live_receiver, 1);

	receiver->client = client;
	receiver->spool = spool;
	receiver->host = host;
	receiver->session = session;
	receiver->domains = g_ptr_array_new_with_free_func(free_domain);
	receiver->traces = g_ptr_array_new();
	live_paths_init(&receiver->paths);
	return receiver;
}

void live_receiver_free(struct live_receiver *receiver)
{
	g_ptr_array_unref(receiver->domains);
	g_ptr_array_unref(receiver->traces);
	live_paths_clear(&receiver->paths);
	arena_clear(&receiver->arena);
	g_free(receiver);
}

/* Copies the bytes that follow a reply to the end of the spool. */
static bool spool_reply(struct live_receiver *receiver, uint64_t size, GError **error)
{
	while (size) {
		size_t part = MIN(size, TRANSFER_BYTES);

		if (!relay_client_read(receiver->client, receiver->transfer, part, error) ||
		    !spool_write(receiver->spool, receiver->spool_size, receiver->transfer, part,
				 error))
			return false;
		receiver->spool_size += part;
		size -= part;
	}
	return true;
}

/* The piece is the last `size` bytes of the spool. */
static void add_piece(struct live_receiver *receiver, struct live_stream *stream, uint64_t size)
{
	struct live_piece piece = {stream->path, receiver->spool_size - size, .size = size};

	stream->size += size;
	g_array_append_val(receiver->round->pieces, piece);
}

static void add_loss(struct live_receiver *receiver, const struct live_stream *stream,
		     const char *loss)
{
	struct live_piece piece = {stream->path, .loss = loss};

	g_array_append_val(receiver->round->pieces, piece);
}

static bool receive_metadata(struct live_receiver *receiver, struct live_stream *metadata,
			     GError **error)
{
	while (metadata && metadata->is_open) {
		enum relay_status status;
		uint64_t size;

		if (!relay_client_get_metadata(receiver->client, metadata->id, &status, &size,
					       error))
			return false;
		metadata->is_open = status == RELAY_OK || status == RELAY_NOTHING_NEW;
		if (!size)
			break;
		if (size > LIMIT_METADATA_BYTES - metadata->size)
			return error_set(
				error, ERROR_TOO_LARGE,
				"the relay sends more than %zu MiB for %s, which is the limit",
				LIMIT_METADATA_BYTES / MIB, metadata->path);
		if (!spool_reply(receiver, size, error))
			return false;
		add_piece(receiver, metadata, size);
	}
	return true;
}

static bool receive_packet(struct live_receiver *receiver, struct live_stream *stream,
			   const struct relay_index *index, GError **error)
{
	if (!index->size || index->size > MAX_LIVE_PACKET_BYTES)
		return error_set(error, ERROR_TOO_LARGE,
				 "the relay announces a packet of %" PRIu64
				 " bytes in %s, where 1 byte to 4 GiB are allowed",
				 index->size, stream->path);
	for (uint64_t done = 0; done < index->size;) {
		uint32_t size = MIN(index->size - done, TRANSFER_BYTES);
		enum relay_status status;

		if (!relay_client_get_packet(receiver->client, stream->id, index->offset + done,
					     &status, &size, error) ||
		    !spool_reply(receiver, size, error))
			return false;
		if (status != RELAY_OK) {
			receiver->spool_size -= done;
			add_loss(receiver, stream,
				 "the relay could not send a packet that it had announced");
			return true;
		}
		done += size;
	}
	add_piece(receiver, stream, index->size);
	return true;
}

static bool receive_stream(struct live_receiver *receiver, struct live_trace *trace,
			   struct live_stream *stream, GError **error)
{
	struct relay_index index = {.status = RELAY_OK};

	for (size_t i = 0; i < MAX_REPLIES_PER_TURN && index.status == RELAY_OK; i++) {
		if (!relay_client_get_next_index(receiver->client, stream->id, &index, error))
			return false;
		if (index.status == RELAY_OK &&
		    !((!index.needs_metadata ||
		       receive_metadata(receiver, trace->metadata, error)) &&
		      receive_packet(receiver, stream, &index, error)))
			return false;
		if (index.status == RELAY_OK || index.status == RELAY_BEACON)
			stream->cycles = MAX(stream->cycles, index.end_cycles);
	}
	if (index.status == RELAY_FAILED)
		add_loss(receiver, stream, "the relay could not send the rest of this stream");
	stream->is_open = index.status != RELAY_CLOSED && index.status != RELAY_FAILED;
	receiver->round->has_more |= index.status == RELAY_OK;
	return true;
}

/*
 * When a process with buffers of its own ends, the relay closes its streams at once. It does not
 * send the packets that the viewer has not asked for yet, and does not say whether there are any.
 */
static void warn_of_ended_process(struct live_receiver *receiver, const struct live_trace *trace)
{
	struct live_piece piece = {
		trace->metadata_path,
		.loss = "the last events of this process may be missing, since the relay "
			"stops sending them when the process ends; its stored copy has them",
		.is_only_possible = true};

	if (strstr(trace->path, PER_PROCESS_DIRECTORY))
		g_array_append_val(receiver->round->pieces, piece);
}

static bool receive_trace(struct live_receiver *receiver, struct live_trace *trace, GError **error)
{
	for (size_t i = trace->open_streams->len; i--;) {
		struct live_stream *stream = trace->open_streams->pdata[i];

		if (!receive_stream(receiver, trace, stream, error))
			return false;
		if (stream->is_open)
			continue;
		g_ptr_array_remove_index_fast(trace->open_streams, i);
		if (!trace->open_streams->len)
			warn_of_ended_process(receiver, trace);
	}
	return receive_metadata(receiver, trace->metadata, error);
}

static struct live_trace *find_or_add_trace(struct live_receiver *receiver, struct domain *domain,
					    const struct relay_stream *announced)
{
	struct live_trace *trace = g_hash_table_lookup(domain->traces, &announced->trace_id);

	if (!trace) {
		trace = g_new0(struct live_trace, 1);
		trace->id = announced->trace_id;
		trace->path = live_paths_add_directory(&receiver->paths, announced->directory);
		trace->metadata_path =
			live_paths_add_file(&receiver->paths, trace->path, METADATA_NAME);
		trace->open_streams = g_ptr_array_new();
		g_hash_table_insert(domain->traces, &trace->id, trace);
	}
	if (!trace->is_active)
		g_ptr_array_add(receiver->traces, trace);
	trace->is_active = true;
	return trace;
}

static bool add_streams(struct live_receiver *receiver, struct domain *domain, uint32_t count,
			GError **error)
{
	if (count > MAX_LIVE_STREAMS - receiver->stream_count)
		return error_set(error, ERROR_TOO_LARGE,
				 "the session has more than %d streams, which is the limit",
				 MAX_LIVE_STREAMS);
	for (; count; count--, receiver->stream_count++) {
		struct relay_stream announced;

		if (!relay_client_read_stream(receiver->client, &announced, error))
			return false;

		struct live_trace *trace = find_or_add_trace(receiver, domain, &announced);
		struct live_stream *stream = arena_new(&receiver->arena, struct live_stream, 1);

		*stream = (struct live_stream){.id = announced.id, .is_open = true};
		if (!announced.is_metadata) {
			stream->path =
				live_paths_add_file(&receiver->paths, trace->path, announced.name);
			g_ptr_array_add(trace->open_streams, stream);
		} else if (!trace->metadata) {
			stream->path = trace->metadata_path;
			trace->metadata = stream;
		}
		receiver->round->has_more = true;
	}
	return true;
}

static bool is_attached(const struct live_receiver *receiver, uint64_t id)
{
	FOR_EACH (const struct domain, domain, receiver->domains)
		if (domain->id == id)
			return true;
	return false;
}

static bool attach(struct live_receiver *receiver, uint64_t id, GError **error)
{
	enum relay_status status;
	uint32_t count;

	if (receiver->domains->len == MAX_LIVE_DOMAINS)
		return error_set(
			error, ERROR_TOO_LARGE,
			"the relay has more than %d sessions of this name, which is the limit",
			MAX_LIVE_DOMAINS);
	if (!relay_client_attach(receiver->client, id, &status, &count, error))
		return false;
	if (status == RELAY_BUSY)
		return error_invalid(error, "another viewer is attached to the session, and the "
					    "relay allows only one");
	if (status == RELAY_FAILED)
		return error_invalid(error, "the relay refuses to attach a viewer to the session");

	struct domain *domain = g_new(struct domain, 1);

	*domain = (struct domain){
		id, status == RELAY_OK,
		g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_trace)};
	g_ptr_array_add(receiver->domains, domain);
	return add_streams(receiver, domain, count, error);
}

static bool attach_new_domains(struct live_receiver *receiver, GError **error)
{
	g_autoptr(GArray) sessions = relay_client_list_sessions(receiver->client, error);
	bool has_one_that_is_not_live = false;

	if (!sessions)
		return false;
	for (size_t i = 0; i < sessions->len; i++) {
		const struct relay_session *session =
			&g_array_index(sessions, struct relay_session, i);

		if (strcmp(session->host, receiver->host) != 0 ||
		    strcmp(session->name, receiver->session) != 0 ||
		    is_attached(receiver, session->id))
			continue;
		if (!session->timer_microseconds)
			has_one_that_is_not_live = true;
		else if (!attach(receiver, session->id, error))
			return false;
	}
	if (receiver->domains->len)
		return true;
	if (has_one_that_is_not_live)
		return error_invalid(
			error, "the session is not live; create it with `lttng create --live`");
	return error_set(error, ERROR_NOT_FOUND, "the relay has no such session");
}

static bool find_new_streams(struct live_receiver *receiver, GError **error)
{
	FOR_EACH (struct domain, domain, receiver->domains) {
		enum relay_status status;
		uint32_t count;

		if (!domain->is_open)
			continue;
		if (!relay_client_get_new_streams(receiver->client, domain->id, &status, &count,
						  error) ||
		    !add_streams(receiver, domain, count, error))
			return false;
		domain->is_open = status == RELAY_OK || status == RELAY_NOTHING_NEW;
	}
	return attach_new_domains(receiver, error);
}

static void sum_up_round(struct live_receiver *receiver)
{
	struct live_round *round = receiver->round;

	g_array_set_size(round->watermarks, 0);
	for (size_t i = receiver->traces->len; i--;) {
		struct live_trace *trace = receiver->traces->pdata[i];
		struct live_watermark watermark = {trace->path, UINT64_MAX};

		FOR_EACH (const struct live_stream, stream, trace->open_streams)
			watermark.cycles = MIN(watermark.cycles, stream->cycles);
		if (trace->open_streams->len)
			g_array_append_val(round->watermarks, watermark);
		trace->is_active =
			trace->open_streams->len || (trace->metadata && trace->metadata->is_open);
		if (!trace->is_active)
			g_ptr_array_remove_index_fast(receiver->traces, i);
	}
	round->has_ended = !round->watermarks->len && !round->has_more;
	FOR_EACH (const struct domain, domain, receiver->domains)
		round->has_ended &= !domain->is_open;
}

/*
 * New streams are sought last. A stream that is still unknown then was made after the beacons of
 * this round, so none of its events can be earlier than the watermarks.
 */
bool live_receiver_run_round(struct live_receiver *receiver, struct live_round *round,
			     GError **error)
{
	receiver->round = round;
	round->has_more = false;
	FOR_EACH (struct live_trace, trace, receiver->traces)
		if (!receive_trace(receiver, trace, error))
			return false;
	if (!find_new_streams(receiver, error))
		return false;
	sum_up_round(receiver);
	return true;
}
