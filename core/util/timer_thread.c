#include "core/util/timer_thread.h"

#include <poll.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "core/util/thread_pool.h"

struct timer_thread {
	timer_callback *callback;
	void *data;
	int sleep, descriptor, wake_descriptor;
	atomic_bool is_stopping;
	pthread_t thread;
};

static void *run_timer(void *data)
{
	struct timer_thread *timer = data;
	struct pollfd sources[] = {{timer->wake_descriptor, POLLIN, 0},
				   {timer->descriptor, POLLIN, 0}};

	for (;;) {
		poll(sources, G_N_ELEMENTS(sources), timer->sleep);
		eventfd_read(timer->wake_descriptor, &(eventfd_t){0});
		if (timer->is_stopping)
			return NULL;
		timer->sleep = timer->callback(timer->data);
	}
}

struct timer_thread *timer_thread_start(timer_callback *callback, void *data, int first_sleep,
					int descriptor)
{
	struct timer_thread *timer = g_new0(struct timer_thread, 1);

	timer->callback = callback;
	timer->data = data;
	timer->sleep = first_sleep;
	timer->descriptor = descriptor;
	timer->wake_descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (timer->wake_descriptor >= 0 && thread_start(&timer->thread, run_timer, timer))
		return timer;
	close(timer->wake_descriptor);
	g_free(timer);
	return NULL;
}

void timer_thread_wake(struct timer_thread *timer)
{
	eventfd_write(timer->wake_descriptor, 1);
}

void timer_thread_stop(struct timer_thread *timer)
{
	if (!timer)
		return;
	timer->is_stopping = true;
	timer_thread_wake(timer);
	pthread_join(timer->thread, NULL);
	close(timer->wake_descriptor);
	g_free(timer);
}
