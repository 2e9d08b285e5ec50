/*
 * Divides a file into packets by their headers. Bytes that belong to no packet become a packet with
 * the status PACKET_BAD_HEADER, so that the tree can show every byte of the file.
 */
#include "core/trace/loader.h"
#include "core/trace/packet_resync.h"
#include "core/util/cancellation.h"

/* A packet takes about 80 bytes of memory, so a file of tiny packets has to be limited. */
#define PACKETS_OF_ANY_SIZE MIB
#define MIN_MEAN_PACKET_BYTES 32
#define MAX_SHORTFALL ((int64_t)(PACKETS_OF_ANY_SIZE * MIN_MEAN_PACKET_BYTES))
/* With more files than this, a job serves several, so that each job is worth its overhead. */
#define MAX_JOBS 64

/* What the indexing of a file adds to the trace set. Several threads may not add it at once. */
struct packet_totals {
	int64_t shortfall; /* of bytes, below MIN_MEAN_PACKET_BYTES for each packet */
	bool has_encryption;
};

struct indexer {
	struct trace_set *trace_set;
	struct stream_file *file;
	struct packet_finder finder;
	uint64_t previous_header_bytes;
	struct packet_totals totals;
};

#define add_problem(indexer, kind, offset, ...) \
	problems_add((indexer)->trace_set->problems, kind, (indexer)->file->name, offset, \
		     __VA_ARGS__)

static struct packet *add_packet(struct indexer *indexer, uint64_t offset, uint64_t size)
{
	struct packet *packet = arena_new(&indexer->file->packet_arena, struct packet, 1);

	packet->file = indexer->file;
	packet->offset = offset;
	packet->size = size;
	g_ptr_array_add(indexer->file->packets, packet);
	indexer->file->indexed_bytes = offset + size;
	indexer->totals.shortfall += MIN_MEAN_PACKET_BYTES - (int64_t)size;
	return packet;
}

static uint8_t counter_bits(const struct packet_header *header, enum role role)
{
	return packet_roles_have(&header->roles, role) ? MIN(header->roles.of[role].bits, 64) : 0;
}

static void note_first(struct indexer *indexer, const struct packet *packet)
{
	struct stream_file *file = indexer->file;
	struct fingerprint *fingerprint = &file->stored.fingerprint;

	file->first = packet;
	file->has_stream_id = packet_roles_have(&indexer->finder.header.roles, ROLE_STREAM_ID);
	file->stream_id = packet_header_value(&indexer->finder.header, ROLE_STREAM_ID);
	fingerprint->offset = packet->offset;
	fingerprint->size = MIN(indexer->finder.header.bytes.length, sizeof(fingerprint->bytes));
	memcpy(fingerprint->bytes, indexer->finder.header.bytes.data, fingerprint->size);
}

static void read_times(struct packet *packet, const struct packet_finder *finder)
{
	const struct packet_header *header = &finder->header;
	uint64_t stated_end = packet_header_value(header, ROLE_END_TIME);
	uint64_t end = clock_widen_counter(finder->decoder.clock, stated_end,
					   low_bits(counter_bits(header, ROLE_END_TIME)));

	packet->has_begin = packet_roles_have(&header->roles, ROLE_BEGIN_TIME);
	packet->begin = packet->has_begin ? finder->decoder.clock : 0;
	packet->sets_clock = stream_file_schema(packet->file)->clock_restarts_in_packet ||
			     !finder->decoder.stream_class->clock ||
			     counter_bits(header, ROLE_BEGIN_TIME) == 64;
	/* An end time of 0 was never written, unless the packet also begins at 0. */
	if (header->is_unclosed)
		packet->has_end =
			!packet_header_is_unwritten(header, ROLE_END_TIME) && end > packet->begin;
	else if (packet_roles_have(&header->roles, ROLE_END_TIME))
		packet->has_end = stated_end || (packet->has_begin && !packet->begin);
	packet->end = packet->has_end ? end : 0;
}

static void read_counters(struct packet *packet, const struct packet_header *header)
{
	uint64_t significant_bits = packet_header_value(header, ROLE_SEQUENCE_BITS);

	packet->sequence = packet_header_value(header, ROLE_SEQUENCE);
	packet->sequence_bits = counter_bits(header, ROLE_SEQUENCE);
	if (significant_bits)
		packet->sequence_bits = MIN(packet->sequence_bits, significant_bits);
	packet->discarded = packet_header_value(header, ROLE_DISCARDED);
	if (!header->is_unclosed || !packet_header_is_unwritten(header, ROLE_DISCARDED))
		packet->discarded_bits = counter_bits(header, ROLE_DISCARDED);
}

