/*
 * A record is one row of a table, or one line of a file. It points into the state of the reader
 * that made it, so it is valid only during the call that receives it.
 */
#pragma once

#include "core/index/stream_cursor.h"

struct record {
	struct stream_cursor *cursor; /* has just decoded the event, if the record is one */
	struct row *row;	      /* of any other record; see core/table/table.h */
	uint32_t thread, file;	      /* of an event, if they were asked for; otherwise 0 */
	int64_t time;		      /* comes with the thread; as in struct fact */

	/* Only in a tally: it stands for so many more events, the last so many cycles after it. */
	uint32_t more;
	uint64_t more_cycles;
};

typedef void record_visitor(void *context, const struct record *record);
