#include "fs/view/event_file.h"

#include <errno.h>

#define NO_TRACK SIZE_MAX

struct render_task {
	struct chunk_task task;
	struct seam seam;
};

struct pass {
	struct view *view;
	byte_sink *sink; /* NULL to measure */
};

/* A stream's file shows the packets that `events/` leaves out as doubles. */
static bool needs_own_index(const struct session *session, const struct subject *subject)
{
	return subject->packet ||
	       (subject->file && subject->file->has_duplicates && !session->options->follows);
}

static size_t track_of(const struct session *session, const struct subject *subject)
{
	if (subject->format != &text_format || subject->selection->parent)
		return NO_TRACK;
	if (needs_own_index(session, subject))
		return TRACK_ALL;
	if (subject->file)
		return TRACK_OF_FILE(subject->file->number);
	return subject->name == NO_INDEX ? TRACK_ALL : TRACK_OF_NAME(subject->name);
}

bool view_tracked_size(const struct session *session, const struct subject *subject, uint64_t *size)
{
	size_t track = track_of(session, subject);

	if (track == NO_TRACK || needs_own_index(session, subject) || !session->index->is_complete)
		return false;
	*size = index_track(session->index, track).bytes;
	return true;
}

struct view *view_new(struct session *session, const struct subject *subject)
{
	struct view *view = g_new0(struct view, 1);

	view->session = session;
	view->subject = *subject;
	view->pieces = g_array_new(false, false, sizeof(struct piece));
	view->previous = NO_STAMP;
	if (needs_own_index(session, subject)) {
		GPtrArray *row = g_ptr_array_new();

		if (subject->packet)
			g_ptr_array_add(row, subject->packet);
		else
			g_ptr_array_extend(row, subject->file->packets, NULL, NULL);
		view->own_index = index_new(
			session->catalog, session->pool,
			subject->format == &text_format ? session->index->ruler : NULL, row);
	}
	view->sheet = (struct sheet){.format = subject->format,
				     .style = session->options->style,
				     .index = view->own_index ? view->own_index : session->index,
				     .name = subject->name};
	return view;
}

void view_free(struct view *view)
{
	sheet_clear(&view->sheet);
	filter_free(view->filter);
	index_free(view->own_index);
	g_array_unref(view->pieces);
	g_free(view);
}

static bool prepare(struct view *view, GError **error)
{
	const struct subject *subject = &view->subject;
	struct session *session = view->session;

	/* Such a packet's times go on from those of the packets before it. */
	if (subject->packet && !subject->packet->sets_clock && !index_complete(session->index))
		return fail_stopping(error);
	g_clear_pointer(&view->filter, filter_free);
	if (!view->own_index &&
	    (subject->selection->parent || subject->file || subject->name != NO_INDEX)) {
		view->filter = selection_filter(session->selections, subject->selection);
		view->filter->name = subject->name;
		view->filter->file = subject->file;
	}
	if (subject->format != &text_format && subject->format != &layout_format)
		view->sheet.first_time = index_first_time(session->index);
	return !subject->format->prepare || subject->format->prepare(&view->sheet, error);
}

static void add_piece(struct view *view, int kind, size_t number, uint64_t size)
{
	struct piece piece = {view->previous, view_size(view) + size, number, kind};

	if (size)
		g_array_append_val(view->pieces, piece);
}

static bool emit(const struct pass *pass, int kind, size_t number, const struct buffer *bytes,
		 GError **error)
{
	if (pass->sink)
		return pass->sink(bytes->data, bytes->length, error);
	add_piece(pass->view, kind, number, bytes->length);
	return true;
}

static void render_task(void *context, struct chunk_task *task)
{
	const struct view *view = ((const struct pass *)context)->view;

	render_chunk(&view->sheet, task->chunk, view->filter, NO_STAMP,
		     &((struct render_task *)task)->seam, &task->out, &task->error);
}