static struct packet *add_valid_packet(struct indexer *indexer, uint64_t offset, uint64_t size)
{
	const struct packet_header *header = &indexer->finder.header;
	struct packet *packet = add_packet(indexer, offset, size);

	packet->stream_class = indexer->finder.decoder.stream_class->number;
	packet->is_unclosed = header->is_unclosed;
	packet->is_open_ended = !header->size && !header->is_unclosed;
	packet->content_bits =
		header->size && !header->is_unclosed ? header->content_bits : 8 * size;
	read_times(packet, &indexer->finder);
	read_counters(packet, header);
	if (packet_header_value(header, ROLE_ENCRYPTION))
		indexer->totals.has_encryption = true;
	if (header->has_other_uuid)
		add_problem(indexer, PROBLEM_UUID, offset,
			    "the packet's UUID is not the metadata's; it is read all the same");
	if (!indexer->file->first)
		note_first(indexer, packet);
	indexer->previous_header_bytes = header->bits / 8;
	return packet;
}

/* Ends a packet before its stated end, at the place where the next one was found to start. */
static void cut_short(struct indexer *indexer, struct packet *packet, uint64_t stated,
		      uint64_t next)
{
	add_problem(indexer, PROBLEM_CUT, packet->offset,
		    "the packet says that it has %" PRIu64
		    " bytes, but the next one starts after %" PRIu64
		    ": bytes were lost, or the size is wrong",
		    stated, next - packet->offset);
	indexer->file->indexed_bytes = next;
	/* A packet that a followed tree has already shown must not change. */
	if (indexer->file->packets_placed == indexer->file->packets->len)
		return;
	packet->size = next - packet->offset;
	packet->status = PACKET_CUT;
	packet->lacks_bytes = true;
}

/* Reports a packet that has fewer bytes than it states, and really ends at `end`. */
static void mark_cut(struct indexer *indexer, struct packet *packet, uint64_t stated, uint64_t end)
{
	packet->status = PACKET_CUT;
	if (end < stream_file_size(indexer->file))
		cut_short(indexer, packet, stated, end);
	else
		add_problem(indexer, PROBLEM_CUT, packet->offset,
			    "the packet says that it has %" PRIu64
			    " bytes, but the file ends after %" PRIu64,
			    stated, end - packet->offset);
}

/* A wrong size can cover whole packets, which would look like padding. This cuts it short if so. */
static bool hides_packet(struct indexer *indexer, struct packet *packet)
{
	uint64_t end = packet->offset + packet->size;
	uint64_t next = packet_resync_search(
		&indexer->finder, packet->offset + bytes_for_bits(packet->content_bits), end);

	if (next < end)
		cut_short(indexer, packet, packet->size, next);
	return next < end;
}

static bool is_unplaced(const struct indexer *indexer, const struct packet *packet)
{
	return packet && packet->status == PACKET_OK &&
	       indexer->file->packets_placed < indexer->file->packets->len;
}

/*
 * An unclosed packet may state no total size either, so it ends where the next packet starts.
 * Returns false to wait, because a running tracer may yet close the last packet of a file.
 */
static bool index_unclosed(struct indexer *indexer, uint64_t offset)
{
	const struct packet_header *header = &indexer->finder.header;
	uint64_t size = stream_file_size(indexer->file), stated = header->size;
	uint64_t end = stated ? offset + MIN(stated, size - offset) : size;
	uint64_t next =
		packet_resync_search(&indexer->finder, offset + MAX(header->bits / 8, 1), end);

	if (next == size && indexer->trace_set->options.follow)
		return false;
	/* The search has replaced the header. If it reads otherwise now, the caller tries again. */
	if (packet_resync_read_header(&indexer->finder, offset) != HEADER_VALID)
		return true;

	struct packet *packet = add_valid_packet(indexer, offset, next - offset);

	if (packet->size < stated)
		mark_cut(indexer, packet, stated, next);
	return true;
}

