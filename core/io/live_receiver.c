#include "core/io/live_receiver.h"

#include "core/io/source.h"
#include "core/util/arena.h"
#include "core/util/buffer.h"

/* A packet is asked for in parts of this size, so that each arrives well within the timeout. */
#define TRANSFER_BYTES (256 * KIB)
/* A stream that has this many packets in one round lets the others have their turn. */
#define MAX_REPLIES_PER_TURN 32
/* LTTng puts the trace of each process with buffers of its own below this directory. */
#define PER_PROCESS_DIRECTORY "ust/pid/"
/* LTTng's metadata starts with a magic number and the UUID of its trace. */
#define IDENTITY_BYTES 20
#define ENDED_UNSEEN "the rest of this stream is missing: it ended while the relay was out of reach"

/* The relay calls each domain of a session, such as the kernel, a session of its own. */
struct domain {
	uint64_t id;
	bool is_open;
};

struct live_trace {
	char *directory; /* what the relay calls `path` */
	const char *path;
	const char *metadata_path;
	bool is_active;		      /* The trace is among the receiver's `traces`. */
	struct live_stream *metadata; /* NULL until the relay announces it */
	GHashTable *streams;	      /* by "ID/NAME", as the relay gives them */
	GPtrArray *open_streams;
	/* The metadata so far, and how much of it the present connection has sent. */
	struct buffer metadata_bytes;
	size_t metadata_sent;
};

struct live_stream {
	uint64_t id;
	struct live_trace *trace;
	const char *name, *path;
	enum {
		STREAM_UNANNOUNCED, /* The present connection has not told of it. */
		STREAM_OPEN,
		STREAM_CLOSED
	} state;
	uint64_t cycles; /* The stream has no further event before this reading of its clock. */
	struct relay_index last_packet; /* Its size is 0 until a packet has arrived. */
	bool is_repeating;		/* The present connection has yet to pass that packet. */
};

struct live_receiver {
	struct relay_client *client;
	struct spool *spool;
	uint64_t spool_size;
	const char *host, *session;

	GPtrArray *domains;	  /* of the present connection */
	GHashTable *known_traces; /* by "DOMAIN/ID/DIRECTORY", as the relay gives them */
	GPtrArray *traces;	  /* A trace leaves this array when all its streams have closed. */
	GHashTable *interrupted;  /* The streams that were open when a connection was lost. */
	GHashTable *paths;	  /* all that have been given out */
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

	g_hash_table_unref(trace->streams);
	g_ptr_array_unref(trace->open_streams);
	buffer_clear(&trace->metadata_bytes);
	g_free(trace);
}

struct live_receiver *live_receiver_new(struct spool *spool, const char *host, const char *session)
{
	struct live_receiver *receiver = g_new0(struct live_receiver, 1);

	receiver->spool = spool;
	receiver->host = host;
	receiver->session = session;
	receiver->domains = g_ptr_array_new_with_free_func(g_free);
	receiver->known_traces = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_trace);
	receiver->traces = g_ptr_array_new();
	receiver->interrupted = g_hash_table_new(NULL, NULL);
	receiver->paths = g_hash_table_new(g_str_hash, g_str_equal);
	return receiver;
}

void live_receiver_free(struct live_receiver *receiver)
{
	g_ptr_array_unref(receiver->domains);
	g_hash_table_unref(receiver->known_traces);
	g_ptr_array_unref(receiver->traces);
	g_hash_table_unref(receiver->interrupted);
	g_hash_table_unref(receiver->paths);
	arena_clear(&receiver->arena);
	g_free(receiver);
}

static bool is_per_process(const struct live_trace *trace)
{
	return strstr(trace->path, PER_PROCESS_DIRECTORY);
}

static bool is_open(const struct live_stream *stream)
{
	return stream && stream->state == STREAM_OPEN;
}

void live_receiver_connect(struct live_receiver *receiver, struct relay_client *client)
{
	receiver->client = client;
	FOR_EACH (struct live_trace, trace, receiver->traces) {
		FOR_EACH (struct live_stream, stream, trace->open_streams) {
			stream->state = STREAM_UNANNOUNCED;
			stream->is_repeating = stream->last_packet.size;
			g_hash_table_add(receiver->interrupted, stream);
		}
		if (is_open(trace->metadata))
			trace->metadata->state = STREAM_UNANNOUNCED;
		g_ptr_array_set_size(trace->open_streams, 0);
		trace->metadata_sent = 0;
		trace->is_active = false;
	}
	g_ptr_array_set_size(receiver->traces, 0);
	g_ptr_array_set_size(receiver->domains, 0);
}

