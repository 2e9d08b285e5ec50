#include "core/io/file_tree.h"
#include "tests/unit/unit.h"

static int first, second;

static void *member_at(const struct file_tree *tree, const char *path)
{
	const struct file_node *node = file_tree_find(tree, path);

	return node && node->type == FILE_NODE_FILE ? node->member : NULL;
}

TEST(paths_are_made_relative)
{
	const char *paths[] = {"a/b", "/a/b", "./a//./b", "../a/b", "x/../../a/b"};

	for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
		struct file_tree tree;

		file_tree_init(&tree);

		g_autofree char *path = file_tree_path(file_tree_add_file(&tree, paths[i], &first));

		assert_string_equal(path, "a/b");
		assert_int_equal(tree.count, 3);
		file_tree_clear(&tree);
	}
}

TEST(a_later_member_replaces_anything_but_a_directory)
{
	struct file_tree tree;

	file_tree_init(&tree);
	file_tree_add_file(&tree, "a", &first);
	file_tree_add_file(&tree, "a", &second);
	assert_ptr_equal(member_at(&tree, "a"), &second);
	file_tree_add_file(&tree, "a/b", &first);
	assert_null(file_tree_add_file(&tree, "a", &second));
	assert_null(file_tree_add_file(&tree, "./", &second));
	assert_ptr_equal(member_at(&tree, "a/b"), &first);
	file_tree_clear(&tree);
}

TEST(links_stay_inside_the_tree)
{
	struct file_tree tree;

	file_tree_init(&tree);
	file_tree_add_file(&tree, "a/file", &first);
	file_tree_add_link(&tree, "b/relative", "../a");
	file_tree_add_link(&tree, "b/absolute", "/b/relative/file");
	file_tree_add_link(&tree, "b/above", "../../a/file");
	file_tree_add_link(&tree, "b/loop", "loop/loop");
	assert_ptr_equal(member_at(&tree, "b/relative/file"), &first);
	assert_ptr_equal(member_at(&tree, "b/absolute"), &first);
	assert_null(file_tree_find(&tree, "b/above"));
	assert_null(file_tree_find(&tree, "b/loop"));
	file_tree_clear(&tree);
}

RUN_TESTS(cmocka_unit_test(paths_are_made_relative),
	  cmocka_unit_test(a_later_member_replaces_anything_but_a_directory),
	  cmocka_unit_test(links_stay_inside_the_tree))
