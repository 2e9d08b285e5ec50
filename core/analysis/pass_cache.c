/*
 * Keeps complete passes in the disk cache. Each pass has a slot of its own, except that those of
 * `between` share a few. An entry starts with a description of what it holds, since another pass
 * may have taken the slot, and the rest of it is compressed.
 */
#include <zlib.h>

#include "core/analysis/analysis_pass.h"

/* An entry may take this many percent of what the cache allows a trace. */
#define MAX_SHARE 60
#define BETWEEN_SLOTS 2
/* The pass over a smaller trace is about as fast as writing an entry. */
#define MIN_CHUNKS 16
/* Saving and loading hold a whole entry in memory, so a larger pass is not saved. */
#define MAX_ENTRY_BYTES (24 * MIB)

struct entry_key {
	struct buffer description;
	char slot[32];
};

static bool make_key(struct entry_key *key, const struct analysis_pass *pass)
{
	const struct event_index *index = pass->context->query->index;
	const struct pairing_rules *rules = pass->definition.rules;

	if (!pass->context->cache || index_chunk_count(index) < MIN_CHUNKS ||
	    problems_have(index->problems, PROBLEM_IO))
		return false;
	buffer_printf(&key->description, "%d %s", ANALYSIS_VERSION, pass->name);
	if (pass->context->symbols && rules && span_kind_may_use_symbols(pass->definition.kind))
		buffer_printf(&key->description, " %s",
			      symbols_fingerprint(pass->context->symbols));
	if (rules && pass->definition.kind->takes_argument)
		g_snprintf(key->slot, sizeof(key->slot), "analysis-%u",
			   g_str_hash(pass->name) % BETWEEN_SLOTS);
	else
		g_snprintf(key->slot, sizeof(key->slot), "analysis-%s", pass->name);
	return true;
}

/* An entry is of no use unless it was made for chunks of the same sizes. */
static uint32_t chunk_events(const struct analysis_pass *pass, size_t number)
{
	const struct chunk *chunk = index_chunk(pass->context->query->index, number);

	return chunk ? chunk->events : 0;
}

static void save_checkpoints(const struct analysis_pass *pass, struct buffer *out)
{
	struct chunk_checkpoint previous = {0};

	varint_put(out, pass->checkpoints->len);
	for (uint32_t i = 0; i < pass->checkpoints->len; i++) {
		const struct chunk_checkpoint *checkpoint = analysis_pass_checkpoint(pass, i);
		struct time_range range = checkpoint->span_range;

		varint_put(out, chunk_events(pass, i));
		varint_put(out, checkpoint->begins_before - previous.begins_before);
		varint_put(out, checkpoint->state_size);
		varint_put(out, checkpoint->spans_size);
		varint_put(out, time_range_is_empty(range) ? -1 : range.last - range.first);
		if (!time_range_is_empty(range))
			varint_put(out, range.first);
		previous = *checkpoint;
	}
}

static bool save_entry(const struct analysis_pass *pass, struct buffer *out)
{
	string_table_save(pass->strings, out);
	save_checkpoints(pass, out);
	varint_put(out, pass->begins);
	varint_put_bytes(out, pass->unfinished.data, pass->unfinished.length);
	varint_put(out, pass->name_totals->len);
	for (size_t i = 0; i < pass->name_totals->len; i++) {
		struct name_total total = g_array_index(pass->name_totals, struct name_total, i);

		varint_put(out, (int128)total.unfinished * 2 + total.is_used);
	}
	for (size_t i = 0; i < PASSED_REASON_COUNT; i++)
		varint_put(out, pass->passed_over[i]);
	varint_put(out, pass->store.size);
	return out->length + pass->store.size <= MAX_ENTRY_BYTES &&
	       spill_buffer_read(&pass->store, 0, pass->store.size, out, NULL);
}

