#include "tests/unit/unit.h"

#include <zlib.h>

#include "core/util/shared_library.h"

#define LIBZ_FUNCTIONS(F) F(adler32) F(crc32)
SHARED_LIBRARY_DECLARE(libz, LIBZ_FUNCTIONS);
SHARED_LIBRARY_DEFINE(libz, "libz.so.1", LIBZ_FUNCTIONS);

SHARED_LIBRARY_DECLARE(absent, LIBZ_FUNCTIONS);
SHARED_LIBRARY_DEFINE(absent, "libctffs-absent.so.0", LIBZ_FUNCTIONS);

TEST(each_function_is_found_under_its_own_name)
{
	assert_true(shared_library_load(&libz.library, NULL));
	assert_int_equal(libz.crc32(0, (const uint8_t *)"123456789", 9), 0xCBF43926);
	assert_int_equal(libz.adler32(1, (const uint8_t *)"a", 1), 0x00620062);
}

TEST(a_missing_library_is_named)
{
	g_autoptr(GError) error = NULL;

	assert_false(shared_library_load(&absent.library, &error));
	assert_non_null(strstr(error->message, "libctffs-absent.so.0 is needed"));
}

RUN_TESTS(cmocka_unit_test(each_function_is_found_under_its_own_name),
	  cmocka_unit_test(a_missing_library_is_named))
