#include "core/analysis/external_sort.h"

#include "core/io/spool.h"
#include "core/util/cancellation.h"
#include "core/util/varint.h"

#define INSERTION_SORT_KEYS 24
/* A packed key is a shift, a difference and a count. */
#define MAX_PACKED_KEY_BYTES 32
#define KEYS_BETWEEN_CANCELLATION_CHECKS 65536

struct external_sort {
	struct external_sort_limits limits;
	uint128 *keys, *scratch;
	size_t key_count;

	/*
	 * The runs lie end to end. The first `spilled` bytes are in the file, the rest in memory.
	 */
	GArray *run_ends;
	struct buffer packed;
	uint64_t spilled;
	const char *spool_directory;
	struct spool *spool; /* `spool` is NULL until it is needed. */
};

/* The state of one run during the merge. */
struct run_reader {
	uint128 key;
	uint64_t count;
	struct varint_reader in;
	uint64_t offset, end; /* These bound the part of the run that is still only in the file. */
	uint8_t *window;
};

struct external_sort *external_sort_new(struct external_sort_limits limits,
					const char *spool_directory)
{
	struct external_sort *sort = g_new0(struct external_sort, 1);

	sort->limits = limits;
	sort->keys = g_new(uint128, limits.run_keys);
	sort->scratch = g_new(uint128, limits.run_keys);
	sort->run_ends = g_array_new(false, false, sizeof(uint64_t));
	sort->spool_directory = spool_directory;
	return sort;
}

void external_sort_free(struct external_sort *sort)
{
	if (!sort)
		return;
	spool_free(sort->spool);
	g_free(sort->keys);
	g_free(sort->scratch);
	g_array_unref(sort->run_ends);
	buffer_clear(&sort->packed);
	g_free(sort);
}

static void insertion_sort(uint128 *keys, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		uint128 key = keys[i];
		size_t at = i;

		for (; at && keys[at - 1] > key; at--)
			keys[at] = keys[at - 1];
		keys[at] = key;
	}
}

/* Sorts by the highest eight bits in which the keys differ, and then each bucket likewise. */
static void radix_sort(uint128 *keys, uint128 *scratch, size_t count)
{
	uint128 differing = 0;
	bool is_sorted = true;

	if (count <= INSERTION_SORT_KEYS) {
		insertion_sort(keys, count);
		return;
	}
	for (size_t i = 1; i < count; i++) {
		differing |= keys[i] ^ keys[0];
		is_sorted &= keys[i - 1] <= keys[i];
	}
	if (is_sorted)
		return;

	unsigned shift = MAX(uint128_width(differing), 8) - 8;
	uint32_t places[257] = {0};

	for (size_t i = 0; i < count; i++)
		places[(uint8_t)(keys[i] >> shift) + 1]++;
	for (size_t digit = 1; digit < 256; digit++)
		places[digit] += places[digit - 1];
	for (size_t i = 0; i < count; i++)
		scratch[places[(uint8_t)(keys[i] >> shift)]++] = keys[i];
	memcpy(keys, scratch, count * sizeof(*keys));
	for (size_t digit = 0, start = 0; digit < 256; start = places[digit++])
		if (places[digit] - start > 1)
			radix_sort(keys + start, scratch, places[digit] - start);
}

/* Moves all the packed runs that are in memory to the end of the spool. */
static bool spill(struct external_sort *sort, GError **error)
{
	if (!sort->spool)
		sort->spool = spool_new(sort->spool_directory, error);
	if (!sort->spool || !spool_write(sort->spool, sort->spilled, sort->packed.data,
					 sort->packed.length, error)) {
		g_prefix_error(error,
			       "exact percentiles of so many values need a temporary file: ");
		return false;
	}
	sort->spilled += sort->packed.length;
	sort->packed.length = 0;
	return true;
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

static void end_run(struct external_sort *sort)
{
	const uint128 *keys = sort->keys;

	radix_sort(sort->keys, sort->scratch, sort->key_count);
	for (size_t i = 0, next = 0; i < sort->key_count; i = next) {
		while (next < sort->key_count && keys[next] == keys[i])
			next++;
		pack_key(&sort->packed, keys[i] - (i ? keys[i - 1] : 0), next - i);
	}

	uint64_t end = sort->spilled + sort->packed.length;

	g_array_append_val(sort->run_ends, end);
	sort->key_count = 0;
}

bool external_sort_add(struct external_sort *sort, const uint128 *keys, size_t count,
		       GError **error)
{
	while (count) {
		size_t taken = MIN(count, sort->limits.run_keys - sort->key_count);

		memcpy(sort->keys + sort->key_count, keys, taken * sizeof(*keys));
		sort->key_count += taken;
		keys += taken;
		count -= taken;
		if (sort->key_count == sort->limits.run_keys)
			end_run(sort);
		if (sort->packed.length > sort->limits.packed_bytes && !spill(sort, error))
			return false;
	}
	return true;
}

/* Makes sure that the window of a run that is in the file holds the whole of its next key. */
static bool refill(const struct external_sort *sort, struct run_reader *run, size_t window_bytes,
		   GError **error)
{
	size_t left = run->in.end - run->in.at;

	if (LIKELY(left >= MAX_PACKED_KEY_BYTES || run->offset == run->end))
		return true;

	uint64_t start = run->offset - left;
	size_t size = MIN(window_bytes, run->end - start);

	if (!spool_read(sort->spool, start, run->window, size, error))
		return false;
	run->in = varint_reader(run->window, size);
	run->offset = start + size;
	return true;
}

/* The heap has the run with the least key at its top. */
static void sift_down(struct run_reader **heap, size_t count, size_t at)
{
	struct run_reader *run = heap[at];

	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && heap[child + 1]->key < heap[child]->key;
		if (run->key <= heap[child]->key)
			break;
		heap[at] = heap[child];
	}
	heap[at] = run;
}

bool external_sort_finish(struct external_sort *sort, sorted_key_visitor *visit, void *context,
			  GError **error)
{
	end_run(sort);
	g_clear_pointer(&sort->keys, g_free);
	g_clear_pointer(&sort->scratch, g_free);

	size_t count = sort->run_ends->len;
	size_t window_bytes = MAX(sort->limits.packed_bytes / count, 4 * MAX_PACKED_KEY_BYTES);
	g_autofree struct run_reader *runs = g_new0(struct run_reader, count);
	g_autofree struct run_reader **heap = g_new(struct run_reader *, count);
	g_autofree uint8_t *windows = g_malloc_n(count, window_bytes);

	/* Each run starts with no copies of the key 0, so the heap starts in order. */
	for (size_t i = 0; i < count; i++) {
		uint64_t start = i ? g_array_index(sort->run_ends, uint64_t, i - 1) : 0;
		uint64_t end = g_array_index(sort->run_ends, uint64_t, i);

		if (start < sort->spilled)
			runs[i] = (struct run_reader){
				.offset = start, .end = end, .window = windows + i * window_bytes};
		else if (start < end)
			runs[i].in = varint_reader(sort->packed.data + (start - sort->spilled),
						   end - start);
		heap[i] = &runs[i];
	}
	for (uint64_t steps = 1; count; steps++) {
		struct run_reader *run = heap[0];

		if (steps % KEYS_BETWEEN_CANCELLATION_CHECKS == 0 && operation_is_cancelled())
			return error_cancelled(error);
		if (run->count)
			visit(context, run->key, run->count);
		if (!refill(sort, run, window_bytes, error))
			return false;
		if (run->in.at < run->in.end)
			unpack_key(run);
		else
			heap[0] = heap[--count];
		sift_down(heap, count, 0);
	}
	return true;
}
