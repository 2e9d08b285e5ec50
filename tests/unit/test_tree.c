#include "tests/unit/unit.h"

#include "fs/fuse/inode_table.h"
#include "fs/tree/node_print.h"
#include "tests/unit/trace_fixture.h"

/* This is a trace of one stream with three packets, each of which holds one event. */
struct opened {
	struct trace_fixture *fixture;
	struct options options;
	struct session *session;
	struct tree *tree;
};

static void open_trace(struct opened *opened)
{
	struct trace_fixture *fixture = trace_fixture_new(
		FIXTURE_PREAMBLE "event { name = tick; id = 0; fields := struct { u32 n; }; };");
	struct fixture_stream *stream = trace_fixture_add_stream(fixture, "cpu_0");

	for (uint64_t i = 0; i < 3; i++) {
		fixture_stream_put_event(stream, 0, 1000 * i);
		fixture_stream_put_integer(stream, i, 4);
		fixture_stream_end_packet(stream, 0);
	}
	trace_fixture_write(fixture);
	*opened = (struct opened){
		fixture,
		.options = {.command = COMMAND_CAT, .trace = fixture->directory, .threads = 1}};
	opened->session = session_new(&opened->options);
	opened->tree = tree_new(opened->session);
	assert_true(session_load(opened->session, NULL));
}

static void close_trace(struct opened *opened)
{
	tree_free(opened->tree);
	session_free(opened->session);
	trace_fixture_free(opened->fixture);
}

static bool put_name(void *names, struct tree_node *entry, G_GNUC_UNUSED GError **error)
{
	buffer_printf(names, "%s ", entry->name);
	return true;
}

static bool append(void *buffer, const void *data, size_t size, G_GNUC_UNUSED GError **error)
{
	buffer_append(buffer, data, size);
	return true;
}

static void assert_listing(struct tree *tree, const char *path, const char *expected)
{
	g_autoptr(scoped_tree_node) node = tree_resolve(tree, path, NULL);
	g_auto(scoped_buffer) names = {0};

	assert_true(tree_list(node, put_name, &names, NULL));
	assert_string_equal(buffer_string(&names), expected);
}

static void assert_refused(struct tree *tree, const char *path, enum error_code code)
{
	g_autoptr(GError) error = NULL;

	assert_null(tree_resolve(tree, path, &error));
	assert_int_equal(error->code, code);
}

static void assert_leads_to(struct tree *tree, const char *path, const char *expected)
{
	g_autoptr(scoped_tree_node) node = tree_resolve(tree, path, NULL);
	g_autoptr(scoped_tree_node) other = tree_resolve(tree, expected, NULL);
	g_auto(scoped_buffer) found = {0};

	assert_ptr_equal(node, other);
	tree_node_put_path(node, &found);
	assert_string_equal(buffer_string(&found), expected);
}

TEST(directories_list_their_rows)
{
	struct opened opened;

	open_trace(&opened);
	assert_listing(opened.tree, "packets", "0 1 2 ");
	assert_listing(opened.tree, "packets/2", "events.txt header layout raw ");
	assert_listing(opened.tree, "streams", "cpu_0 ");
	assert_listing(opened.tree, "events/by-class", "tick.txt ");
	assert_listing(opened.tree, "events/where", "");
	assert_listing(opened.tree, "events/where/n=2/by-class", "tick.txt ");
	assert_listing(opened.tree, "events/where/m=2", "error.txt ");
	close_trace(&opened);
}

TEST(paths_resolve_as_in_the_kernel)
{
	struct opened opened;

	open_trace(&opened);
	assert_leads_to(opened.tree, "streams/cpu_0/packets/1/raw", "packets/1/raw");
	assert_leads_to(opened.tree, "streams/cpu_0/packets/1/../2", "packets/2");
	assert_leads_to(opened.tree, "/../events/.//where/n=1/../../all.csv", "events/all.csv");
	assert_refused(opened.tree, "packets/3", ERROR_NOT_FOUND);
	assert_refused(opened.tree, "packets/01", ERROR_NOT_FOUND);
	assert_refused(opened.tree, "events/all", ERROR_NOT_FOUND);
	assert_refused(opened.tree, "events/error.txt", ERROR_NOT_FOUND);
	assert_refused(opened.tree, "README/.", ERROR_NOT_DIRECTORY);
	assert_refused(opened.tree, "events/where/m=2/all.txt", ERROR_INVALID);
	close_trace(&opened);
}

