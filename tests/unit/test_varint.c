#include "tests/unit/unit.h"

#include "core/util/varint.h"

TEST(values_of_every_width_come_back_and_cut_ones_break_the_reader)
{
	for (unsigned bits = 0; bits < 127; bits++) {
		int128 power = (int128)1 << bits, values[] = {power, power - 1, -power, -power - 1};

		for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
			g_auto(scoped_buffer) bytes = {0};

			varint_put(&bytes, values[i]);

			struct varint_reader whole = varint_reader(bytes.data, bytes.length);
			struct varint_reader cut = varint_reader(bytes.data, bytes.length - 1);

			assert_true(varint_get(&whole) == values[i]);
			assert_true(!whole.broken && whole.at == whole.end);
			assert_true(varint_get(&cut) == 0 && cut.broken);
		}
	}
}

RUN_TESTS(cmocka_unit_test(values_of_every_width_come_back_and_cut_ones_break_the_reader))
