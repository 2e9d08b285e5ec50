#include "fs/view/read_ahead.h"

void read_ahead_note(struct read_ahead *reader, const struct event_file *file, uint64_t start,
		     uint64_t end)
{
	bool goes_back = start < reader->start;
	uint64_t distance = goes_back ? reader->start - MIN(end, reader->start)
				      : start - MIN(start, reader->end);
	int direction = goes_back ? -1 : 1;
	size_t block = event_file_block_at(file, goes_back ? start : end - 1);

	if (distance > READ_AHEAD_REORDER_BYTES)
		reader->streak = 0;
	else if (direction * reader->streak < 0)
		return;
	else if (block != reader->block && ABS(reader->streak) < INT16_MAX)
		reader->streak += direction;
	*reader = (struct read_ahead){start, end, block, reader->streak};
}
