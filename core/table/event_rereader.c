#include "core/table/event_rereader.h"

#include "core/util/error.h"

#define MIN_READ_BYTES 512
#define MAX_READ_BYTES (32 * KIB)

static void cursor_free(struct stream_cursor *cursor)
{
	if (cursor)
		cursor_clear(cursor);
	g_free(cursor);
}

void event_rereader_clear(struct event_rereader *rereader)
{
	for (size_t i = 0; i < REREADER_STREAMS; i++)
		cursor_free(rereader->near[i]);
	cursor_free(rereader->far);
	*rereader = (struct event_rereader){0};
}

/* The numbers of a stream's packets rise. */
static uint32_t index_in_stream(const struct packet *packet)
{
	const GPtrArray *packets = packet->file->stream->packets;
	uint32_t low = 0, high = packets->len;

	while (high - low > 1) {
		uint32_t middle = low + (high - low) / 2;

		if (((const struct packet *)packets->pdata[middle])->number <= packet->number)
			low = middle;
		else
			high = middle;
	}
	return low;
}

/* Returns how many bytes an event lies after the cursor's, which is huge in another packet. */
static int64_t distance_from(const struct stream_cursor *cursor, struct event_place place)
{
	if (!cursor || !cursor->packet)
		return INT64_MAX;
	if (cursor->packet == place.packet)
		return ((int64_t)place.position - (int64_t)cursor->event_position) / 8;
	return cursor->packet->number < place.packet->number ? INT64_MAX : -INT64_MAX;
}

struct stream_cursor *event_rereader_read(struct event_rereader *rereader,
					  const struct trace_set *trace_set,
					  struct event_place place, GError **error)
{
	const struct stream *stream = place.packet->file->stream;
	struct stream_cursor **cursor = &rereader->near[stream->number % REREADER_STREAMS];
	int64_t distance = distance_from(*cursor, place);
	size_t read_bytes =
		ABS(distance) < (int64_t)MAX_READ_BYTES / 8 ? MAX_READ_BYTES : MIN_READ_BYTES;

	if (distance < -(int64_t)MAX_READ_BYTES / 8)
		cursor = &rereader->far;
	if (!*cursor)
		*cursor = g_new0(struct stream_cursor, 1);

	uint32_t index = (*cursor)->packet == place.packet ? (*cursor)->packet_index
							   : index_in_stream(place.packet);
	enum cursor_status status =
		cursor_read_at(*cursor, trace_set, stream->packets,
			       (struct stream_position){index, place.position, place.cycles},
			       read_bytes, read_bytes / 4);

	if (status == CURSOR_EVENT)
		return *cursor;
	error_set(error, ERROR_IO, "%s: %s", place.packet->file->name,
		  status == CURSOR_DAMAGE ? buffer_string(&(*cursor)->why)
					  : "the file has changed since it was scanned");
	return NULL;
}
