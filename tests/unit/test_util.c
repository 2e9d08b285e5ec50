/*
 * These tests cover the small modules of core/util: arenas, buffers, errors, cancellation and the
 * timer thread.
 */
#include "tests/unit/unit.h"

#include <errno.h>
#include <semaphore.h>

#include "core/util/arena.h"
#include "core/util/buffer.h"
#include "core/util/cancellation.h"
#include "core/util/timer_thread.h"

TEST(arena_objects_are_zeroed_aligned_and_apart)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct arena arena = {0};

	for (int i = 0; i < 300; i++) {
		size_t size = 1 + random_bits(random) % (40 * KIB);
		uint8_t *object = arena_alloc(&arena, size);

		assert_int_equal((uintptr_t)object % 16, 0);
		assert_null(memchr(object, 0xff, size));
		memset(object, 0xff, size);
	}
	assert_string_equal(arena_printf(&arena, "%s-%d", "a", 7), "a-7");
	assert_null(arena_strdup(&arena, NULL));
	arena_clear(&arena);
}

TEST(a_buffer_grows_and_hands_over_its_bytes)
{
	g_auto(scoped_buffer) buffer = {0};

	buffer_put_hex(&buffer, (const uint8_t *)"\x01\xfe", 2);
	buffer_put_printable(&buffer, "a\n\033");
	assert_string_equal(buffer_string(&buffer), "01fea\\n\\e");
	while (buffer.length < 100000)
		buffer_putc(&buffer, 'x');

	g_autoptr(GBytes) bytes = buffer_steal(&buffer);

	assert_int_equal(strlen(g_bytes_get_data(bytes, NULL)), 100000);
	assert_int_equal(buffer.length, 0);
}

static int errno_of(enum error_code code)
{
	g_autoptr(GError) error = NULL;

	assert_false(error_set(&error, code, "why"));
	return error_to_errno(error);
}

TEST(errors_map_to_errno)
{
	g_autoptr(GError) foreign = g_error_new(G_FILE_ERROR, ERROR_NOT_FOUND, "why");

	assert_int_equal(errno_of(ERROR_INVALID), EINVAL);
	assert_int_equal(errno_of(ERROR_NOT_FOUND), ENOENT);
	assert_int_equal(errno_of(ERROR_BAD_CHECKSUM), EIO);
	assert_int_equal(error_to_errno(foreign), EIO);
}

static bool is_cancelled_under(const struct cancellation *cancellation)
{
	CANCELLATION_SCOPE(cancellation);

	return operation_is_cancelled();
}

TEST(one_operation_is_cancelled_without_the_others)
{
	struct cancellation all = {0}, first = {.parent = &all}, second = {.parent = &all};

	cancellation_request(&first);
	assert_true(is_cancelled_under(&first));
	assert_false(is_cancelled_under(&second));
	cancellation_request(&all);
	assert_true(is_cancelled_under(&second));
	assert_false(operation_is_cancelled());
}

static int signal_call(void *calls)
{
	sem_post(calls);
	return SLEEP_FOREVER;
}

TEST(a_timer_runs_once_for_each_wake)
{
	sem_t calls;

	sem_init(&calls, 0, 0);

	struct timer_thread *timer = timer_thread_start(signal_call, &calls, 0, -1);

	sem_wait(&calls);
	timer_thread_wake(timer);
	sem_wait(&calls);
	timer_thread_stop(timer);
	assert_int_equal(sem_trywait(&calls), -1);
}

RUN_TESTS(cmocka_unit_test(arena_objects_are_zeroed_aligned_and_apart),
	  cmocka_unit_test(a_buffer_grows_and_hands_over_its_bytes),
	  cmocka_unit_test(errors_map_to_errno),
	  cmocka_unit_test(one_operation_is_cancelled_without_the_others),
	  cmocka_unit_test(a_timer_runs_once_for_each_wake))
