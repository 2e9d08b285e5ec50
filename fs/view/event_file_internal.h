/*
 * What the source files of an event file share. event_file.c sets a file up, event_file_block.c
 * renders one block, event_file_pass.c goes through all blocks in order, event_file_totals.c takes
 * their sizes from the scan instead, and event_file_cache.c keeps their sizes on disk.
 */
#pragma once

#include "fs/view/event_file.h"

#define NO_SIZE_COUNTER SIZE_MAX
/* A longer footer takes several blocks, and is not kept in the cache on disk. */
#define FOOTER_BLOCK_BYTES SPILL_BUFFER_MEMORY

/* The file of a stream also shows the packets that `events/` leaves out as duplicates. */
bool event_file_needs_own_index(const struct session *session, const struct event_file_spec *spec);

/* Appends a block of `size` bytes at the file's next place, unless the size is 0. */
void event_file_add_block(struct event_file *file, enum block_kind kind, size_t number,
			  uint64_t size);
/* Does the same for one chunk's records, but joins them to the last block if both are small. */
void event_file_add_or_join(struct event_file *file, size_t chunk, uint64_t size);

/* Reads `count` chunks of a block of records into a writer that has begun, and ends the block. */
bool event_file_read_records(const struct event_file *file, size_t count, record_visitor *visit,
			     struct format_writer *writer, GError **error);
/* Renders a block of records whose place is known. `drain` may be NULL. */
bool event_file_render_records(const struct event_file *file, size_t first_chunk, size_t count,
			       const struct block_place *place, struct drain *drain,
			       struct buffer *out, GError **error);

/* Returns the counter in which the scan adds up the file's sizes, or NO_SIZE_COUNTER. */
size_t event_file_size_counter(const struct session *session, const struct event_file_spec *spec);
bool event_file_measure_from_totals(struct event_file *file, size_t counter, GError **error);

/* Each of these goes through the blocks that no earlier pass has reached. */
bool event_file_print_pass(struct event_file *file, event_file_sink *sink, void *context,
			   GError **error);
bool event_file_measure_pass(struct event_file *file, const struct block_keeper *keeper,
			     GError **error);

/* The blocks of a file that took long to measure are kept on disk. Loading may fail harmlessly. */
bool event_file_load_blocks(struct event_file *file);
void event_file_store_blocks(const struct event_file *file);

static inline size_t event_file_chunks_per_block(const struct event_file *file)
{
	return MAX(file->output.chunks_per_block, 1);
}
