#include "core/util/timer_thread.h"

#include <poll.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "core/util/thread_pool.h"

struct ticker {
	round_of_work *round;
	void *data;
	int sleep, descriptor, bell;
	atomic_bool is_stopping;
	pthread_t thread;
};

static void *tick(void *data)
{
	struct ticker *ticker = data;
	struct pollfd sources[] = {{ticker->bell, POLLIN, 0}, {ticker->descriptor, POLLIN, 0}};

	for (;;) {
		poll(sources, G_N_ELEMENTS(sources), ticker->sleep);
		eventfd_read(ticker->bell, &(eventfd_t){0});
		if (ticker->is_stopping)
			return NULL;
		ticker->sleep = ticker->round(ticker->data);
	}
}

struct ticker *ticker_start(round_of_work *round, void *data, int first_sleep, int descriptor)
{
	struct ticker *ticker = g_new0(struct ticker, 1);

	ticker->round = round;
	ticker->data = data;
	ticker->sleep = first_sleep;
	ticker->descriptor = descriptor;
	ticker->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (ticker->bell >= 0 && start_thread(&ticker->thread, tick, ticker))
		return ticker;
	close(ticker->bell);
	g_free(ticker);
	return NULL;
}

void ticker_wake(struct ticker *ticker)
{
	eventfd_write(ticker->bell, 1);
}

void ticker_stop(struct ticker *ticker)
{
	if (!ticker)
		return;
	ticker->is_stopping = true;
	ticker_wake(ticker);
	pthread_join(ticker->thread, NULL);
	close(ticker->bell);
	g_free(ticker);
}
