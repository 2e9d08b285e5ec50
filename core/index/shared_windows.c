#include "core/index/shared_windows.h"

/* The windows share this much memory, within the limits for one window. */
#define BYTES_IN_ALL (32 * MIB)
#define MIN_WINDOW_BYTES (5 * KIB / 2)
#define MAX_WINDOW_BYTES (16 * KIB)

struct shared_windows *shared_windows_new(size_t stream_count)
{
	struct shared_windows *windows =
		g_malloc0(sizeof(*windows) + stream_count * sizeof(struct shared_window));

	windows->stream_count = stream_count;
	idle_list_init(&windows->gatherings);
	windows->read_bytes =
		CLAMP(BYTES_IN_ALL / stream_count, MIN_WINDOW_BYTES, MAX_WINDOW_BYTES);
	for (size_t i = 0; i < stream_count; i++)
		pthread_mutex_init(&windows->of[i].lock, NULL);
	return windows;
}

void shared_windows_free(struct shared_windows *windows)
{
	if (!windows)
		return;
	idle_list_clear(&windows->gatherings);
	for (size_t i = 0; i < windows->stream_count; i++) {
		buffer_clear(&windows->of[i].window.bytes);
		buffer_clear(&windows->of[i].saved);
		pthread_mutex_destroy(&windows->of[i].lock);
	}
	g_free(windows);
}

static void swap_windows(struct stream_window *a, struct stream_window *b)
{
	struct stream_window first = *a;

	*a = *b;
	*b = first;
}

void shared_windows_borrow(struct shared_windows *windows, size_t stream,
			   struct stream_cursor *cursor)
{
	swap_windows(&windows->of[stream].window, &cursor->window);
	cursor->read_bytes = windows->read_bytes;
	cursor->expected_bytes = UINT64_MAX;
}

static void set_hint(atomic_uintptr_t *hint, uintptr_t address)
{
	atomic_store_explicit(hint, address, memory_order_relaxed);
}

void shared_windows_return(struct shared_windows *windows, size_t stream,
			   struct stream_cursor *cursor)
{
	struct shared_window *shared = &windows->of[stream];

	swap_windows(&shared->window, &cursor->window);
	/* A window that has grown for one large event is not kept. */
	if (shared->window.bytes.capacity > 2 * windows->read_bytes) {
		buffer_clear(&shared->window.bytes);
		shared->window.file = NULL;
	}
	if (saved_packet_update(&shared->saved, cursor)) {
		set_hint(&shared->saved_hint, (uintptr_t)shared->saved.data);
		set_hint(&shared->packet_hint, (uintptr_t)cursor->packet);
	}
	set_hint(&shared->origin_hint, cursor->decoder.event.origin);
}
