#include "core/analyses/path_table.h"

#include "core/analyses/critical_path.h"

/* About what a stored piece takes. */
#define PIECE_BYTES 40

struct storing {
	struct span_rows *rows;
	const struct path_subjects *subjects;
	uint32_t unknown_name;
};

static COLUMN_READER(read_chain)
{
	const struct span_record *span = span_record_of(record);

	scratch->length = 0;
	frame_put_chain(span->rows->frames, span_slot(record, SPAN_FRAME), span->system->strings,
			scratch);
	return value_of_bytes(bytes_of_buffer(scratch));
}

const struct span_kind piece_kind = {
	.name = "why",
	.description = "A span is one piece of a critical path.",
	.columns = state_columns,
	.column_count = STATE_COLUMN_COUNT,
	.slot_count = STATE_SLOTS_END - SPAN_OWN_SLOTS,
	.track = TRACK_ASYNC,
	.occupies_time = true,
	.has_subject = true,
	.names_wakers = true,
	.shows_own_columns = true,
};

static void store_piece(void *context, const struct path_piece *piece)
{
	const struct storing *storing = context;
	int64_t *row = row_store_append(storing->rows->store);

	for (unsigned slot = 0; slot < STATE_SLOTS_END; slot++)
		row[slot] = piece->block ? row_block_get(piece->block, piece->row, slot) : 0;
	if (piece->block) {
		/* The events are those of the whole state. */
		row[STATE_WAIT_BEGIN] = piece->begin - row[ROW_BEGIN];
		row[STATE_WAIT_END] = row[ROW_END] - piece->end;
		row[SPAN_BEGIN_EVENT + EVENT_CYCLES] =
			(int64_t)((uint64_t)row[SPAN_BEGIN_EVENT + EVENT_CYCLES] -
				  row[STATE_WAIT_BEGIN]);
		row[SPAN_END_EVENT + EVENT_CYCLES] =
			(int64_t)((uint64_t)row[SPAN_END_EVENT + EVENT_CYCLES] +
				  row[STATE_WAIT_END]);
	} else {
		row[SPAN_NAME] = storing->unknown_name;
		row[SPAN_THREAD] = piece->thread;
		row[SPAN_FLAGS] = STATE_UNKNOWN | SPAN_HAS_TIMES;
		row[STATE_CAUSE] = storing->subjects->cause;
	}
	row[ROW_BEGIN] = piece->begin;
	row[ROW_END] = piece->end;
	row[SPAN_DEPTH] = piece->depth;
	row[SPAN_FRAME] = piece->chain;
	row[PIECE_SUBJECT] = (int64_t)piece->subject->number;
}

static struct span_rows *compute(struct analyses *analyses, struct selection *selection,
				 GError **error)
{
	g_auto(scoped_path_subjects) subjects = {0};
	g_autoptr(scoped_span_rows) rows =
		span_rows_new(&analyses->system->budget, piece_kind.slot_count);
	struct storing storing = {rows, &subjects,
				  string_table_add(analyses->system->strings, NULL,
						   bytes_of(state_names[STATE_UNKNOWN]))};

	if (!path_subjects_find(&subjects, analyses, selection, false, error) ||
	    !critical_path_walk(&subjects, rows->frames, store_piece, &storing, error) ||
	    !row_store_flush(rows->store, error))
		return NULL;
	return g_steal_pointer(&rows);
}

static struct span_rows *find_rows(const struct span_table *table, GError **error)
{
	g_auto(scoped_buffer) key = {0};

	buffer_printf(&key, "why %" PRIu64, table->table.index->trace_set->generation);
	selection_describe(table->source, &key);

	struct span_rows *rows = analyses_recall(table->analyses, buffer_string(&key));

	if (!rows && (rows = compute(table->analyses, table->source, error)))
		analyses_remember(table->analyses, buffer_string(&key), rows,
				  row_store_row_count(rows->store) * PIECE_BYTES);
	return rows;
}

struct table *path_table_new(struct analyses *analyses, struct selection *selection)
{
	static const struct column chain = {"@chain",  "chain",
					    TEXT_TYPE, read_chain,
					    0,	       "who waits for whom, and at last for what"};
	struct span_table *table = span_table_new(analyses, &piece_kind, NULL, false);

	table->find_rows = find_rows;
	table->source = selection;
	table->table.noun = "piece";
	table->table.is_snapshot = true;
	table_add_columns(&table->table, &chain, 1);
	return &table->table;
}
