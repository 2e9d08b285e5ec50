/*
 * A timer thread calls a function again and again, and sleeps between the calls. Whoever starts it
 * owns it. Any thread may wake it, with no lock.
 */
#pragma once

#include "core/util/base.h"

#define SLEEP_FOREVER (-1)

/* The callback returns the milliseconds to sleep before the next call, or SLEEP_FOREVER. */
typedef int timer_callback(void *data);

/*
 * Starts the thread, or returns NULL if that fails. Unless `descriptor` is -1, the thread also
 * wakes whenever that descriptor can be read.
 */
struct timer_thread *timer_thread_start(timer_callback *callback, void *data, int first_sleep,
					int descriptor);
void timer_thread_wake(struct timer_thread *timer);
/* Waits for a call that is under way, and frees the timer. `timer` may be NULL. */
void timer_thread_stop(struct timer_thread *timer);
