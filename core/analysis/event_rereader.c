#include "core/analysis/event_rereader.h"

/* The windows of the chunk's streams share this many bytes, within the two bounds. */
#define WINDOWS_IN_ALL (256 * KIB)
#define MIN_READ_BYTES 512
#define MAX_READ_BYTES (64 * KIB)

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

struct stream_cursor *event_rereader_read(struct event_rereader *rereader,
					  const struct trace_set *trace_set,
					  const struct chunk *chunk,
					  const struct event_place *place, GError **error)
{
	const struct stream *stream = trace_set->streams->pdata[place->packet.stream];
	bool is_far = event_place_time(place, trace_set) < chunk->time_range.first;
	size_t read_bytes = is_far ? MIN_READ_BYTES
				   : CLAMP(WINDOWS_IN_ALL / chunk->stream_count, MIN_READ_BYTES,
					   MAX_READ_BYTES);
	struct stream_cursor **cursor =
		is_far ? &rereader->far : &rereader->near[stream->number % REREADER_STREAMS];

	if (!*cursor)
		*cursor = g_new0(struct stream_cursor, 1);

	enum cursor_status status = cursor_read_at(
		*cursor, trace_set, stream->packets,
		(struct stream_position){place->packet.packet, place->position, place->cycles},
		read_bytes, read_bytes / 4);

	if (status == CURSOR_EVENT)
		return *cursor;
	error_set(error, ERROR_IO, "%s: %s", event_place_packet(place, trace_set)->file->name,
		  status == CURSOR_DAMAGE ? buffer_string(&(*cursor)->why)
					  : "the file has changed since it was scanned");
	return NULL;
}
