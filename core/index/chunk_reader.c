#include "core/index/chunk_reader.h"

#include "core/index/chunk_by_name.h"
#include "core/index/chunk_gather.h"

static bool serve(struct chunk_request *request, GError **error)
{
	if (!chunk_read_by_name(request))
		chunk_read_shares(request);
	if (request->error)
		g_propagate_error(error, request->error);
	return !request->error;
}

bool chunk_read(const struct event_index *index, const struct chunk *chunk,
		const struct filter *filter, record_visitor *visit, void *context, GError **error)
{
	return serve(&(struct chunk_request){index, chunk, filter, visit, context}, error);
}

bool chunk_read_unordered(const struct event_index *index, const struct chunk *chunk,
			  const struct filter *filter, record_visitor *visit, void *context,
			  GError **error)
{
	return serve(
		&(struct chunk_request){index, chunk, filter, visit, context, .is_unordered = true},
		error);
}

bool chunk_tally(const struct event_index *index, const struct chunk *chunk,
		 const struct tally_rule *rule, record_visitor *visit, void *context,
		 GError **error)
{
	return serve(&(struct chunk_request){index, chunk, NULL, visit, context,
					     .is_unordered = true, .tally = rule},
		     error);
}
