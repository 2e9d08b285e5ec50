/*
 * What the two halves of the cursor share with each other and with the rest of core/index.
 * stream_cursor.c enters packets and loads their bytes. cursor_slow_path.c decides what an unusual
 * event or a fault means.
 */
#pragma once

#include "core/index/stream_cursor.h"

/* Makes the next call of cursor_next() take the slow path. */
static inline void cursor_force_slow_path(struct stream_cursor *cursor)
{
	cursor->decoder.available = 0;
}

/* Reads the header of the packet at `packet_index`, and unpacks it. It returns false on damage. */
bool cursor_enter_packet(struct stream_cursor *cursor);
void cursor_leave_packet(struct stream_cursor *cursor);
/* Leaves the packet as damaged. With NULL for `why`, the reason is the decoder's fault. */
enum cursor_status cursor_abandon_packet(struct stream_cursor *cursor, enum packet_status damage,
					 const char *why);
/* Brings `size` bytes from the position on into memory, or as many as the content has. */
bool cursor_load(struct stream_cursor *cursor, size_t size, GError **error);
/* Sets the error for a cursor that gave `status` where the scan had found an event. */
bool cursor_explain_change(struct stream_cursor *cursor, enum cursor_status status, GError **error);

/* Returns about how many bytes a cursor reads from the file for the whole packet. */
uint64_t cursor_packet_bytes(const struct packet *packet);
/*
 * Returns the greatest count of cycles whose time is before `time`, or -1 if there is none. With
 * NULL for the clock, every count has the time NANOS_MAX.
 */
int128 cursor_last_cycles_before(const struct clock_class *clock, nanos time);

#define CACHE_LINE_BYTES 64

/* Asks the processor to fetch a range into its cache. The address need not be valid. */
static ALWAYS_INLINE void prefetch_bytes(uintptr_t address, size_t size)
{
	for (size_t done = 0; done <= size; done += CACHE_LINE_BYTES)
		__builtin_prefetch((const void *)(address + done));
}
