#include "core/table/row_store.h"

#include "core/util/number_format.h"

#define FIRST_PENDING_ROWS 1

typedef uint64_t slot_pair __attribute__((vector_size(16), aligned(8), may_alias));

struct stored_block {
	struct block_bounds bounds;
	char *data; /* NULL if the block is in the spool */
	uint64_t offset;
	size_t size;
};

struct row_store {
	struct memory_budget *budget;
	unsigned slot_count, rows_per_block;
	size_t stride; /* the slot count, rounded up to whole pairs */

	int64_t *pending;
	uint32_t pending_count, pending_capacity;
	uint64_t flushed_rows;
	GError *error;

	pthread_mutex_t lock;
	GArray *blocks;
};

struct row_store *row_store_new(struct memory_budget *budget, unsigned slot_count,
				unsigned rows_per_block)
{
	struct row_store *store = g_new(struct row_store, 1);

	*store = (struct row_store){budget, slot_count, rows_per_block, slot_count + slot_count % 2,
				    .blocks =
					    g_array_new(false, false, sizeof(struct stored_block))};
	pthread_mutex_init(&store->lock, NULL);
	return store;
}

static struct stored_block *block_at(const struct row_store *store, size_t number)
{
	return &g_array_index(store->blocks, struct stored_block, number);
}

void row_store_free(struct row_store *store)
{
	if (!store)
		return;
	for (size_t i = 0; i < store->blocks->len; i++) {
		const struct stored_block *block = block_at(store, i);

		if (block->data)
			memory_budget_give_back(store->budget, block->size);
		else
			spool_discard(store->budget->spool, block->offset, block->size);
		g_free(block->data);
	}
	g_array_unref(store->blocks);
	g_free(store->pending);
	g_clear_error(&store->error);
	pthread_mutex_destroy(&store->lock);
	g_free(store);
}

/* Returns the size of the packed block. */
static size_t choose_layouts(const struct row_store *store, struct slot_layout *layouts)
{
	const int64_t *end = store->pending + store->pending_count * store->stride;
	size_t size = store->slot_count * sizeof(*layouts), stride = store->stride;
	slot_pair differing = {0};

	for (unsigned slot = 0; slot < store->slot_count; slot++) {
		if (slot % 2 == 0) {
			slot_pair first = *(const slot_pair *)&store->pending[slot];

			differing = (slot_pair){0};
#pragma GCC unroll 8
			for (const int64_t *at = store->pending + slot; at < end; at += stride)
				differing |= *(const slot_pair *)at ^ first;
		}

		uint64_t bits = differing[slot % 2];
		uint32_t width = bits ? bytes_for_bits(significant_bits(bits)) : 0;
		uint64_t mask = low_bits(8 * (uint64_t)width);

		layouts[slot] =
			(struct slot_layout){store->pending[slot] & ~mask, mask, size, width};
		size += (size_t)width * store->pending_count;
	}
	return size + sizeof(uint64_t); /* a value is read and written as a whole word */
}

static struct stored_block pack(const struct row_store *store)
{
	g_autofree struct slot_layout *layouts = g_new(struct slot_layout, store->slot_count);
	const int64_t *end = store->pending + store->pending_count * store->stride;
	size_t size = choose_layouts(store, layouts), stride = store->stride;
	struct stored_block block = {
		{store->flushed_rows, store->pending_count, INT64_MAX, INT64_MIN},
		g_malloc(size),
		.size = size};

	memcpy(block.data, layouts, store->slot_count * sizeof(*layouts));
	store_le64(block.data + size - sizeof(uint64_t), 0);
	for (unsigned slot = 0; slot < store->slot_count; slot++) {
		char *to = block.data + layouts[slot].offset;
		size_t width = layouts[slot].width;

		if (!width)
			continue;
#pragma GCC unroll 8
		for (const int64_t *at = store->pending + slot; at < end; at += stride, to += width)
			store_le64(to, *at);
	}
	for (const int64_t *row = store->pending; row < end; row += stride) {
		block.bounds.begin = MIN(block.bounds.begin, row[ROW_BEGIN]);
		block.bounds.end = MAX(block.bounds.end, row[ROW_END]);
	}
	return block;
}

/* After a failure the rows are dropped, and row_store_flush() reports it. */
static void end_block(struct row_store *store)
{
	if (store->pending_count && !store->error) {
		struct stored_block block = pack(store);

		if (!memory_budget_take(store->budget, block.size, BUDGET_FOR_ROWS)) {
			memory_budget_spill(store->budget, block.data, block.size, &block.offset,
					    &store->error);
			g_clear_pointer(&block.data, g_free);
		}

		LOCK_SCOPE(&store->lock);

		if (!store->error)
			g_array_append_val(store->blocks, block);
	}
	store->flushed_rows += store->pending_count;
	store->pending_count = 0;
}

static COLD void make_room(struct row_store *store)
{
	size_t old_size = store->pending_capacity * store->stride;

	if (store->pending_count == store->rows_per_block) {
		end_block(store);
		return;
	}
	store->pending_capacity =
		MIN(MAX(4 * store->pending_capacity, FIRST_PENDING_ROWS), store->rows_per_block);

	size_t size = store->pending_capacity * store->stride;

	/* The slot that fills up a pair is read, though never stored. */
	store->pending = g_renew(int64_t, store->pending, size);
	memset(store->pending + old_size, 0, (size - old_size) * sizeof(int64_t));
}

int64_t *row_store_append(struct row_store *store)
{
	if (UNLIKELY(store->pending_count == store->pending_capacity))
		make_room(store);
	return store->pending + store->stride * store->pending_count++;
}

bool row_store_flush(struct row_store *store, GError **error)
{
	end_block(store);
	g_clear_pointer(&store->pending, g_free);
	store->pending_capacity = 0;
	if (store->error)
		g_propagate_error(error, g_error_copy(store->error));
	return !store->error;
}

uint64_t row_store_row_count(const struct row_store *store)
{
	return store->flushed_rows + store->pending_count;
}

size_t row_store_block_count(struct row_store *store)
{
	LOCK_SCOPE(&store->lock);
	return store->blocks->len;
}

static struct stored_block copy_block(struct row_store *store, size_t number)
{
	LOCK_SCOPE(&store->lock);
	return *block_at(store, number);
}

struct block_bounds row_store_bounds(struct row_store *store, size_t block)
{
	return copy_block(store, block).bounds;
}

size_t row_store_block_of(struct row_store *store, uint64_t row)
{
	LOCK_SCOPE(&store->lock);
	size_t low = 0, high = store->blocks->len;

	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;

		if (block_at(store, middle)->bounds.first_row <= row)
			low = middle;
		else
			high = middle;
	}
	return low;
}

bool row_store_load(struct row_store *store, size_t number, struct row_block *block, GError **error)
{
	struct stored_block stored = copy_block(store, number);
	char *data = stored.data ? stored.data : buffer_reserve(&block->copy, stored.size);
	bool is_loaded = stored.data ||
			 spool_read(store->budget->spool, stored.offset, data, stored.size, error);

	block->slots = (const struct slot_layout *)(void *)data;
	block->bounds = is_loaded ? stored.bounds : (struct block_bounds){0};
	return is_loaded;
}
