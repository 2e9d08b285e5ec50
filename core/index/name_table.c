#include "core/index/name_table.h"

#include "core/index/chunk_gather.h"
#include "core/util/number_format.h"
#include "core/util/radix_sort.h"

/* Reading one event on its own costs about as much as passing this many. */
#define RARITY 256
/* Building a table costs about as much as skipping through the chunk for this many names. */
#define NAMES_BEFORE_TABLE 3
#define MAX_MEMORY (64 * MIB)
#define MAX_SPOOLED_BYTES (1024 * MIB)

struct name_entry {
	uint32_t name;
	/* The name's places end at this offset, and start where those of the entry before end. */
	uint32_t end;
};

struct name_table {
	uint64_t offset; /* The places of the first entry start here in the spill buffer. */
	struct place_layout layout;
	uint32_t count;
	struct name_entry entries[]; /* The entries are sorted by name. */
};

struct table_builder {
	/* For each event of the chunk: its name above its 32-bit index, and its place. */
	uint128 *names;
	struct table_place *places;
	uint32_t count, capacity;
	struct buffer entries, packed;
};

struct name_tables *name_tables_new(void)
{
	struct name_tables *tables = g_new0(struct name_tables, 1);

	pthread_mutex_init(&tables->lock, NULL);
	idle_list_init(&tables->builders);
	idle_list_init(&tables->readers);
	return tables;
}

void name_tables_free(struct name_tables *tables)
{
	idle_list_clear(&tables->builders);
	idle_list_clear(&tables->readers);
	spill_buffer_clear(&tables->places);
	pthread_mutex_destroy(&tables->lock);
	g_free(tables);
}

bool name_is_rare(const struct chunk *chunk, uint64_t events)
{
	return events * RARITY <= chunk->events;
}

/* A common name is read with a window for each stream, which many streams cannot have. */
bool name_table_takes(const struct event_index *index, const struct chunk *chunk, uint64_t events)
{
	return index->streams->len <= INDEX_MANY_STREAMS || name_is_rare(chunk, events);
}

static void note_place(void *context, const struct record *record)
{
	struct table_builder *builder = context;
	const struct stream_cursor *cursor = record->cursor;

	if (UNLIKELY(builder->count == builder->capacity)) {
		builder->capacity += builder->capacity / 2 + KIB;
		builder->names = g_renew(uint128, builder->names, builder->capacity);
		builder->places = g_renew(struct table_place, builder->places, builder->capacity);
	}
	builder->names[builder->count] =
		(uint64_t)cursor->decoder.class->name_number << 32 | builder->count;
	builder->places[builder->count++] =
		(struct table_place){{[PLACE_STREAM] = cursor->packet->file->stream->number,
				      [PLACE_PACKET] = cursor->packet_index,
				      [PLACE_POSITION] = cursor->event_position,
				      [PLACE_CLOCK] = cursor->decoder.cycles}};
}

static void builder_free(void *data)
{
	struct table_builder *builder = data;

	g_free(builder->names);
	g_free(builder->places);
	buffer_clear(&builder->entries);
	buffer_clear(&builder->packed);
	g_free(builder);
}

static struct place_layout choose_layout(const struct table_place *places, uint32_t count)
{
	struct place_layout layout;

	for (size_t field = 0; field < PLACE_FIELD_COUNT; field++) {
		uint64_t least = UINT64_MAX, greatest = 0;

		for (uint32_t i = 0; i < count; i++) {
			least = MIN(least, places[i].of[field]);
			greatest = MAX(greatest, places[i].of[field]);
		}
		layout.least.of[field] = least;
		layout.bytes[field] = 8 - __builtin_clzll((greatest - least) | 1) / 8;
	}
	return layout;
}

/* The inverse of place_unpack(). Returns the end of the packed place. */
static char *place_pack(const struct place_layout *layout, const struct table_place *place,
			char *at)
{
#pragma GCC unroll 4
	for (size_t i = 0; i < PLACE_FIELD_COUNT; i++) {
		store_le64(at, place->of[i] - layout->least.of[i]);
		at += layout->bytes[i];
	}
	return at;
}