static const char *only_tsv(unsigned format)
{
	return format ? NULL : ".tsv";
}

static bool check_is_good(const struct tree_node *node, GError **error)
{
	return !strcmp(node->stem, "good") || error_invalid(error, "`%s` is not good", node->stem);
}

static bool fill_stem(const struct tree_node *node, struct buffer *out,
		      G_GNUC_UNUSED GError **error)
{
	buffer_puts(out, node->stem);
	return true;
}

static void assert_content(struct tree_node *directory, const char *name, const char *expected)
{
	g_autoptr(scoped_tree_node) node = tree_lookup(directory, name, NULL);
	g_auto(scoped_buffer) bytes = {0};

	assert_true(node_print(node, false, append, &bytes, NULL, NULL));
	assert_string_equal(buffer_string(&bytes), expected);
}

TEST(a_wrong_argument_gets_its_reason)
{
	static const struct node_type entries[] = {
		{.suffix = only_tsv, .check = check_is_good, .fill = fill_stem},
		{0},
	};
	struct opened opened;
	GError *error = NULL;

	open_trace(&opened);

	struct tree_node *root = tree_root(opened.tree);
	struct tree_node directory = {.type = &(struct node_type){.entries = entries},
				      .session = opened.session,
				      .table = root->table,
				      .references = 1};
	struct tree_node *wrong = tree_lookup(&directory, "bad", NULL);

	assert_content(&directory, "good.tsv", "good");
	assert_null(tree_lookup(&directory, "good", NULL));
	assert_null(tree_lookup(&directory, "bad.tsv", &error));
	assert_string_equal(error->message, "`bad` is not good");
	assert_content(wrong, "error.txt", "`bad` is not good\n");
	tree_node_unref(wrong);
	assert_int_equal(directory.references, 1);
	tree_node_unref(root);
	g_error_free(error);
	close_trace(&opened);
}

static void check_inodes(struct tree *tree, struct inode_table *inodes)
{
	g_autoptr(scoped_tree_node) packet = tree_resolve(tree, "packets/0", NULL);
	g_autoptr(scoped_tree_node) raw = tree_resolve(tree, "packets/0/raw", NULL);
	g_autoptr(scoped_tree_node) header = tree_resolve(tree, "packets/0/header", NULL);
	uint64_t packet_number = inode_table_add_lookup(inodes, packet);
	uint64_t number = inode_table_add_lookup(inodes, raw);

	/* A node whose path has the same hash must still get a number of its own. */
	uint64_t true_hash = header->path_hash;

	header->path_hash = raw->path_hash;
	assert_int_equal(inode_table_add_lookup(inodes, header), number + 1);
	header->path_hash = true_hash;
	assert_int_equal(inode_table_add_lookup(inodes, raw), number);
	inode_table_forget(inodes, number, 1);
	assert_ptr_equal(inode_table_node(inodes, number), raw);
	inode_table_forget(inodes, number, 1);
	assert_int_equal(inode_table_add_lookup(inodes, header), number + 1);
	assert_int_equal(inode_table_count(inodes), 2);

	g_autoptr(scoped_tree_node) oldest = inode_table_take_oldest(inodes);

	assert_ptr_equal(oldest, header);
	assert_int_equal(inode_table_count(inodes), 1);
	assert_ptr_equal(inode_table_node(inodes, packet_number), packet);
}

TEST(an_inode_keeps_its_number_until_it_is_forgotten)
{
	struct opened opened;

	open_trace(&opened);

	struct inode_table *inodes = inode_table_new(opened.tree);

	check_inodes(opened.tree, inodes);
	inode_table_free(inodes);
	close_trace(&opened);
}

RUN_TESTS(cmocka_unit_test(directories_list_their_rows),
	  cmocka_unit_test(paths_resolve_as_in_the_kernel),
	  cmocka_unit_test(a_wrong_argument_gets_its_reason),
	  cmocka_unit_test(an_inode_keeps_its_number_until_it_is_forgotten))