void analysis_pass_save(const struct analysis_pass *pass)
{
	g_auto(scoped_buffer) entry = {0}, packed = {0};
	struct entry_key key = {0};

	if (!make_key(&key, pass))
		return;
	varint_put_bytes(&packed, key.description.data, key.description.length);
	buffer_clear(&key.description);
	if (!save_entry(pass, &entry))
		return;
	varint_put(&packed, entry.length);

	uLongf size = compressBound(entry.length);

	if (compress2((Bytef *)buffer_reserve(&packed, size), &size, (const Bytef *)entry.data,
		      entry.length, Z_BEST_SPEED) != Z_OK)
		return;
	packed.length += size;
	disk_cache_store(pass->context->cache, key.slot, &packed, MAX_SHARE);
}

/* Returns how many bytes of the store the checkpoints take. */
static uint64_t load_checkpoints(struct analysis_pass *pass, struct varint_reader *in)
{
	struct event_index *index = pass->context->query->index;
	struct chunk_checkpoint checkpoint = {0};

	in->broken |= varint_get(in) != index_chunk_count(index);
	for (size_t i = 0; i < index_chunk_count(index) && !in->broken; i++) {

		in->broken |= varint_get(in) != chunk_events(pass, i);
		checkpoint.begins_before += varint_get_below(in, UINT32_MAX);
		checkpoint.state_size = varint_get_below(in, UINT32_MAX);
		checkpoint.spans_size = varint_get_below(in, UINT32_MAX);
		checkpoint.span_range = TIME_RANGE_EMPTY;

		nanos length = varint_get(in);

		if (length >= 0) {
			checkpoint.span_range.first = varint_get(in);
			checkpoint.span_range.last = checkpoint.span_range.first + length;
		}

		g_array_append_val(pass->checkpoints, checkpoint);
		checkpoint.offset += (uint64_t)checkpoint.state_size + checkpoint.spans_size;
	}
	return checkpoint.offset;
}

static bool load_entry(struct analysis_pass *pass, struct varint_reader *in)
{
	size_t size;

	string_table_load(pass->strings, in);

	uint64_t store_size = load_checkpoints(pass, in);

	pass->begins = varint_get_below(in, UINT64_MAX);

	const char *bytes = varint_get_bytes(in, &size);

	buffer_append(&pass->unfinished, bytes, size);
	g_array_set_size(pass->name_totals, varint_get_below(in, MAX_STRINGS + 2));
	for (size_t i = 0; i < pass->name_totals->len; i++) {
		uint64_t both = varint_get_below(in, UINT64_MAX);

		g_array_index(pass->name_totals, struct name_total, i) =
			(struct name_total){both / 2, both % 2};
	}
	for (size_t i = 0; i < PASSED_REASON_COUNT; i++)
		pass->passed_over[i] = varint_get_below(in, UINT64_MAX);
	bytes = varint_get_bytes(in, &size);
	return !in->broken && size == store_size &&
	       spill_buffer_append(&pass->store, bytes, size, NULL);
}

void analysis_pass_load(struct analysis_pass *pass)
{
	struct entry_key key = {0};

	if (!make_key(&key, pass))
		return;

	g_auto(scoped_buffer) wanted = key.description;
	g_autoptr(GBytes) saved = disk_cache_load(pass->context->cache, key.slot);

	if (!saved)
		return;

	struct varint_reader in =
		varint_reader(g_bytes_get_data(saved, NULL), g_bytes_get_size(saved));
	size_t size;
	const char *description = varint_get_bytes(&in, &size);

	uLongf entry_size = varint_get_below(&in, MAX_ENTRY_BYTES + 1);
	g_autofree Bytef *entry = g_malloc(entry_size + 1);

	if (in.broken || size != wanted.length || memcmp(description, wanted.data, size) != 0 ||
	    uncompress(entry, &entry_size, in.at, in.end - in.at) != Z_OK)
		return;
	in = varint_reader(entry, entry_size);
	if (load_entry(pass, &in))
		return;
	/* The strings that a broken entry has added do no harm. */
	g_array_set_size(pass->checkpoints, 0);
	g_array_set_size(pass->name_totals, 0);
	pass->unfinished.length = pass->begins = 0;
}
