#include "core/analyses/critical_path.h"

#include "core/analyses/state_columns.h"
#include "core/util/cancellation.h"
#include "core/util/error.h"

#define CACHED_BLOCKS 128
/* Paths take more steps than this for each state and subject only if many of them share states. */
#define USUAL_STEPS 4
#define STEPS_BETWEEN_CANCELLATION_CHECKS 4096

struct walk {
	const struct system *system;
	const struct span_rows *states;
	struct string_table *frames;
	piece_visitor *visit;
	void *context;

	struct path_subjects *subjects;
	const struct path_subject *subject;
	uint64_t steps, steps_until_count;
	bool is_counting;
	GError *error;
	uint64_t *last_rows; /* by thread: the row of the state that it was last found in, plus 1 */
	uint32_t files[MAX_CHAIN_DEPTH + 1];
	uint32_t state_ends[STATE_COUNT], cause_ends[CAUSE_COUNT]; /* the names that end a chain */
	struct string_memo memo;
	struct row_block blocks[CACHED_BLOCKS];
};

/* A thread on a path, under the chain of those that wait for it. */
struct link {
	uint32_t version, parent_frame, depth;
};

/* A place in the stored states. It is good until another is loaded. */
struct stored_state {
	const struct row_block *block;
	uint32_t row;
};

static int64_t get(struct stored_state state, unsigned slot)
{
	return row_block_get(state.block, state.row, slot);
}

/* Its block is NULL after an error. */
static struct stored_state load(struct walk *walk, uint64_t row)
{
	struct row_block *block = &walk->blocks[row / SPANS_PER_BLOCK % CACHED_BLOCKS];

	if (row - block->bounds.first_row >= block->bounds.row_count &&
	    (walk->error ||
	     !row_store_load(walk->states->store, row_store_block_of(walk->states->store, row),
			     block, &walk->error)))
		return (struct stored_state){0};
	return (struct stored_state){block, row - block->bounds.first_row};
}

static uint32_t add_frame(struct walk *walk, uint32_t parent, uint32_t name, uint32_t detail)
{
	return frame_number(walk->frames, &walk->memo, (struct frame){parent, name, detail});
}

static uint32_t name_of(const struct walk *walk, uint32_t version)
{
	return version_at(&walk->system->threads, version)->comm;
}

static bool count_step(struct walk *walk)
{
	if (walk->error)
		return false;
	if (++walk->steps > MAX_PATH_PIECES)
		error_set(&walk->error, ERROR_TOO_LARGE,
			  "the critical paths have more pieces than the limit of %d; narrow the "
			  "selection",
			  MAX_PATH_PIECES);
	else if (walk->steps % STEPS_BETWEEN_CANCELLATION_CHECKS == 0 && operation_is_cancelled())
		error_cancelled(&walk->error);
	return !walk->error;
}

static void add_unknown(struct walk *walk, struct link link, int64_t begin, int64_t end)
{
	if (begin >= end || !count_step(walk))
		return;

	enum cause cause = walk->subjects->cause;
	uint32_t name = cause ? walk->subject->name : name_of(walk, link.version),
		 last = cause ? walk->cause_ends[cause] : walk->state_ends[STATE_UNKNOWN],
		 frame = add_frame(walk, link.parent_frame, name, NO_STRING);

	walk->files[link.depth] = NO_STRING;
	walk->visit(walk->context,
		    &(struct path_piece){walk->subject, begin, end, STATE_UNKNOWN, link.version,
					 link.depth, add_frame(walk, frame, last, NO_STRING),
					 walk->files});
}

static void follow(struct walk *walk, struct link link, int64_t begin, int64_t end);

/* Takes the part of a state that lies between two times. */
static void take_state(struct walk *walk, struct link link, struct stored_state stored,
		       int64_t begin, int64_t end)
{
	enum state state = get(stored, SPAN_FLAGS) & SPAN_STATE_MASK;
	bool sleeps = state == STATE_SLEEPING;
	uint32_t version = get(stored, SPAN_THREAD), waker = sleeps ? get(stored, STATE_WAKER) : 0;
	enum cause cause = sleeps ? get(stored, STATE_CAUSE) : CAUSE_NONE;

	if (!count_step(walk))
		return;

	uint32_t frame = add_frame(walk, link.parent_frame, name_of(walk, version),
				   sleeps ? get(stored, STATE_SYSCALL) : NO_STRING);

	walk->files[link.depth] = sleeps ? get(stored, STATE_FILE) : NO_STRING;
	if (waker && link.depth < MAX_CHAIN_DEPTH) {
		follow(walk, (struct link){waker, frame, link.depth + 1}, begin, end);
		return;
	}
	frame = add_frame(walk, frame, cause ? walk->cause_ends[cause] : walk->state_ends[state],
			  NO_STRING);
	walk->visit(walk->context,
		    &(struct path_piece){walk->subject, begin, end, state, version, link.depth,
					 frame, walk->files, stored.block, stored.row});
}

/* Takes the states from the mark before one up to that one. Returns the time that it has reached.
 */
