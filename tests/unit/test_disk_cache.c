#include "tests/unit/unit.h"

#include <glib/gstdio.h>
#include <utime.h>

#include "core/index/disk_cache.h"
#include "tests/unit/random_trace.h"

TEST(the_oldest_entries_go_and_other_files_stay)
{
	static const struct {
		const char *name;
		time_t used;
		bool stays;
	} files[] = {{"a.ctffs-cache", 300, true},
		     {"b.ctffs-cache", 100, false},
		     {"c.ctffs-cache", 400, true},
		     {"d.ctffs-cache", 200, false},
		     {"not-ours", 1, true}};
	g_autofree char *directory = g_dir_make_tmp(NULL, NULL);

	assert_int_equal(g_chdir(directory), 0);
	for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
		assert_true(g_file_set_contents(files[i].name, "0123456789", -1, NULL));
		assert_int_equal(
			g_utime(files[i].name, &(struct utimbuf){files[i].used, files[i].used}), 0);
	}
	disk_cache_prune(directory, 25);
	for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
		assert_int_equal(g_unlink(files[i].name) == 0, files[i].stays);
	assert_int_equal(g_rmdir(directory), 0);
}

/* Saves the index of a trace that has several chunks, classes and streams, and some problems. */
static char *checksum_of_saved_index(void)
{
	const struct random_trace_shape shape = {.streams = 3,
						 .classes = 20,
						 .events = 30000,
						 .max_step = 900,
						 .step_back_rarity = 9000};
	struct random_trace trace = random_trace_open(&shape, 1, NULL);
	g_auto(scoped_buffer) saved = {0};

	assert_true(problems_have(trace.fixture->index->problems, PROBLEM_BACKWARDS));
	index_save(trace.fixture->index, &saved);
	random_trace_clear(&trace);
	return g_compute_checksum_for_data(G_CHECKSUM_SHA1, (const uint8_t *)saved.data,
					   saved.length);
}

/*
 * When this fails, raise CACHE_VERSION and add a row. Never change the row of a released version.
 */
TEST(the_layout_of_the_index_changes_only_with_the_version)
{
	static const char *const checksums[CACHE_VERSION + 1] = {
		[2] = "1b82a419091fbb36d8ba395b756221ae1bb7871a",
		[3] = "2957f12b02158ba26735164241680f49a65a9fea",
	};
	g_autofree char *checksum = checksum_of_saved_index();

	assert_non_null(checksums[CACHE_VERSION]);
	assert_string_equal(checksum, checksums[CACHE_VERSION]);
}

static bool has_entry(const struct disk_cache *cache, const char *slot)
{
	g_autoptr(GBytes) bytes = disk_cache_load(cache, slot);

	return bytes;
}

TEST(the_entries_of_a_trace_stay_within_its_allowance_and_keep_the_index)
{
	const struct random_trace_shape shape = {.streams = 1, .classes = 1, .events = 1};
	struct random_trace trace = random_trace_open(&shape, 1, NULL);
	g_autofree char *directory = g_dir_make_tmp(NULL, NULL);
	struct disk_cache *cache = disk_cache_open(directory, trace.fixture->trace_set, "");
	/* The allowance of a tiny trace is a million bytes, so two of these entries fit. */
	g_autofree char *zeros = g_malloc0(400000);
	const struct buffer data = {zeros, 400000, 400000};

	assert_non_null(cache);
	disk_cache_store(cache, "beyond-its-share", &data, 30);
	assert_false(has_entry(cache, "beyond-its-share"));
	disk_cache_store(cache, DISK_CACHE_INDEX_SLOT, &data, 50);
	disk_cache_store(cache, "first", &data, 50);
	assert_true(has_entry(cache, "first"));
	disk_cache_store(cache, "second", &data, 50);
	assert_false(has_entry(cache, "first"));
	assert_true(has_entry(cache, "second"));
	assert_true(has_entry(cache, DISK_CACHE_INDEX_SLOT));
	disk_cache_free(cache);
	disk_cache_prune(directory, 0);
	assert_int_equal(g_rmdir(directory), 0);
	random_trace_clear(&trace);
}

RUN_TESTS(cmocka_unit_test(the_oldest_entries_go_and_other_files_stay),
	  cmocka_unit_test(the_layout_of_the_index_changes_only_with_the_version),
	  cmocka_unit_test(the_entries_of_a_trace_stay_within_its_allowance_and_keep_the_index))
