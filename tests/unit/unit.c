#include "tests/unit/unit.h"

uint64_t random_bits(GRand *random)
{
	uint64_t bits = (uint64_t)g_rand_int(random) << 32;

	bits |= g_rand_int(random);
	return bits >> g_rand_int_range(random, 0, 64);
}
