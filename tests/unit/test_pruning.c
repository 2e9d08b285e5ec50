#include "tests/unit/unit.h"

#include <glib/gstdio.h>
#include <utime.h>

#include "core/index/disk_cache.h"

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
	cache_prune(directory, 25);
	for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
		assert_int_equal(g_unlink(files[i].name) == 0, files[i].stays);
	assert_int_equal(g_rmdir(directory), 0);
}

RUN_TESTS(cmocka_unit_test(the_oldest_entries_go_and_other_files_stay))
