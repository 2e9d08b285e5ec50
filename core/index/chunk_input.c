#include "core/index/chunk_input.h"

COLD bool chunk_input_recover(struct chunk_input *input, enum cursor_status status,
			      struct chunk_request *request)
{
	if (status == CURSOR_DAMAGE && input->cursor.damage != PACKET_IO_ERROR)
		return true;
	return !request->error && cursor_explain_change(&input->cursor, status, &request->error);
}

bool chunk_request_fail_misfit(struct chunk_request *request)
{
	return error_set(&request->error, ERROR_IO, "the index does not fit the trace");
}

/* Returns whether a share may have an event that passes. */
static bool share_may_pass(const struct filter *filter, const GPtrArray *packets,
			   const struct chunk_stream *share)
{
	const struct packet *first = packets->pdata[share->start.packet];

	if (filter->file && filter->file->stream != first->file->stream)
		return false;
	/* The numbers of a stream's packets rise. */
	return first->number < filter->packets.end;
}

bool chunk_input_start(struct chunk_input *input, nanos *key, struct chunk_request *request,
		       const struct chunk_stream *share, size_t read_bytes)
{
	const struct event_index *index = request->index;

	if (request->error)
		return false;
	if (share->stream >= index->streams->len ||
	    share->start.packet >= index_stream_packets(index, share->stream)->len)
		return chunk_request_fail_misfit(request);

	const GPtrArray *packets = index_stream_packets(index, share->stream);
	const struct clock_class *clock = packet_class(packets->pdata[share->start.packet])->clock;

	if (request->filter && !share_may_pass(request->filter, packets, share))
		return false;
	cursor_start(&input->cursor, index->trace_set, packets, share->start, true, read_bytes);
	input->cursor.expected_bytes = share->bytes;
	input->cursor.applies_intersection = index_applies_intersection(index);
	input->left = share->events;
	*key = chunk_stream_first_key(share, clock);
	return true;
}