static int64_t take_marked_states(struct walk *walk, struct link link, uint64_t last_row,
				  int64_t begin, int64_t end)
{
	uint64_t rows[ROWS_PER_MARK];
	size_t count = 0;

	for (uint64_t row = last_row; count < ROWS_PER_MARK;) {
		struct stored_state state = load(walk, row);

		if (!state.block || get(state, ROW_END) <= begin)
			break;
		if (get(state, ROW_BEGIN) < end)
			rows[count++] = row;
		if (get(state, ROW_BEGIN) <= begin || !get(state, STATE_PREVIOUS))
			break;
		row -= get(state, STATE_PREVIOUS);
	}
	while (count--) {
		struct stored_state state = load(walk, rows[count]);

		if (!state.block)
			break;

		int64_t from = MAX(get(state, ROW_BEGIN), begin),
			until = MIN(get(state, ROW_END), end);

		walk->last_rows[version_at(&walk->system->threads, link.version)->thread] =
			rows[count] + 1;
		add_unknown(walk, link, begin, from);
		take_state(walk, link, state, from, until);
		begin = until;
	}
	return begin;
}

/* Returns the first mark that ends after a time. */
static size_t find_mark(const struct thread_mark *marks, size_t count, int64_t time)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (marks[middle].end <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void follow(struct walk *walk, struct link link, int64_t begin, int64_t end)
{
	const struct thread_list *threads = &walk->system->threads;
	uint32_t number = version_at(threads, link.version)->thread;
	const struct thread *thread = thread_at(threads, number);
	struct stored_state last = walk->last_rows[number] ? load(walk, walk->last_rows[number] - 1)
							   : (struct stored_state){0};

	/* Most short spans lie in the same state as the one before. */
	if (last.block && get(last, ROW_BEGIN) <= begin && end <= get(last, ROW_END)) {
		take_state(walk, link, last, begin, end);
		return;
	}
	if (thread->parent && begin < thread->born && link.depth < MAX_CHAIN_DEPTH &&
	    count_step(walk)) {
		walk->files[link.depth] = NO_STRING;
		follow(walk,
		       (struct link){thread_at(threads, thread->parent)->versions.last,
				     add_frame(walk, link.parent_frame, name_of(walk, link.version),
					       NO_STRING),
				     link.depth + 1},
		       begin, MIN(end, thread->born));
		begin = MIN(end, thread->born);
	}

	struct thread_marks own =
		walk->states ? span_rows_marks(walk->states, number) : (struct thread_marks){0};
	size_t count = (own.row_count + ROWS_PER_MARK - 1) / ROWS_PER_MARK;
	size_t mark = find_mark(own.marks, count, begin);

	if (walk->is_counting && mark + 2 < count && own.marks[mark + 2].end < end) {
		walk->steps += (find_mark(own.marks, count, end) - mark - 1) * ROWS_PER_MARK;
		count_step(walk);
		return;
	}
	for (; mark < count && begin < end && own.begin < end && !walk->error; mark++)
		begin = take_marked_states(walk, link, own.marks[mark].row, begin, end);
	add_unknown(walk, link, begin, end);
}

static void ignore_piece(G_GNUC_UNUSED void *context, G_GNUC_UNUSED const struct path_piece *piece)
{
}

static bool walk_subject(void *context, const struct path_subject *subject, GError **error);

/*
 * Walks all the paths, but counts a long row of states by its marks alone. Many long spans that
 * overlap thus meet the limit at once.
 */
static bool count_ahead(struct walk *walk, GError **error)
{
	piece_visitor *visit = walk->visit;
	uint64_t steps = walk->steps;

	walk->visit = ignore_piece;
	walk->steps = 0;
	walk->steps_until_count = UINT64_MAX;
	walk->is_counting = true;

	bool is_within_limit = path_subjects_list(walk->subjects, walk_subject, walk, error);

	walk->visit = visit;
	walk->steps = steps;
	walk->is_counting = false;
	return is_within_limit;
}

static bool walk_subject(void *context, const struct path_subject *subject, GError **error)
{
	struct walk *walk = context;

	if (walk->steps > walk->steps_until_count && !count_ahead(walk, error))
		return false;
	walk->subject = subject;
	if (subject->begin < subject->end)
		follow(walk, (struct link){subject->thread}, subject->begin, subject->end);
	if (string_table_is_full(walk->frames) && !walk->error)
		error_set(&walk->error, ERROR_TOO_LARGE,
			  "the critical paths have more different chains than the limit of %d; "
			  "narrow the selection",
			  MAX_STRINGS);
	if (walk->error)
		g_propagate_error(error, g_error_copy(walk->error));
	return !walk->error;
}

static uint32_t add_bracketed(const struct system *system, const char *word)
{
	g_autofree char *text = g_strdup_printf("[%s]", word ? word : "");

	return string_table_add(system->strings, NULL, bytes_of(text));
}

bool critical_path_walk(struct path_subjects *subjects, struct string_table *frames,
			piece_visitor *visit, void *context, GError **error)
{
	const struct system *system = subjects->analyses->system;
	g_autofree uint64_t *last_rows = g_new0(uint64_t, system->threads.threads->len);
	g_autofree struct walk *walk = g_new(struct walk, 1);

	*walk = (struct walk){system,	subjects->states,      frames, visit, context,
			      subjects, .last_rows = last_rows};
	walk->steps_until_count =
		USUAL_STEPS *
		(subjects->count + (walk->states ? row_store_row_count(walk->states->store) : 0));
	for (enum state state = 0; state < STATE_COUNT; state++)
		walk->state_ends[state] = add_bracketed(system, state_names[state]);
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
		walk->cause_ends[cause] = add_bracketed(system, cause_names[cause]);

	bool is_walked = path_subjects_list(subjects, walk_subject, walk, error);

	for (size_t i = 0; i < CACHED_BLOCKS; i++)
		row_block_clear(&walk->blocks[i]);
	g_clear_error(&walk->error);
	return is_walked;
}