/* Fills `entries` and `packed`. Each name's events stay in time order. */
static struct place_layout pack_places(struct table_builder *builder,
				       const struct event_index *index, const struct chunk *chunk)
{
	const struct place_layout layout = choose_layout(builder->places, builder->count);
	char *at = buffer_reserve(&builder->packed, builder->count * sizeof(struct table_place));

	radix_sort(builder->names, builder->count, NULL);
	for (uint32_t first = 0, end = 0; first < builder->count; first = end) {
		struct name_entry entry = {.name = (uint32_t)(builder->names[first] >> 32)};

		while (end < builder->count && builder->names[end] >> 32 == entry.name)
			end++;
		if (!name_table_takes(index, chunk, end - first))
			continue;
		for (uint32_t i = first; i < end; i++)
			at = place_pack(&layout, &builder->places[(uint32_t)builder->names[i]], at);
		buffer_commit(&builder->packed, at);
		entry.end = builder->packed.length;
		buffer_append(&builder->entries, &entry, sizeof(entry));
	}
	return layout;
}

/* Stores what the builder has packed. Returns the new table, or NULL if there is no room. */
static struct name_table *store_table(struct table_builder *builder,
				      const struct place_layout *layout,
				      const struct event_index *index)
{
	const struct trace_set *trace_set = index->trace_set;
	struct name_tables *tables = index->name_tables;
	LOCK_SCOPE(&tables->lock);
	struct name_table header = {tables->places.size, *layout,
				    builder->entries.length / sizeof(struct name_entry)};
	size_t size = sizeof(header) + builder->entries.length;

	tables->places.directory = trace_set->options.source.spool_directory;
	/* What was learned from encrypted packets must not reach a disk. */
	if (tables->memory + size > MAX_MEMORY ||
	    header.offset + builder->packed.length >
		    (trace_set->has_encryption ? SPILL_BUFFER_MEMORY : MAX_SPOOLED_BYTES) ||
	    !spill_buffer_append(&tables->places, builder->packed.data, builder->packed.length,
				 NULL)) {
		tables->is_full = true;
		return NULL;
	}

	struct name_table *table = g_malloc(size);

	*table = header;
	memcpy(table->entries, buffer_string(&builder->entries), builder->entries.length);
	tables->memory += size;
	return table;
}

static void build_table(const struct event_index *index, struct chunk *chunk)
{
	struct idle_list *idle = &index->name_tables->builders;
	struct table_builder *builder = idle_list_take(idle, sizeof(*builder));
	struct chunk_request request = {index, chunk, NULL, note_place, builder};

	builder->count = builder->entries.length = builder->packed.length = 0;
	chunk_read_shares(&request);
	if (!request.error) {
		struct place_layout layout = pack_places(builder, index, chunk);

		chunk->name_table = store_table(builder, &layout, index);
	} else {
		/* A later read may try again. */
		chunk->names_read = 0;
		g_error_free(request.error);
	}
	idle_list_put(idle, builder, builder_free);
}

/* Counts a read, and returns true for the one that should build the table. */
static bool is_time_to_build(struct chunk *chunk, uint32_t name)
{
	/* Reading one name again, or in another format, says nothing of the other names. */
	return atomic_exchange(&chunk->last_name_read, name + 1) != name + 1 &&
	       ++chunk->names_read == NAMES_BEFORE_TABLE;
}

static int compare_name(const void *name, const void *entry)
{
	return COMPARE(*(const uint32_t *)name, ((const struct name_entry *)entry)->name);
}

const struct place_layout *name_table_get(const struct event_index *index,
					  const struct chunk *chunk, uint32_t name,
					  struct buffer *out)
{
	/* The table is a cache, which changes nothing that a reader of the index can see. */
	struct chunk *changed = (struct chunk *)chunk;
	struct name_tables *tables = index->name_tables;

	if (!chunk->name_table && !tables->is_full && is_time_to_build(changed, name))
		build_table(index, changed);

	const struct name_table *table = chunk->name_table;
	const struct name_entry *entry =
		table ? bsearch(&name, table->entries, table->count, sizeof(*entry), compare_name)
		      : NULL;

	if (!entry)
		return NULL;

	uint32_t start = entry > table->entries ? entry[-1].end : 0;
	LOCK_SCOPE(&tables->lock);

	if (!spill_buffer_read(&tables->places, table->offset + start, entry->end - start, out,
			       NULL))
		return NULL;
	return &table->layout;
}
