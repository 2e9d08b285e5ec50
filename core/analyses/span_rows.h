/*
 * The stored rows of one kind of span. A row refers to its begin event and its end event, whose
 * fields are decoded again only if a column asks for them.
 *
 * The references are counted. A pass appends to the rows, and scans read what it has flushed.
 */
#pragma once

#include "core/table/row_store.h"
#include "core/util/shared.h"
#include "core/util/string_table.h"

#define SPANS_PER_BLOCK 2048
/* Past this many open spans of one kind, the oldest quarter of them are given up as unfinished. */
#define MAX_OPEN_SPANS 1000000
/* All the frames below this depth are added up in one frame, which is named "[deeper]". */
#define MAX_CALL_DEPTH 500

enum state {
	STATE_RUNNING,
	STATE_RUNNABLE,
	STATE_SLEEPING,
	STATE_UNKNOWN,
	STATE_COUNT
};

/* The slots that say where an event is. */
enum {
	EVENT_PACKET, /* its number plus 1, or 0 if there is no event */
	EVENT_POSITION,
	EVENT_CYCLES, /* less the row's time on that side, which mostly leaves a constant */
	EVENT_THREAD, /* the bits in which its version differs from SPAN_THREAD */
	EVENT_SLOT_COUNT,
};

enum {
	SPAN_NAME = ROW_OWN_SLOTS,
	SPAN_THREAD, /* a version */
	SPAN_CPU,    /* its number plus 1 */
	SPAN_FLAGS,
	SPAN_DEPTH,
	/* The time of the spans directly inside; or until an unfinished one was given up. */
	SPAN_INSIDE,
	SPAN_FRAME, /* 0 in a kind that does not nest */
	SPAN_TIMES, /* its thread's time in each state but the unknown one */
	SPAN_BEGIN_EVENT = SPAN_TIMES + STATE_UNKNOWN,
	SPAN_END_EVENT = SPAN_BEGIN_EVENT + EVENT_SLOT_COUNT,
	SPAN_OWN_SLOTS = SPAN_END_EVENT + EVENT_SLOT_COUNT, /* a kind's own slots follow */
};

enum span_flag {
	/* In a kind that occupies time, these bits are the enum state of its thread. */
	SPAN_STATE_MASK = 3,
	SPAN_HAS_TIMES = 1 << 2,
	SPAN_IS_LOSSY = 1 << 3,
	/* When it ended, a span that began later in the same stack was open, and stayed open. */
	SPAN_IS_CROSSING = 1 << 4,
	SPAN_IS_UNFINISHED = 1 << 5,
	SPAN_WAS_GIVEN_UP = 1 << 6, /* a later event showed that it would not end */
};

/* The reasons for which an event makes no span. */
enum passed_over {
	PASSED_NO_BEGIN,
	PASSED_NO_THREAD,
	PASSED_NO_KEY,
	PASSED_NO_TIME,
	PASSED_BACKWARDS,
	PASSED_TOO_MANY_OPEN,
	PASSED_REASON_COUNT,
};

/* One level of a stack of spans, or of a chain of waits. The outermost is a thread's name. */
struct frame {
	uint32_t parent; /* 0 for the outermost */
	uint32_t name, detail;
};

/* The last of a stretch of rows of one thread. Each row leads to that thread's row before it. */
struct thread_mark {
	uint64_t row;
	int64_t end;
};

#define ROWS_PER_MARK 16

struct thread_marks {
	struct thread_mark *marks;
	uint64_t row_count;
	int64_t begin; /* of the thread's first row */
};

struct span_rows {
	struct shared shared;
	struct row_store *store;
	struct string_table *frames; /* each "string" is a struct frame */
	GArray *by_thread;	     /* of struct thread_marks; only states have them */
	uint64_t passed_over[PASSED_REASON_COUNT];
};

struct span_rows *span_rows_new(struct memory_budget *budget, unsigned own_slots);

typedef struct span_rows scoped_span_rows;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(scoped_span_rows, shared_unref)

/* Notes that the row just appended is a thread's. Returns how far back its row before is, or 0. */
uint64_t span_rows_mark(struct span_rows *rows, uint32_t thread, int64_t begin, int64_t end);

/* Returns the marks of a thread, which may be none. */
struct thread_marks span_rows_marks(const struct span_rows *rows, uint32_t thread);

/* Returns the number of a frame, or 0 if there are too many. */
static inline uint32_t frame_number(struct string_table *frames, struct string_memo *memo,
				    struct frame frame)
{
	return string_table_add(frames, memo, BYTES_OF(frame));
}

static inline struct frame frame_at(const struct string_table *frames, uint32_t number)
{
	struct frame frame = {0};

	if (number)
		memcpy(&frame, string_table_text(frames, number).data, sizeof(frame));
	return frame;
}

/* Appends `name`, or `name:detail`. */
void frame_put_name(struct frame frame, const struct string_table *strings, struct buffer *out);
/* Makes a colon of each semicolon from `start` on, since those separate frames. */
void frame_replace_separators(struct buffer *text, size_t start);
/* Appends the names from the outermost frame on, with semicolons between them. */
void frame_put_chain(const struct string_table *frames, uint32_t number,
		     const struct string_table *strings, struct buffer *out);
