#include "core/analyses/path_subjects.h"

#include "core/analyses/span_record.h"
#include "core/analyses/span_table.h"
#include "core/facts/thread_pass.h"
#include "core/query/projection.h"

enum {
	SUBJECT_THREAD = ROW_OWN_SLOTS,
	SUBJECT_NAME,
	SUBJECT_SLOT_COUNT
};
enum {
	FIELD_THREAD,
	FIELD_FIRST,
	FIELD_LAST
};

struct gathering {
	struct path_subjects *subjects;
	struct record_source *source;
	GPtrArray *fields; /* of a thread */
	bool skips_lossy, has_skipped;
};

static void add_subject(struct path_subjects *subjects, int64_t begin, int64_t end, uint32_t thread,
			uint32_t name)
{
	int64_t *row = row_store_append(subjects->store);

	row[ROW_BEGIN] = begin;
	row[ROW_END] = end;
	row[SUBJECT_THREAD] = thread;
	row[SUBJECT_NAME] = name;
}

static void take_span(void *context, const struct record *record)
{
	struct gathering *gathering = context;
	struct path_subjects *subjects = gathering->subjects;
	int64_t begin = record->row->begin, end = record->row->end;

	if (gathering->skips_lossy && span_slot(record, SPAN_FLAGS) & SPAN_IS_LOSSY)
		gathering->has_skipped = true;
	else if (subjects->cause)
		add_subject(subjects, begin, end, 0, span_slot(record, SPAN_NAME));
	else if (span_record_of(record)->kind->has_subject)
		add_subject(subjects, begin, end, span_slot(record, SPAN_THREAD), NO_STRING);
	else
		add_subject(subjects, begin, end, span_event_thread(record, SIDE_END), NO_STRING);
}

/* A thread with no states is known only from its first event to its last. */
static void take_thread(void *context, const struct record *record)
{
	const struct gathering *gathering = context;
	const struct system *system = gathering->subjects->analyses->system;
	const struct filter *filter = gathering->source->scan.filter;
	uint32_t number =
		record_field_read(gathering->fields->pdata[FIELD_THREAD], record, NULL).integer;
	struct value first = record_field_read(gathering->fields->pdata[FIELD_FIRST], record, NULL);
	struct value last = record_field_read(gathering->fields->pdata[FIELD_LAST], record, NULL);
	struct thread_marks states = gathering->subjects->states
					     ? span_rows_marks(gathering->subjects->states, number)
					     : (struct thread_marks){0};
	nanos begin = states.row_count ? system->origin + states.begin : first.integer;
	nanos end =
		states.row_count
			? system->origin + states.marks[(states.row_count - 1) / ROWS_PER_MARK].end
			: last.integer;

	if (filter) {
		begin = MAX(begin, filter->time_range.first);
		end = MIN(end, filter->time_range.last + 1);
	}
	if (begin < end && !thread_at(&system->threads, number)->is_idle)
		add_subject(gathering->subjects, (int64_t)(begin - system->origin),
			    (int64_t)(end - system->origin),
			    thread_at(&system->threads, number)->versions.last, NO_STRING);
}

/* A span ends after those that are inside it, so going backwards meets it first. */
static bool mark_inner_subjects(struct path_subjects *subjects, GError **error)
{
	const struct thread_list *threads = &subjects->analyses->system->threads;
	g_autofree struct interval *outer = g_new0(struct interval, threads->threads->len);
	struct row_block block = {0};
	bool is_loaded = true;

	subjects->count = row_store_row_count(subjects->store);
	subjects->is_inner = g_malloc0(subjects->count / 8 + 1);
	for (size_t i = 0; i < threads->threads->len; i++)
		outer[i] = (struct interval){INT64_MAX, INT64_MIN};
	for (size_t number = row_store_block_count(subjects->store); is_loaded && number--;) {
		is_loaded = row_store_load(subjects->store, number, &block, error);
		for (uint32_t i = block.bounds.row_count; i--;) {
			const struct thread_version *version =
				version_at(threads, row_block_get(&block, i, SUBJECT_THREAD));
			struct interval own = {row_block_get(&block, i, ROW_BEGIN),
					       row_block_get(&block, i, ROW_END)};
			struct interval *cover = &outer[version->thread];
			uint64_t row = block.bounds.first_row + i;

			if (version->tid == NO_VALUE || own.from < cover->from ||
			    own.to > cover->to) {
				*cover = own;
				continue;
			}
			subjects->is_inner[row / 8] |= BIT(row % 8);
			subjects->count--;
		}
	}
	row_block_clear(&block);
	return is_loaded;
}

enum cause path_interrupt_cause(const struct table *table)
{
	const struct span_table *spans = span_table_of(table);
	const struct span_kind *kind = spans ? spans->kind : NULL;

	if (kind == &block_kind)
		return CAUSE_DISK;
	return kind == &irq_kind || kind == &softirq_kind ? CAUSE_IRQ : CAUSE_NONE;
}

bool path_subjects_find(struct path_subjects *subjects, struct analyses *analyses,
			struct selection *selection, bool is_for_statistics, GError **error)
{
	const struct span_table *spans = span_table_of(selection->table);
	g_autoptr(scoped_record_source) source = selection_source(selection);
	g_autoptr(GPtrArray) fields =
		spans ? NULL : projection_new(source, "thread,first_ns,last_ns", NULL);
	struct gathering gathering = {subjects, source, fields, is_for_statistics};

	*subjects = (struct path_subjects){
		analyses,
		row_store_new(&analyses->system->budget, SUBJECT_SLOT_COUNT, SPANS_PER_BLOCK),
		.cause = path_interrupt_cause(selection->table)};
	analyses_want(analyses, (const struct span_kind *[]){
					&state_kind, spans ? spans->kind : &running_kind, NULL});
	if (!thread_pass_update(analyses->system, error))
		return false;
	if (span_kind_is_declared(&state_kind, analyses->system->tracers) &&
	    !(subjects->states = analyses_rows(analyses, &state_kind, NULL, false, error)))
		return false;
	if (!record_source_visit(source, spans ? take_span : take_thread, &gathering, NULL,
				 error) ||
	    !row_store_flush(subjects->store, error))
		return false;
	if (row_store_row_count(subjects->store) || !gathering.has_skipped)
		return mark_inner_subjects(subjects, error);
	path_subjects_clear(subjects);
	return path_subjects_find(subjects, analyses, selection, false, error);
}

void path_subjects_clear(struct path_subjects *subjects)
{
	row_store_free(subjects->store);
	shared_unref(subjects->states);
	g_free(subjects->is_inner);
}

bool path_subjects_list(struct path_subjects *subjects, subject_visitor *visit, void *context,
			GError **error)
{
	struct row_block block = {0};
	bool goes_on = true;
	uint64_t listed = 0;

	for (size_t number = 0; goes_on && number < row_store_block_count(subjects->store);
	     number++) {
		goes_on = row_store_load(subjects->store, number, &block, error);
		for (uint32_t i = 0; goes_on && i < block.bounds.row_count; i++) {
			uint64_t row = block.bounds.first_row + i;

			if (!(subjects->is_inner[row / 8] & BIT(row % 8)))
				goes_on = visit(context,
						&(struct path_subject){
							row_block_get(&block, i, ROW_BEGIN),
							row_block_get(&block, i, ROW_END),
							row_block_get(&block, i, SUBJECT_THREAD),
							row_block_get(&block, i, SUBJECT_NAME),
							listed++},
						error);
		}
	}
	row_block_clear(&block);
	return goes_on;
}