bool live_receiver_may_miss_processes(const struct live_receiver *receiver)
{
	FOR_EACH_VALUE (const struct live_trace, trace, receiver->known_traces)
		if (is_per_process(trace))
			return true;
	return !g_hash_table_size(receiver->known_traces);
}

/* The piece is the `size` bytes that have been written after the last one. */
static void add_piece(struct live_receiver *receiver, const struct live_stream *stream,
		      uint64_t size)
{
	struct live_piece piece = {stream->path, receiver->spool_size, .size = size};

	receiver->spool_size += size;
	g_array_append_val(receiver->round->pieces, piece);
}

static void add_loss(struct live_receiver *receiver, const struct live_stream *stream,
		     const char *loss)
{
	struct live_piece piece = {stream->path, .loss = loss};

	g_array_append_val(receiver->round->pieces, piece);
}

/*
 * Makes a path from a name that the relay sent, with no component that is empty or only dots. A
 * path that is taken gets a tilde and the number of paths so far.
 */
static const char *add_path(struct live_receiver *receiver, const char *directory, const char *name)
{
	g_auto(GStrv) components = g_strsplit(name, "/", -1);
	g_autoptr(GString) path = g_string_new(directory);

	for (char **component = components; *component; component++)
		if ((*component)[strspn(*component, ".")])
			g_string_append_printf(path, "%s%s", path->len ? "/" : "", *component);
	while (g_hash_table_contains(receiver->paths, path->str))
		g_string_append_printf(path, "~%u", g_hash_table_size(receiver->paths));

	char *taken = arena_strdup(&receiver->arena, path->str);

	g_hash_table_add(receiver->paths, taken);
	return taken;
}

static const char *add_stream_path(struct live_receiver *receiver, const struct live_stream *stream)
{
	g_autofree char *name = g_strdelimit(g_strdup(stream->name), "/", '_');

	return add_path(receiver, stream->trace->path, name);
}

static void name_trace(struct live_receiver *receiver, struct live_trace *trace)
{
	trace->path = add_path(receiver, "", trace->directory);
	trace->metadata_path = add_path(receiver, trace->path, METADATA_NAME);
}

/*
 * Moves on to new files, because the relay now has other metadata under the same numbers. It has
 * been restarted, unless the trace is the same: `lttng clear` may pack the same metadata anew.
 */
static void start_new_files(struct live_receiver *receiver, struct live_trace *trace,
			    bool is_same_trace)
{
	name_trace(receiver, trace);
	trace->metadata->path = trace->metadata_path;
	FOR_EACH_VALUE (struct live_stream, stream, trace->streams) {
		if (stream == trace->metadata || stream->state == STREAM_CLOSED)
			continue;
		if (!is_same_trace) {
			if (is_open(stream))
				add_loss(receiver, stream, ENDED_UNSEEN);
			stream->cycles = 0;
			stream->last_packet.size = 0;
			stream->is_repeating = false;
		}
		stream->path = add_stream_path(receiver, stream);
	}
}

/* Takes the next bytes of metadata that this connection sends, and passes on those that are new. */
static bool add_metadata(struct live_receiver *receiver, struct live_trace *trace,
			 const struct buffer *reply, GError **error)
{
	struct buffer *known = &trace->metadata_bytes;
	size_t at = trace->metadata_sent, shown = known->length;
	size_t repeated = MIN(reply->length, known->length - at);

	if (repeated && memcmp(known->data + at, reply->data, repeated) != 0) {
		size_t identity = MIN(repeated, IDENTITY_BYTES - MIN(at, IDENTITY_BYTES));

		start_new_files(receiver, trace, !memcmp(known->data + at, reply->data, identity));
		known->length = at;
		shown = repeated = 0;
	}
	buffer_append(known, reply->data + repeated, reply->length - repeated);
	trace->metadata_sent += reply->length;
	if (known->length == shown)
		return true;
	if (!spool_write(receiver->spool, receiver->spool_size, known->data + shown,
			 known->length - shown, error))
		return false;
	add_piece(receiver, trace->metadata, known->length - shown);
	return true;
}

