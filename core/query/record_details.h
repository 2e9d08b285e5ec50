/*
 * What a record can hold beside its event: the thread that made the event, and the span that ends
 * at it. core/analysis works both out, and derived fields and formats read them.
 *
 * Both belong to the reader that made the record, and are good only as long as the record is.
 */
#pragma once

#include "core/index/record.h"

/* This stands for a thread, process or CPU that is not known. */
#define NO_ID INT64_MIN

struct event_thread {
	int64_t tid, pid, cpu;
	struct bytes comm; /* The data is NULL if the name is not known. */
};

/* This is the begin event or the end event of a span. */
struct span_event {
	nanos time;
	const struct packet *packet;
	struct event_thread thread;
	/* The cursor has just decoded the event. It is NULL without RECORD_NEEDS_EVENT. */
	struct stream_cursor *cursor;
};

struct span {
	struct bytes name;
	/* This is the thread that ran or woke, or for other kinds the thread of the begin event. */
	struct event_thread thread;
	struct span_event begin, end;
	/* The self time is the duration less the durations of the spans directly inside. */
	nanos duration, self;
	uint32_t depth;
	bool is_lossy; /* A stream of its trace lost events while the span was open. */
	/* When it ended, a span that began later in the same stack was open, and stayed open. */
	bool is_crossing;
	/* An unfinished span has no end event, duration or self time. */
	bool is_unfinished;
};
