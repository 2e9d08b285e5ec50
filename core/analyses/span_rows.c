#include "core/analyses/span_rows.h"

static void span_rows_free(void *object)
{
	struct span_rows *rows = object;

	for (size_t i = 0; i < rows->by_thread->len; i++)
		g_free(g_array_index(rows->by_thread, struct thread_marks, i).marks);
	g_array_unref(rows->by_thread);
	string_table_free(rows->frames);
	row_store_free(rows->store);
	g_free(rows);
}

struct span_rows *span_rows_new(struct memory_budget *budget, unsigned own_slots)
{
	struct span_rows *rows = g_new0(struct span_rows, 1);

	shared_init(&rows->shared, span_rows_free);
	rows->store = row_store_new(budget, SPAN_OWN_SLOTS + own_slots, SPANS_PER_BLOCK);
	rows->frames = string_table_new();
	rows->by_thread = g_array_new(false, true, sizeof(struct thread_marks));
	return rows;
}

uint64_t span_rows_mark(struct span_rows *rows, uint32_t thread, int64_t begin, int64_t end)
{
	if (thread >= rows->by_thread->len)
		g_array_set_size(rows->by_thread, thread + 1);

	struct thread_marks *own = &g_array_index(rows->by_thread, struct thread_marks, thread);
	uint64_t row = row_store_row_count(rows->store) - 1, count = own->row_count++,
		 mark = count / ROWS_PER_MARK;
	uint64_t distance = count ? row - own->marks[(count - 1) / ROWS_PER_MARK].row : 0;

	if (count % ROWS_PER_MARK == 0 && (!mark || is_power_of_two(mark)))
		own->marks = g_renew(struct thread_mark, own->marks, MAX(2 * mark, 1));
	own->marks[mark] = (struct thread_mark){row, end};
	own->begin = count ? own->begin : begin;
	return distance;
}

struct thread_marks span_rows_marks(const struct span_rows *rows, uint32_t thread)
{
	return thread < rows->by_thread->len
		       ? g_array_index(rows->by_thread, struct thread_marks, thread)
		       : (struct thread_marks){0};
}

void frame_put_name(struct frame frame, const struct string_table *strings, struct buffer *out)
{
	struct bytes name = frame.name ? string_table_text(strings, frame.name)
				       : bytes_of(frame.parent ? "" : "[unknown]");
	struct bytes detail = string_table_text(strings, frame.detail);

	buffer_append(out, name.data, name.size);
	if (detail.data) {
		buffer_putc(out, ':');
		buffer_append(out, detail.data, detail.size);
	}
}

void frame_replace_separators(struct buffer *text, size_t start)
{
	for (size_t i = start; i < text->length; i++)
		if (text->data[i] == ';')
			text->data[i] = ':';
}

void frame_put_chain(const struct string_table *frames, uint32_t number,
		     const struct string_table *strings, struct buffer *out)
{
	struct frame frame = frame_at(frames, number);

	if (frame.parent) {
		frame_put_chain(frames, frame.parent, strings, out);
		buffer_putc(out, ';');
	}

	size_t start = out->length;

	frame_put_name(frame, strings, out);
	frame_replace_separators(out, start);
}