static bool receive_metadata(struct live_receiver *receiver, struct live_trace *trace,
			     GError **error)
{
	while (is_open(trace->metadata)) {
		g_auto(scoped_buffer) reply = {0};
		enum relay_status status;
		uint64_t size;

		if (!relay_client_get_metadata(receiver->client, trace->metadata->id, &status,
					       &size, error))
			return false;
		if (status != RELAY_OK && status != RELAY_NOTHING_NEW)
			trace->metadata->state = STREAM_CLOSED;
		if (!size)
			break;
		if (size > LIMIT_METADATA_BYTES - trace->metadata_sent)
			return error_set(
				error, ERROR_TOO_LARGE,
				"the relay sends more than %zu MiB for %s, which is the limit",
				LIMIT_METADATA_BYTES / MIB, trace->metadata_path);
		buffer_reserve(&reply, size);
		reply.length = size;
		if (!relay_client_read(receiver->client, reply.data, size, error) ||
		    !add_metadata(receiver, trace, &reply, error))
			return false;
	}
	return true;
}

/* The packets of a stream end in order of time. The offset tells apart those that end together. */
static bool has_arrived_before(struct live_stream *stream, const struct relay_index *index)
{
	const struct relay_index *last = &stream->last_packet;
	bool is_old = stream->is_repeating && index->end_cycles <= last->end_cycles;

	stream->is_repeating =
		is_old && (index->end_cycles != last->end_cycles || index->offset != last->offset);
	return is_old;
}

static bool receive_packet(struct live_receiver *receiver, struct live_stream *stream,
			   const struct relay_index *index, GError **error)
{
	if (index->needs_metadata && !receive_metadata(receiver, stream->trace, error))
		return false;
	if (!index->size || index->size > MAX_LIVE_PACKET_BYTES)
		return error_set(error, ERROR_TOO_LARGE,
				 "the relay announces a packet of %" PRIu64
				 " bytes in %s, where 1 byte to 4 GiB are allowed",
				 index->size, stream->path);
	if (has_arrived_before(stream, index))
		return true;
	for (uint64_t done = 0; done < index->size;) {
		uint32_t size = MIN(index->size - done, TRANSFER_BYTES);
		enum relay_status status;

		if (!relay_client_get_packet(receiver->client, stream->id, index->offset + done,
					     &status, &size, error))
			return false;
		if (status != RELAY_OK) {
			add_loss(receiver, stream,
				 "the relay could not send a packet that it had announced");
			return true;
		}
		if (!relay_client_read(receiver->client, receiver->transfer, size, error) ||
		    !spool_write(receiver->spool, receiver->spool_size + done, receiver->transfer,
				 size, error))
			return false;
		done += size;
	}
	add_piece(receiver, stream, index->size);
	stream->last_packet = *index;
	return true;
}

static bool receive_stream(struct live_receiver *receiver, struct live_stream *stream,
			   GError **error)
{
	struct relay_index index = {.status = RELAY_OK};

	for (size_t i = 0; i < MAX_REPLIES_PER_TURN && index.status == RELAY_OK; i++) {
		if (!relay_client_get_next_index(receiver->client, stream->id, &index, error))
			return false;
		if (index.status == RELAY_OK && !receive_packet(receiver, stream, &index, error))
			return false;
		if (index.status == RELAY_OK || index.status == RELAY_BEACON)
			stream->cycles = MAX(stream->cycles, index.end_cycles);
	}
	if (index.status == RELAY_FAILED)
		add_loss(receiver, stream, "the relay could not send the rest of this stream");
	if (index.status == RELAY_CLOSED || index.status == RELAY_FAILED)
		stream->state = STREAM_CLOSED;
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

	if (is_per_process(trace))
		g_array_append_val(receiver->round->pieces, piece);
}

static bool receive_trace(struct live_receiver *receiver, struct live_trace *trace, GError **error)
{
	for (size_t i = trace->open_streams->len; i--;) {
		struct live_stream *stream = trace->open_streams->pdata[i];

		if (!receive_stream(receiver, stream, error))
			return false;
		if (is_open(stream))
			continue;
		g_ptr_array_remove_index_fast(trace->open_streams, i);
		if (!trace->open_streams->len)
			warn_of_ended_process(receiver, trace);
	}
	return receive_metadata(receiver, trace, error);
}

