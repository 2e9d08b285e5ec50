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

/* Appends what the file shows. Returns the name of its slot, or NULL if it is not one to keep. */
static char *describe(const struct event_file *file, struct buffer *key)
{
	const struct event_file_spec *spec = &file->spec;
	struct event_index *index = file->output.index;

	if (!file->session->cache || !file->output.source ||
	    !file->output.source->scan.table->events || index != file->session->index ||
	    !index->is_complete || !spec->format->put_record || spec->format->put_piece ||
	    !spec->format->name || index_chunk_count(index) < MIN_CHUNKS ||
	    problems_have(index->problems, PROBLEM_IO))
		return NULL;

	const char *arguments = spec->arguments ? spec->arguments : "";

	buffer_printf(key, "%s%s %" PRIu32 " %" PRIu32 " %" PRIu32 " %zu %zu:%s ",
		      spec->format->name, spec->format->suffix ? spec->format->suffix : "",
		      spec->name, spec->file ? spec->file->number : NO_INDEX, spec->item,
		      file->output.header.length, strlen(arguments), arguments);
	record_source_describe(file->output.source, key);
	if (file->output.style.shows_debug_info)
		buffer_puts(key, symbols_fingerprint(file->session->symbols));
	return g_strdup_printf("view-%u", g_str_hash(buffer_string(key)) % SLOT_COUNT);
}

static void load_records(struct event_file *file, struct varint_reader *in)
{
	for (size_t number = 0; in->at < in->end && !in->broken;) {
		number += varint_get_below(in, UINT32_MAX);
		file->next_place.previous_stamp += varint_get(in);
		event_file_add_block(file, BLOCK_RECORDS, number, varint_get_below(in, UINT32_MAX));
		in->broken |= !table_scan_has_chunk(&file->output.source->scan, number);
	}
}

static bool load_entry(struct event_file *file, const struct buffer *key, GBytes *saved)
{
	struct varint_reader in =
		varint_reader(g_bytes_get_data(saved, NULL), g_bytes_get_size(saved));
	size_t size, footer_size;
	const char *description = varint_get_bytes(&in, &size);
	const char *footer = varint_get_bytes(&in, &footer_size);

	if (in.broken || footer_size > FOOTER_BLOCK_BYTES || size != key->length ||
	    memcmp(description, key->data, size) != 0)
		return false;
	event_file_add_block(file, BLOCK_HEADER, 0, file->output.header.length);
	load_records(file, &in);
	if (in.broken) {
		g_array_set_size(file->blocks, 0);
		file->next_place.previous_stamp = NO_STAMP;
		return false;
	}
	spill_buffer_append(&file->footer, footer, footer_size, NULL);
	event_file_add_block(file, BLOCK_FOOTER, 0, footer_size);
	file->has_header = file->is_complete = true;
	return true;
}

bool event_file_load_blocks(struct event_file *file)
{
	g_auto(scoped_buffer) key = {0};
	g_autofree char *slot = file->has_header ? NULL : describe(file, &key);
	g_autoptr(GBytes) saved = slot ? disk_cache_load(file->session->cache, slot) : NULL;

	return saved && load_entry(file, &key, saved);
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
	g_auto(scoped_buffer) key = {0}, saved = {0};
	g_autofree char *slot = was_slow_to_measure(file) ? describe(file, &key) : NULL;
	struct file_block before = {.previous_stamp = NO_STAMP};

	if (!slot || file->footer.size > FOOTER_BLOCK_BYTES)
		return;
	varint_put_bytes(&saved, key.data, key.length);
	varint_put_bytes(&saved, file->footer.memory.data, file->footer.size);
	for (size_t i = 0; i < event_file_block_count(file); i++) {
		const struct file_block *block = &g_array_index(file->blocks, struct file_block, i);

		if (block->kind != BLOCK_RECORDS || block->slice)
			continue;
		varint_put(&saved, block->number - before.number);
		varint_put(&saved, block->previous_stamp - before.previous_stamp);
		varint_put(&saved, size_with_slices(file, i));
		before = *block;
	}
	disk_cache_store(file->session->cache, slot, &saved, SLOT_SHARE);
}
