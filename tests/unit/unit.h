/*
 * cmocka, with the headers that it needs before it.
 */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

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

/* Returns a random number of a random width, so that short numbers are as likely as long ones. */
uint64_t random_bits(GRand *random);