static struct live_trace *find_or_add_trace(struct live_receiver *receiver,
					    const struct domain *domain,
					    const struct relay_stream *announced)
{
	g_autofree char *key = g_strdup_printf("%" PRIu64 "/%" PRIu64 "/%s", domain->id,
					       announced->trace_id, announced->directory);
	struct live_trace *trace = g_hash_table_lookup(receiver->known_traces, key);

	if (!trace) {
		trace = g_new0(struct live_trace, 1);
		trace->directory = arena_strdup(&receiver->arena, announced->directory);
		name_trace(receiver, trace);
		trace->streams = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
		trace->open_streams = g_ptr_array_new();
		g_hash_table_insert(receiver->known_traces, g_steal_pointer(&key), trace);
	}
	if (!trace->is_active)
		g_ptr_array_add(receiver->traces, trace);
	trace->is_active = true;
	return trace;
}

/* Returns NULL for a second stream of metadata, which only a faulty relay announces. */
static struct live_stream *find_or_add_stream(struct live_receiver *receiver,
					      struct live_trace *trace,
					      const struct relay_stream *announced)
{
	g_autofree char *key = g_strdup_printf("%" PRIu64 "/%s", announced->id, announced->name);
	struct live_stream *stream = g_hash_table_lookup(trace->streams, key);

	if (stream)
		return stream;
	receiver->stream_count++;
	if (announced->is_metadata && trace->metadata)
		return NULL;
	stream = arena_new(&receiver->arena, struct live_stream, 1);
	*stream = (struct live_stream){announced->id, trace,
				       arena_strdup(&receiver->arena, announced->name),
				       .state = STREAM_UNANNOUNCED};
	stream->path =
		announced->is_metadata ? trace->metadata_path : add_stream_path(receiver, stream);
	if (announced->is_metadata)
		trace->metadata = stream;
	g_hash_table_insert(trace->streams, g_steal_pointer(&key), stream);
	return stream;
}

static bool add_streams(struct live_receiver *receiver, struct domain *domain, uint32_t count,
			GError **error)
{
	for (; count && count <= MAX_LIVE_STREAMS; count--) {
		struct relay_stream announced;

		if (!relay_client_read_stream(receiver->client, &announced, error))
			return false;

		struct live_trace *trace = find_or_add_trace(receiver, domain, &announced);
		struct live_stream *stream = find_or_add_stream(receiver, trace, &announced);

		if (receiver->stream_count > MAX_LIVE_STREAMS)
			break;
		if (!stream || stream->state != STREAM_UNANNOUNCED)
			continue;
		stream->state = STREAM_OPEN;
		if (stream != trace->metadata)
			g_ptr_array_add(trace->open_streams, stream);
		receiver->round->has_more = true;
	}
	return !count || error_set(error, ERROR_TOO_LARGE,
				   "the session has more than %d streams, which is the limit",
				   MAX_LIVE_STREAMS);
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
	/* The other viewer may be a lost connection of ours, so a later try may work. */
	if (status == RELAY_BUSY)
		return error_set(
			error, ERROR_IO,
			"another viewer is attached to the session, and the relay allows only one");
	if (status == RELAY_FAILED)
		return error_invalid(error, "the relay refuses to attach a viewer to the session");

	struct domain *domain = g_new(struct domain, 1);

	*domain = (struct domain){id, status == RELAY_OK};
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

/* Reports the streams that a new connection has not announced again. */
static void report_interrupted(struct live_receiver *receiver)
{
	FOR_EACH_VALUE (const struct live_stream, stream, receiver->interrupted) {
		if (stream->state != STREAM_UNANNOUNCED)
			continue;
		if (is_per_process(stream->trace))
			warn_of_ended_process(receiver, stream->trace);
		else
			add_loss(receiver, stream, ENDED_UNSEEN);
	}
	g_hash_table_remove_all(receiver->interrupted);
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
		trace->is_active = trace->open_streams->len || is_open(trace->metadata);
		if (trace->is_active)
			continue;
		g_ptr_array_remove_index_fast(receiver->traces, i);
		if (trace->metadata && trace->metadata->state == STREAM_CLOSED)
			buffer_clear(&trace->metadata_bytes);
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
	report_interrupted(receiver);
	sum_up_round(receiver);
	return true;
}