/* Indexes the packet whose valid header was just read. Returns false to wait for the tracer. */
static bool index_valid_header(struct indexer *indexer, uint64_t offset)
{
	struct packet *previous = stream_file_last_packet(indexer->file);
	uint64_t size = stream_file_size(indexer->file), stated = indexer->finder.header.size;

	if (indexer->finder.header.is_unclosed)
		return index_unclosed(indexer, offset);
	if (is_unplaced(indexer, previous) && previous->size > stated) {
		if (hides_packet(indexer, previous))
			return true;
		packet_resync_read_header(&indexer->finder, offset);
	}
	if (stated > size - offset && indexer->trace_set->options.follow)
		return false;

	struct packet *packet = add_valid_packet(
		indexer, offset, stated ? MIN(stated, size - offset) : size - offset);

	if (stated <= size - offset) {
		if (indexer->file->indexed_bytes == size && previous && previous->size < stated)
			hides_packet(indexer, packet);
		return true;
	}

	uint64_t next = packet_resync_search(&indexer->finder,
					     offset + MAX(indexer->previous_header_bytes, 1), size);

	mark_cut(indexer, packet, stated, next);
	return true;
}

/* If packets state no total size, a file may be one packet followed by padding up to its end. */
static bool is_padding(const struct indexer *indexer, const struct packet *previous)
{
	return previous && indexer->file->packets->len == 1 &&
	       !field_class_has_role(packet_class(previous)->packet_context, ROLE_PACKET_SIZE);
}

#define SIZE_HINT \
	"its sizes would fit the file as bytes, but they must count bits: the tracer probably " \
	"forgot to multiply them by 8"

/* A file's first packet, at `offset`, or the header after it is invalid. This may say why. */
static void hint_at_sizes(struct indexer *indexer, uint64_t offset)
{
	if (packet_resync_size_fits_as_bytes(&indexer->finder, offset))
		add_problem(indexer, PROBLEM_HEADER, offset, "the packet is misread: " SIZE_HINT);
}

static void report_skipped(struct indexer *indexer, const struct packet *skipped,
			   enum header_status status, uint64_t fault_offset, const char *reason)
{
	bool reaches_end = skipped->offset + skipped->size == stream_file_size(indexer->file);
	g_autofree char *start = fault_offset == skipped->offset
					 ? g_strdup("")
					 : g_strdup_printf("from %" PRIu64 " ", skipped->offset);

	add_problem(indexer, status == HEADER_UNREADABLE ? PROBLEM_IO : PROBLEM_HEADER,
		    fault_offset,
		    "no sound packet header: %s; %" PRIu64 " bytes are skipped, %sup to %s", reason,
		    skipped->size, start, reaches_end ? "the end of the file" : "the next packet");
}

/* Skips from an invalid header to the next valid one. Returns false to wait for the tracer. */
static bool index_invalid_header(struct indexer *indexer, uint64_t offset,
				 enum header_status status)
{
	struct packet *previous = stream_file_last_packet(indexer->file);
	bool follows_valid = previous && previous->status != PACKET_BAD_HEADER;
	bool is_followed = indexer->trace_set->options.follow;
	g_autofree char *reason = g_strdup(buffer_string(&indexer->finder.header.why));
	uint64_t size = stream_file_size(indexer->file);
	bool is_foreign =
		status != HEADER_UNREADABLE && !packet_resync_has_signature(&indexer->finder);
	uint64_t fault_offset = offset + indexer->finder.header.fault_position / 8;

	if (is_followed && (status == HEADER_TRUNCATED || status == HEADER_UNKNOWN_CLASS))
		return false;

	uint64_t next = packet_resync_search(
		&indexer->finder,
		follows_valid ? previous->offset + MAX(indexer->previous_header_bytes, 1)
			      : offset + 1,
		size);

	if (next == size && is_followed)
		return false;
	if (follows_valid && next < offset) {
		cut_short(indexer, previous, previous->size, next);
	} else if (next == size && follows_valid && is_padding(indexer, previous)) {
		previous->size = size - previous->offset;
		indexer->file->indexed_bytes = size;
		if (previous->content_bits == previous->size)
			add_problem(indexer, PROBLEM_DOUBT, previous->offset,
				    "most of the packet is padding; " SIZE_HINT);
	} else {
		next = MAX(next, offset + 1);

		struct packet *skipped = add_packet(indexer, offset, next - offset);

		skipped->status = PACKET_BAD_HEADER;
		if (next == size && !previous && is_foreign)
			indexer->file->invalid_reason = g_steal_pointer(&reason);
		else
			report_skipped(indexer, skipped, status, MIN(fault_offset, next), reason);
		if (!previous || previous == indexer->file->first)
			hint_at_sizes(indexer, previous ? previous->offset : offset);
	}
	return true;
}

