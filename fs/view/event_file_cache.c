/*
 * Keeps the sizes of a file's blocks, and its footer, in the cache on disk. All files share a few
 * slots, chosen by a hash of what each file shows. An entry starts with that description, since
 * another file may have taken the slot.
 */
#include "fs/view/event_file_internal.h"

#define SLOT_COUNT 10
/* Each slot may take this many hundredths of what the cache allows the trace. */
#define SLOT_SHARE 2
/* A trace with fewer chunks is measured about as fast as an entry is written. */
#define MIN_CHUNKS 64

struct entry_key {
	struct buffer description;
	char slot[16];
};

/* Returns false if the file is not one to keep. */
static bool make_key(struct entry_key *key, const struct event_file *file)
{
	const struct event_file_spec *spec = &file->spec;
	struct event_index *index = file->output.index;

	if (!file->session->cache || !file->output.source ||
	    !file->output.source->scan.table->events || index != file->session->index ||
	    !index->is_complete || !spec->format->put_record || spec->format->put_piece ||
	    !spec->format->name || index_chunk_count(index) < MIN_CHUNKS ||
	    problems_have(index->problems, PROBLEM_IO))
		return false;

	const char *arguments = spec->arguments ? spec->arguments : "";

	buffer_printf(&key->description, "%s%s %" PRIu32 " %" PRIu32 " %" PRIu32 " %zu %zu:%s ",
		      spec->format->name, spec->format->suffix ? spec->format->suffix : "",
		      spec->name, spec->file ? spec->file->number : NO_INDEX, spec->item,
		      file->output.header.length, strlen(arguments), arguments);
	record_source_describe(file->output.source, &key->description);
	if (file->output.style.shows_debug_info)
		buffer_puts(&key->description, symbols_fingerprint(file->session->symbols));
	g_snprintf(key->slot, sizeof(key->slot), "view-%u",
		   g_str_hash(buffer_string(&key->description)) % SLOT_COUNT);
	return true;
}

static void load_records(struct event_file *file, struct varint_reader *in)
{
	for (size_t number = 0; in->at < in->end && !in->broken;) {
		number += varint_get_below(in, UINT32_MAX);
		file->next_place.carry += varint_get(in);
		event_file_add_block(file, BLOCK_RECORDS, number, varint_get_below(in, UINT32_MAX));
		in->broken |= !table_scan_has_chunk(&file->output.source->scan, number);
	}
}

static bool load_entry(struct event_file *file, const struct entry_key *key, GBytes *saved)
{
	struct varint_reader in =
		varint_reader(g_bytes_get_data(saved, NULL), g_bytes_get_size(saved));
	size_t size, footer_size;
	const char *description = varint_get_bytes(&in, &size);
	const char *footer = varint_get_bytes(&in, &footer_size);

	if (in.broken || size != key->description.length ||
	    memcmp(description, key->description.data, size) != 0)
		return false;
	event_file_add_block(file, BLOCK_HEADER, 0, file->output.header.length);
	load_records(file, &in);
	if (in.broken) {
		g_array_set_size(file->blocks, 0);
		file->next_place.carry = NO_CARRY;
		return false;
	}
	buffer_append(&file->footer, footer, footer_size);
	event_file_add_block(file, BLOCK_FOOTER, 0, footer_size);
	file->has_header = file->is_complete = true;
	return true;
}

bool event_file_load_blocks(struct event_file *file)
{
	struct entry_key key = {0};
	g_autoptr(GBytes) saved = !file->has_header && make_key(&key, file)
					  ? disk_cache_load(file->session->cache, key.slot)
					  : NULL;
	bool is_loaded = saved && load_entry(file, &key, saved);

	buffer_clear(&key.description);
	return is_loaded;
}

/* A narrow window reads few chunks, however large the trace is, and is not worth a slot. */
static bool was_slow_to_measure(const struct event_file *file)
{
	const struct record_source *source = file->output.source;

	return event_file_block_count(file) * event_file_chunks_per_block(file) >= MIN_CHUNKS ||
	       (source && (!source->scan.index ||
			   (source->scan.filter && source->scan.filter->conditions->len)));
}

static uint64_t size_with_slices(const struct event_file *file, size_t block)
{
	size_t end = block + 1;

	while (end < event_file_block_count(file) &&
	       g_array_index(file->blocks, struct file_block, end).slice)
		end++;
	return event_file_block_start(file, end) - event_file_block_start(file, block);
}

void event_file_store_blocks(const struct event_file *file)
{
	g_auto(scoped_buffer) saved = {0};
	struct entry_key key = {0};
	struct file_block before = {.carry = NO_CARRY};

	if (!was_slow_to_measure(file) || !make_key(&key, file))
		return;
	varint_put_bytes(&saved, key.description.data, key.description.length);
	varint_put_bytes(&saved, file->footer.data, file->footer.length);
	for (size_t i = 0; i < event_file_block_count(file); i++) {
		const struct file_block *block = &g_array_index(file->blocks, struct file_block, i);

		if (block->kind != BLOCK_RECORDS || block->slice)
			continue;
		varint_put(&saved, block->number - before.number);
		varint_put(&saved, block->carry - before.carry);
		varint_put(&saved, size_with_slices(file, i));
		before = *block;
	}
	disk_cache_store(file->session->cache, key.slot, &saved, SLOT_SHARE);
	buffer_clear(&key.description);
}
