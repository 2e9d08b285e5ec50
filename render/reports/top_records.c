#include "render/reports/top_records.h"

#include "core/analyses/span_table.h"
#include "core/query/statistics.h"
#include "render/events/event_formats.h"
#include "render/events/record_table_format.h"
#include "render/events/span_text.h"

#define TOP_RECORD_COUNT 100

struct top_line {
	uint128 key; /* the sort key of the record's value */
	struct buffer text;
};

/* The lines are in descending order. Those past `count` only keep their buffers for later use. */
struct top_list {
	struct top_line lines[TOP_RECORD_COUNT];
	size_t count;
};

struct top_search {
	struct format_file file;
	struct record_field *field;
	struct top_list all;
	pthread_mutex_t lock;
	/* Only a greater key can still enter the list; no number has the key 0. */
	uint128 threshold;
};

/* The state of a thread while it reads one chunk. */
struct chunk_search {
	struct top_list own;
	struct top_search *search;
	uint128 threshold;
	struct format_writer writer;
	struct buffer scratch;
};

static uint128 threshold_of(const struct top_list *list)
{
	return list->count == TOP_RECORD_COUNT ? list->lines[TOP_RECORD_COUNT - 1].key : 0;
}

/* Makes a line for a key that is above the list's threshold, and returns its empty text. */
static struct buffer *insert_line(struct top_list *list, uint128 key)
{
	list->count += list->count < TOP_RECORD_COUNT;

	size_t at = list->count - 1;
	struct buffer text = list->lines[at].text;

	for (; at && list->lines[at - 1].key < key; at--)
		list->lines[at] = list->lines[at - 1];
	text.length = 0;
	list->lines[at] = (struct top_line){key, text};
	return &list->lines[at].text;
}

static void clear_list(struct top_list *list)
{
	for (size_t i = 0; i < TOP_RECORD_COUNT; i++)
		buffer_clear(&list->lines[i].text);
}

static void consider_record(void *context, const struct record *record)
{
	struct chunk_search *chunk = context;
	struct value value = record_field_read(chunk->search->field, record, &chunk->scratch);
	uint128 key;

	if (!statistics_key_of_value(&value, &key) || key <= chunk->threshold ||
	    record_source_is_lossy(chunk->search->file.source, record))
		return;
	chunk->writer.out = insert_line(&chunk->own, key);
	chunk->threshold = MAX(chunk->threshold, threshold_of(&chunk->own));
	chunk->search->file.format->put_record(&chunk->writer, record);
}

static uint128 read_threshold(struct top_search *search)
{
	LOCK_SCOPE(&search->lock);

	return search->threshold;
}

/* The task's `out` gets the key and the text of each of the chunk's greatest lines. */
static void search_chunk(void *context, struct chunk_task *task)
{
	struct chunk_search chunk = {.search = context, .threshold = read_threshold(context)};

	format_writer_begin(&chunk.writer, &chunk.search->file, task->number, NULL, &task->out);
	record_source_read(chunk.search->file.source, task->number, consider_record, &chunk,
			   &task->error);
	for (size_t i = 0; i < chunk.own.count; i++) {
		const struct top_line *line = &chunk.own.lines[i];

		varint_put(&task->out, (int128)line->key);
		varint_put_bytes(&task->out, line->text.data, line->text.length);
	}
	format_writer_clear(&chunk.writer);
	clear_list(&chunk.own);
	buffer_clear(&chunk.scratch);
}

static bool merge_chunk(void *context, struct chunk_task *task, G_GNUC_UNUSED GError **error)
{
	struct top_search *search = context;

	for (struct varint_reader in = varint_reader(task->out.data, task->out.length);
	     in.at < in.end;) {
		uint128 key = varint_get(&in);
		size_t size;
		const char *text = varint_get_bytes(&in, &size);

		if (key > threshold_of(&search->all))
			buffer_append(insert_line(&search->all, key), text, size);
	}

	LOCK_SCOPE(&search->lock);

	search->threshold = threshold_of(&search->all);
	return true;
}

static const struct format *format_of_lines(const struct table *table)
{
	if (table_is_of_events(table))
		return &text_format;
	return span_table_of(table) ? &span_text_format : &record_table_format;
}

bool top_records_put(struct buffer *out, const struct report_query *query, GError **error)
{

	static const struct chunk_work work = {.task_size = sizeof(struct chunk_task),
					       .work = search_chunk,
					       .finish = merge_chunk};
	struct record_source *source = query->source;
	struct top_search search = {
		.file = {.format = format_of_lines(source->scan.table),
			 .item = TABLE_ALIGNED,
			 .style = query->style,
			 .shows_windows = true,
			 .symbols = query->symbols,
			 .index = source->scan.table->index,
			 .source = source,
			 .name = NO_INDEX},
		.field = query->field,
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};

	search.file.style.no_delta = true;

	bool is_found = search.file.format->prepare(&search.file, error) &&
			record_source_run(source, &work, &search, error);

	buffer_append(out, search.file.header.data, search.file.header.length);

	for (size_t i = 0; is_found && i < search.all.count; i++)
		buffer_append(out, search.all.lines[i].text.data, search.all.lines[i].text.length);
	clear_list(&search.all);
	format_file_clear(&search.file);
	pthread_mutex_destroy(&search.lock);
	return is_found;
}
