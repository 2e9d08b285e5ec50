#include "core/query/external_sort.h"

#include "core/io/spill_buffer.h"
#include "core/util/cancellation.h"
#include "core/util/error.h"
#include "core/util/varint.h"

/* A packed key is a shift, a difference and a count. */
#define MAX_PACKED_KEY_BYTES 32
#define WINDOW_BYTES_IN_ALL (4 * MIB)
#define KEYS_BETWEEN_CANCELLATION_CHECKS 65536

struct external_sort {
	struct memory_budget *budget;
	size_t borrowed_bytes;

	uint128 *keys;
	size_t key_count, capacity;

	struct spill_buffer runs; /* end to end */
	GArray *run_ends;
};

/* The state of one run during the merge. */
struct run_reader {
	uint128 key;
	uint64_t count;
	struct buffer window;
	struct varint_reader in;
	uint64_t offset, end; /* of the part of the run that lies past the window */
};

struct external_sort *external_sort_new(struct memory_budget *budget, size_t min_run_keys)
{
	struct external_sort *sort = g_new0(struct external_sort, 1);

	sort->budget = budget;
	sort->capacity = min_run_keys;
	sort->keys = g_new(uint128, min_run_keys);
	sort->runs.directory = budget->spool_directory;
	sort->run_ends = g_array_new(false, false, sizeof(uint64_t));
	return sort;
}

void external_sort_free(struct external_sort *sort)
{
	if (!sort)
		return;
	memory_budget_give_back(sort->budget, sort->borrowed_bytes);
	g_free(sort->keys);
	spill_buffer_clear(&sort->runs);
	g_array_unref(sort->run_ends);
	g_free(sort);
}

static unsigned trailing_zeros(uint128 value)
{
	if ((uint64_t)value)
		return __builtin_ctzll((uint64_t)value);
	return value ? 64 + __builtin_ctzll((uint64_t)(value >> 64)) : 0;
}

/* Keys mostly end in zeros, so a difference is packed without them. A count of 1 is left out. */
static void pack_key(struct buffer *out, uint128 difference, uint64_t count)
{
	unsigned shift = trailing_zeros(difference);

	buffer_putc(out, (char)(shift << 1 | (count > 1)));
	varint_put(out, (int128)(difference >> shift));
	if (count > 1)
		varint_put(out, count);
}

static void unpack_key(struct run_reader *run)
{
	uint8_t head = *run->in.at++;

	run->key += (uint128)varint_get(&run->in) << (head >> 1);
	run->count = head & 1 ? (uint64_t)varint_get(&run->in) : 1;
}

static bool end_run(struct external_sort *sort, GError **error)
{
	const uint128 *keys = sort->keys;
	g_auto(scoped_buffer) packed = {0};

	radix_sort(sort->keys, sort->key_count, NULL);
	for (size_t i = 0, next = 0; i < sort->key_count; i = next) {
		while (next < sort->key_count && keys[next] == keys[i])
			next++;
		pack_key(&packed, keys[i] - (i ? keys[i - 1] : 0), next - i);
	}
	sort->key_count = 0;
	if (!spill_buffer_append(&sort->runs, packed.data, packed.length, error)) {
		g_prefix_error(error,
			       "exact percentiles of so many values need a temporary file: ");
		return false;
	}
	g_array_append_val(sort->run_ends, sort->runs.size);
	return true;
}

static bool make_room(struct external_sort *sort, GError **error)
{
	size_t more = sort->capacity / 4 + 1;

	if (sort->run_ends->len ||
	    !memory_budget_take(sort->budget, more * sizeof(uint128), BUDGET_IN_ALL))
		return end_run(sort, error);
	sort->borrowed_bytes += more * sizeof(uint128);
	sort->capacity += more;
	sort->keys = g_renew(uint128, sort->keys, sort->capacity);
	return true;
}

bool external_sort_add(struct external_sort *sort, const uint128 *keys, size_t count,
		       GError **error)
{
	while (count) {
		if (sort->key_count == sort->capacity && !make_room(sort, error))
			return false;

		size_t taken = MIN(count, sort->capacity - sort->key_count);

		memcpy(sort->keys + sort->key_count, keys, taken * sizeof(*keys));
		sort->key_count += taken;
		keys += taken;
		count -= taken;
	}
	return true;
}

/* Makes sure that the window of a run holds the whole of its next key. */
static bool refill(const struct external_sort *sort, struct run_reader *run, GError **error)
{
	size_t left = run->in.end - run->in.at;

	if (LIKELY(left >= MAX_PACKED_KEY_BYTES || run->offset == run->end))
		return true;

	uint64_t start = run->offset - left;
	size_t window_bytes =
		MAX(WINDOW_BYTES_IN_ALL / sort->run_ends->len, 4 * (size_t)MAX_PACKED_KEY_BYTES);
	size_t size = MIN(window_bytes, run->end - start);

	run->window.length = 0;
	run->offset = start + size;
	if (!spill_buffer_read(&sort->runs, start, size, &run->window, error))
		return false;
	run->in = varint_reader(run->window.data, size);
	return true;
}

/* The heap has the run with the least key at its top. */
static void sift_down(struct run_reader **heap, size_t count)
{
	struct run_reader *run = heap[0];
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && heap[child + 1]->key < heap[child]->key;
		if (run->key <= heap[child]->key)
			break;
		heap[at] = heap[child];
	}
	heap[at] = run;
}

static bool merge(const struct external_sort *sort, struct run_reader *runs, size_t count,
		  struct rank_picker *picker, GError **error)
{
	g_autofree struct run_reader **heap = g_new(struct run_reader *, count);
	uint64_t passed = 0;

	/* Each run starts with no copies of the key 0, so the heap starts in order. */
	for (size_t i = 0; i < count; i++)
		heap[i] = &runs[i];
	for (uint64_t steps = 1; count; steps++) {
		struct run_reader *run = heap[0];

		if (steps % KEYS_BETWEEN_CANCELLATION_CHECKS == 0 && operation_is_cancelled())
			return error_cancelled(error);
		for (passed += run->count; picker->rank < passed;)
			picker->take(picker, run->key);
		if (!refill(sort, run, error))
			return false;
		if (run->in.at < run->in.end)
			unpack_key(run);
		else
			heap[0] = heap[--count];
		sift_down(heap, count);
	}
	return true;
}

bool external_sort_pick(struct external_sort *sort, struct rank_picker *picker, GError **error)
{
	if (!sort->run_ends->len) {
		radix_sort(sort->keys, sort->key_count, picker);
		return true;
	}
	if (!end_run(sort, error))
		return false;
	g_clear_pointer(&sort->keys, g_free);

	size_t count = sort->run_ends->len;
	g_autofree struct run_reader *runs = g_new0(struct run_reader, count);

	for (size_t i = 0; i < count; i++) {
		runs[i].offset = i ? runs[i - 1].end : 0;
		runs[i].end = g_array_index(sort->run_ends, uint64_t, i);
	}

	bool is_merged = merge(sort, runs, count, picker, error);

	for (size_t i = 0; i < count; i++)
		buffer_clear(&runs[i].window);
	return is_merged;
}
