/*
 * A row store keeps the rows that an analysis has worked out. A row is a fixed number of 64-bit
 * slots. Rows are appended, and packed in blocks that never change: in memory while the budget
 * lasts, and after that in its spool.
 *
 * A block is stored by slot. Only the low bytes in which the values of a slot differ are kept, so a
 * slot that is constant takes no room, and any one value is read without unpacking the others.
 *
 * One thread at a time appends. Any thread may read the blocks that have been flushed, even
 * meanwhile. The lock guards only the list of blocks, and no other lock is taken under it.
 */
#pragma once

#include "core/table/memory_budget.h"
#include "core/util/bytes.h"

/* In a slot, this stands for a number that is not known. */
#define NO_VALUE INT64_MIN

/* Every row starts with these times. A row with no end has its begin in both. */
enum {
	ROW_BEGIN,
	ROW_END,
	ROW_OWN_SLOTS
};

struct slot_layout {
	uint64_t high_bytes, mask;
	uint32_t offset, width; /* in bytes */
};

/* What is known of a block without loading it. */
struct block_bounds {
	uint64_t first_row;
	uint32_t row_count;
	int64_t begin, end; /* the least begin and the greatest end */
};

/* A block that is being read. A zeroed one is ready to be loaded, as often as is wanted. */
struct row_block {
	struct block_bounds bounds;
	const struct slot_layout *slots; /* the values follow the layouts */
	struct buffer copy;		 /* of a block that was in the spool */
};

struct row_store;

struct row_store *row_store_new(struct memory_budget *budget, unsigned slot_count,
				unsigned rows_per_block);
void row_store_free(struct row_store *store);

/* Returns a new row, of which the caller sets every slot before the next call. */
int64_t *row_store_append(struct row_store *store);
/* Ends the present block. It fails if any block so far could not be stored. */
bool row_store_flush(struct row_store *store, GError **error);
/* Counts the rows that have not been flushed too, so only the thread that appends may ask. */
uint64_t row_store_row_count(const struct row_store *store);

size_t row_store_block_count(struct row_store *store);
struct block_bounds row_store_bounds(struct row_store *store, size_t block);
/* Returns the number of the block that holds a row. */
size_t row_store_block_of(struct row_store *store, uint64_t row);
bool row_store_load(struct row_store *store, size_t number, struct row_block *block,
		    GError **error);

static inline void row_block_clear(struct row_block *block)
{
	buffer_clear(&block->copy);
}

/* `row` counts from the start of the block. */
static ALWAYS_INLINE int64_t row_block_get(const struct row_block *block, uint32_t row,
					   unsigned slot)
{
	const struct slot_layout *layout = &block->slots[slot];
	const char *at = (const char *)block->slots + layout->offset + (size_t)row * layout->width;

	return (int64_t)(layout->high_bytes | (load_le64(at) & layout->mask));
}