/* Only here is the line before a chunk known, and with it the chunk's first delta. */
static bool join_task(void *context, struct chunk_task *task, GError **error)
{
	const struct pass *pass = context;
	const struct seam *seam = &((struct render_task *)task)->seam;
	struct view *view = pass->view;
	char delta[2 * NUMBER_ROOM];
	size_t delta_size =
		seam->gap ? put_delta(delta, view->sheet.style.clock, view->previous, seam->first) -
				    delta
			  : 0;

	if (!pass->sink) {
		add_piece(view, PIECE_CHUNK, task->number, task->out.length + delta_size);
		view->next_chunk = task->number + 1;
	} else if (task->out.length &&
		   !(pass->sink(task->out.data, seam->gap, error) &&
		     pass->sink(delta, delta_size, error) &&
		     pass->sink(task->out.data + seam->gap, task->out.length - seam->gap, error))) {
		return false;
	}
	if (seam->gap)
		view->previous = seam->last;
	return true;
}

static bool render_all(struct pass *pass, GError **error)
{
	static const struct chunk_work work = {sizeof(struct render_task), render_task, join_task};
	struct view *view = pass->view;
	g_auto(scoped_buffer) tail = {0};

	if ((!view->pieces->len && !emit(pass, PIECE_HEADING, 0, &view->sheet.heading, error)) ||
	    !chunks_run(view->sheet.index, view->filter, &view->next_chunk, &work, pass, error))
		return false;
	for (size_t part = 0; part < view->sheet.tail_parts; part++) {
		tail.length = 0;
		if (!view->sheet.format->put_tail(&view->sheet, part, &tail, error) ||
		    !emit(pass, PIECE_TAIL, part, &tail, error))
			return false;
	}
	return true;
}

bool view_print(struct view *view, byte_sink *sink, GError **error)
{
	return prepare(view, error) && render_all(&(struct pass){view, sink}, error);
}

char *view_damage(const struct view *view)
{
	const struct subject *subject = &view->subject;
	const char *file = subject->file ? subject->file->name : NULL;
	char *damage = NULL;

	if (subject->format == &layout_format)
		return NULL;
	if (!subject->packet)
		damage = problems_first_error(view->session->catalog->problems, file);
	if (!damage)
		damage = problems_first_error(view->sheet.index->problems, file);
	if (!damage && subject->packet && subject->packet->status)
		damage = g_strdup_printf("%s:%" PRIu64 ": error: the packet's status is %s",
					 subject->packet->file->name, subject->packet->offset,
					 packet_status_name(subject->packet));
	return damage;
}

static bool measure_track(struct view *view, size_t track, GError **error)
{
	struct index *index = view->sheet.index;
	struct tally tally;

	if (!index_complete(index))
		return fail_stopping(error);
	for (; view->next_chunk < index->chunks->len; view->next_chunk++) {
		if (!chunk_tally(index->chunks->pdata[view->next_chunk], track, &tally))
			continue;
		add_piece(view, PIECE_CHUNK, view->next_chunk, tally.bytes);
		if (tally.has_last)
			view->previous = tally.last;
	}
	return true;
}

bool view_measure(struct view *view, GError **error)
{
	size_t track = track_of(view->session, &view->subject);

	if (!prepare(view, error))
		return false;
	if (track != NO_TRACK)
		return measure_track(view, track, error);
	if (view_recall(view))
		return true;
	if (!render_all(&(struct pass){view, NULL}, error))
		return false;
	view_remember(view);
	return true;
}

size_t view_piece_at(const struct view *view, uint64_t offset)
{
	size_t low = 0, high = view->pieces->len;

	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;

		if (view_piece_start(view, middle) <= offset)
			low = middle;
		else
			high = middle;
	}
	return low;
}

static bool render_piece(const struct view *view, const struct piece *piece, struct buffer *out,
			 GError **error)
{
	if (piece->kind == PIECE_HEADING) {
		buffer_append(out, view->sheet.heading.data, view->sheet.heading.length);
		return true;
	}
	if (piece->kind == PIECE_TAIL)
		return view->sheet.format->put_tail(&view->sheet, piece->number, out, error);

	const struct chunk *chunk = index_chunk(view->sheet.index, piece->number);

	return chunk ? render_chunk(&view->sheet, chunk, view->filter, piece->previous, NULL, out,
				    error)
		     : fail_stopping(error);
}

bool view_render(const struct view *view, size_t piece, struct buffer *out, GError **error)
{
	return render_piece(view, &g_array_index(view->pieces, struct piece, piece), out, error) &&
	       (out->length == view_piece_size(view, piece) ||
		fail_as(error, EIO, "the trace has changed since it was scanned"));
}
