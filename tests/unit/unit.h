/*
 * cmocka, with the headers that it needs before it.
 */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* The project has a fail() of its own. */
#undef fail

#include "core/util/base.h"

#define TEST(name) static void name(G_GNUC_UNUSED void **state)

#define RUN_TESTS(...) \
	int main(void) \
	{ \
		const struct CMUnitTest tests[] = {__VA_ARGS__}; \
\
		cmocka_set_message_output(CM_OUTPUT_TAP); \
		return cmocka_run_group_tests(tests, NULL, NULL); \
	}

static inline uint64_t random_bits(GRand *random)
{
	uint64_t bits = (uint64_t)g_rand_int(random) << 32;

	bits |= g_rand_int(random);
	return bits >> g_rand_int_range(random, 0, 64);
}
