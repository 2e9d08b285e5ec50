#include "core/schema/schema.h"
#include "tests/unit/unit.h"

TEST(range_map_agrees_with_a_linear_search)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int round = 0; round < 200; round++) {
		g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(struct range));
		uint32_t expected[256], count = g_rand_int_range(random, 0, 20);
		struct arena arena = {0};

		memset(expected, 0xff, sizeof(expected));
		for (uint32_t index = 0; index < count; index++) {
			int low = g_rand_int_range(random, 0, 240);
			int high = low + g_rand_int_range(random, 0, 1 + round % 16);

			g_array_append_vals(ranges, &(struct range){low, high, index}, 1);
			for (int value = low; value <= high; value++)
				expected[value] = MIN(expected[value], index);
		}

		struct range_map map = range_map_new(&arena, ranges);

		for (int value = 0; value < 256; value++)
			assert_int_equal(range_map_find(&map, value), expected[value]);
		arena_clear(&arena);
	}
}

TEST(a_label_with_overlapping_ranges_is_found_once)
{
	struct labels_builder builder = {0};
	struct arena arena = {0};
	size_t search = 0;

	labels_add(&builder, "a", 0, 5);
	labels_add(&builder, "b", 3, 3);
	labels_add(&builder, "a", 2, 9);

	const struct labels *labels = labels_finish(&builder, &arena);

	assert_string_equal(labels->names[range_map_next(&labels->map, 3, &search)], "a");
	assert_string_equal(labels->names[range_map_next(&labels->map, 3, &search)], "b");
	assert_int_equal(range_map_next(&labels->map, 3, &search), NO_INDEX);
	arena_clear(&arena);
}

TEST(a_negative_offset_in_cycles_borrows_from_the_seconds)
{
	struct clock_class clock = {.frequency = 1000};

	clock_set_offset(&clock, 10, -2500);
	assert_int_equal(clock.offset_seconds, 7);
	assert_int_equal(clock.offset_cycles, 500);
	assert_int_equal(clock_time(&clock, 1), 7501000000);
}

TEST(a_narrow_counter_wraps_once)
{
	assert_int_equal(clock_widen_counter(0x1f0, 0xf1, 0xff), 0x1f1);
	assert_int_equal(clock_widen_counter(0x1f0, 0x01, 0xff), 0x201);
}

TEST(a_structure_takes_the_alignment_of_its_member_but_a_variant_does_not)
{
	struct arena arena = {0};
	struct field_class word = {.kind = FIELD_INTEGER, .bits = 32, .alignment = 32};
	struct field_class *structure = field_class_new(&arena, FIELD_STRUCT);
	struct field_class *variant = field_class_new(&arena, FIELD_VARIANT);

	field_class_set_only_member(&arena, structure, &word);
	field_class_set_only_member(&arena, variant, &word);
	assert_true(field_class_seal(structure, NULL) && field_class_seal(variant, NULL));
	assert_int_equal(structure->alignment, 32);
	assert_int_equal(variant->alignment, 1);
	arena_clear(&arena);
}

TEST(event_classes_are_found_by_small_and_by_large_ids)
{
	g_autoptr(scoped_schema) schema = schema_new("test", 0);
	struct stream_class *stream = schema_add_stream(schema, 0, 1);
	struct field_class header = {.roles_within = BIT(ROLE_EVENT_ID)};
	struct event_class *large = schema_add_event(stream, "large", UINT64_MAX, 2);
	struct event_class *small = schema_add_event(stream, "small", 3, 3);

	stream->event_header = &header;
	stream_class_index_events(stream, NULL);
	assert_ptr_equal(stream_class_event(stream, 3), small);
	assert_ptr_equal(stream_class_event(stream, UINT64_MAX), large);
	assert_null(stream_class_event(stream, 4));
	assert_null(stream_class_event(stream, 1 << 20));
}

RUN_TESTS(cmocka_unit_test(range_map_agrees_with_a_linear_search),
	  cmocka_unit_test(a_label_with_overlapping_ranges_is_found_once),
	  cmocka_unit_test(a_negative_offset_in_cycles_borrows_from_the_seconds),
	  cmocka_unit_test(a_narrow_counter_wraps_once),
	  cmocka_unit_test(a_structure_takes_the_alignment_of_its_member_but_a_variant_does_not),
	  cmocka_unit_test(event_classes_are_found_by_small_and_by_large_ids))
