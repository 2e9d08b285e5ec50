/*
 * A program with known leaks, among much that only looks like one. `record` traces it.
 */
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	WORKERS = 2,
	REQUESTS = 20,
	LINES = 5
};

/* NOLINTBEGIN(clang-analyzer-unix.Malloc,bugprone-suspicious-realloc-usage) */

/* Leaks 1,000,000 bytes. */
static void *load_cache(void)
{
	return calloc(1000, 1000);
}

/* Moves its block several times, and leaks nothing. */
static void read_request(void)
{
	char *text = NULL;

	for (size_t line = 1; line <= LINES; line++)
		text = realloc(text, line * 50000);
	usleep(1000);
	free(text);
}

/* Leaks 24,000 bytes for every fourth request. */
static void open_session(int request)
{
	void *session = malloc(24000);

	if (request % 4)
		free(session);
}

/* The main thread frees the result. */
static void *serve(void *result)
{
	for (int request = 0; request < REQUESTS; request++) {
		read_request();
		open_session(request);
	}
	return posix_memalign(&result, 64, 512) ? NULL : result;
}

/* Leaks 4,096 bytes in the child, whose free() of its own copy does not mend the parent's leak. */
static void write_report(void *cache)
{
	void *page;

	free(cache);
	_exit(posix_memalign(&page, 4096, 4096));
}

int main(void)
{
	void *cache = load_cache(), *result;
	pthread_t workers[WORKERS];

	if (!fork())
		write_report(cache);
	wait(NULL);
	for (int i = 0; i < WORKERS; i++)
		pthread_create(&workers[i], NULL, serve, NULL);
	for (int i = 0; i < WORKERS; i++) {
		pthread_join(workers[i], &result);
		free(result);
	}
	return 0;
}

/* NOLINTEND(clang-analyzer-unix.Malloc,bugprone-suspicious-realloc-usage) */
