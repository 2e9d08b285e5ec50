/*
 * A program whose behaviour is known, for the tests of symbols and spans.
 *
 * The main thread sends the requests 1 to 5 to a server thread, and then waits for the replies. For
 * request N the server computes fibonacci(N) and sleeps for N milliseconds. It never replies to
 * request 4. The main thread then opens, runs and closes each library that the arguments name.
 */
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "tests/mount/program/tracepoints.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#define REQUEST_COUNT 5
#define UNANSWERED_REQUEST 4

static int requests[2], replies[2];

static void send_number(int descriptor, int number)
{
	if (write(descriptor, &number, sizeof(number)) != sizeof(number))
		abort();
}

static int receive_number(int descriptor)
{
	int number;

	if (read(descriptor, &number, sizeof(number)) != sizeof(number))
		abort();
	return number;
}

static int fibonacci(int n)
{
	return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

static inline __attribute__((always_inline)) void begin_work(int id)
{
	lttng_ust_tracepoint(demo, work_begin, id);
}

static void handle_request(int id)
{
	begin_work(id);
	if (fibonacci(id) < 1)
		abort();
	usleep(1000 * id);
	lttng_ust_tracepoint(demo, work_end, id);
	if (id != UNANSWERED_REQUEST)
		send_number(replies[1], id);
}

static void *serve(void *unused)
{
	for (int i = 0; i < REQUEST_COUNT; i++)
		handle_request(receive_number(requests[0]));
	return unused;
}

static void run_client(void)
{
	for (int id = 1; id <= REQUEST_COUNT; id++) {
		lttng_ust_tracepoint(demo, request, id);
		send_number(requests[1], id);
	}
	for (int id = 0; id != REQUEST_COUNT;) {
		id = receive_number(replies[0]);
		lttng_ust_tracepoint(demo, reply, id);
	}
}

static void run_library(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);
	void (*run)(void) = library ? dlsym(library, "plugin_run") : NULL;

	if (!run)
		abort();
	run();
	dlclose(library);
}

int main(int count, char **arguments)
{
	pthread_t server;

	if (pipe(requests) || pipe(replies) || pthread_create(&server, NULL, serve, NULL))
		abort();
	run_client();
	pthread_join(server, NULL);
	for (int i = 1; i < count; i++)
		run_library(arguments[i]);
	return 0;
}