static bool has_bytes_left(const struct stream_file *file)
{
	return !file->is_retired && file->indexed_bytes < stream_file_size(file);
}

/* Indexes the new bytes of a file, but stops early at this much shortfall. */
static struct packet_totals index_file(struct trace_set *trace_set, struct stream_file *file,
				       int64_t max_shortfall)
{
	struct indexer indexer = {trace_set, file, {trace_set, file}};
	struct packet *last = stream_file_last_packet(file);
	bool can_continue = true;

	if (last && last->is_open_ended) {
		last->size = stream_file_size(file) - last->offset;
		last->content_bits = 8 * last->size;
		file->indexed_bytes = stream_file_size(file);
	}
	while (can_continue && has_bytes_left(file) && !operation_is_cancelled() &&
	       indexer.totals.shortfall < max_shortfall) {
		enum header_status status =
			packet_resync_read_header(&indexer.finder, file->indexed_bytes);

		can_continue =
			status == HEADER_VALID
				? index_valid_header(&indexer, file->indexed_bytes)
				: index_invalid_header(&indexer, file->indexed_bytes, status);
	}
	packet_resync_clear(&indexer.finder);
	return indexer.totals;
}

static void add_totals(struct trace_set *trace_set, struct packet_totals totals)
{
	trace_set->packet_shortfall += totals.shortfall;
	trace_set->has_encryption |= totals.has_encryption;
}

static void skip_past_limit(struct trace_set *trace_set, struct stream_file *file)
{
	struct indexer indexer = {trace_set, file};
	uint64_t offset = file->indexed_bytes, left = stream_file_size(file) - offset;

	add_problem(&indexer, PROBLEM_HEADER, offset,
		    "the packets pass the limit of 2^20, and one more for each %d bytes; %" PRIu64
		    " bytes are skipped",
		    MIN_MEAN_PACKET_BYTES, left);
	add_packet(&indexer, offset, left)->status = PACKET_BAD_HEADER;
	add_totals(trace_set, indexer.totals);
}

struct indexing_job {
	struct job job;
	struct trace_set *trace_set;
	size_t first, end; /* indexes into the trace set's candidates */
	struct packet_totals totals;
};

/* Each file may use an equal part of the limit, so that the result does not depend on timing. */
static void run_job(struct job *base)
{
	struct indexing_job *job = CONTAINER_OF(base, struct indexing_job, job);
	const GPtrArray *files = job->trace_set->candidates;

	for (size_t i = job->first; i < job->end; i++) {
		if (!has_bytes_left(files->pdata[i]))
			continue;

		struct packet_totals totals =
			index_file(job->trace_set, files->pdata[i], MAX_SHORTFALL / files->len);

		job->totals.shortfall += totals.shortfall;
		job->totals.has_encryption |= totals.has_encryption;
	}
}

static void index_in_parallel(struct trace_set *trace_set, struct thread_pool *pool)
{
	size_t files = trace_set->candidates->len, count = MIN(files, MAX_JOBS);
	struct indexing_job jobs[MAX_JOBS];

	for (size_t i = 0; i < count; i++) {
		jobs[i] = (struct indexing_job){
			{.run = run_job}, trace_set, i * files / count, (i + 1) * files / count};
		thread_pool_submit(pool, &jobs[i].job);
	}
	for (size_t i = 0; i < count; i++) {
		thread_pool_wait(pool, &jobs[i].job);
		add_totals(trace_set, jobs[i].totals);
	}
}

static uint64_t indexed_bytes(const struct trace_set *trace_set)
{
	uint64_t bytes = 0;

	FOR_EACH (const struct stream_file, file, trace_set->candidates)
		bytes += file->indexed_bytes;
	return bytes;
}

bool packet_index_extend(struct trace_set *trace_set)
{
	uint64_t before = indexed_bytes(trace_set);

	/* A followed trace gains few packets at a time, and its refresh must be cancellable. */
	if (trace_set->options.pool && !trace_set->options.follow && !before)
		index_in_parallel(trace_set, trace_set->options.pool);
	FOR_EACH (struct stream_file, file, trace_set->candidates) {
		if (has_bytes_left(file))
			add_totals(trace_set,
				   index_file(trace_set, file,
					      MAX_SHORTFALL - trace_set->packet_shortfall));
		if (has_bytes_left(file) && trace_set->packet_shortfall >= MAX_SHORTFALL)
			skip_past_limit(trace_set, file);
	}
	return indexed_bytes(trace_set) != before;
}
