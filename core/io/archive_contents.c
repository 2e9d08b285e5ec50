#include "core/io/archive_contents.h"

#include <unistd.h>

/* The zip program of macOS puts the extended attributes of all files under this directory. */
#define MACOS_ATTRIBUTES "__MACOSX"

static void clear_damage(void *element)
{
	struct archive_damage *damage = element;

	g_free(damage->path);
	g_free(damage->text);
}

void archive_contents_init(struct archive_contents *contents, int descriptor, uint64_t file_size,
			   const struct source_options *options)
{
	*contents = (struct archive_contents){
		.options = options,
		.descriptor = descriptor,
		.file_size = file_size,
		.members = g_ptr_array_new_with_free_func(g_free),
		.damage = g_array_new(false, false, sizeof(struct archive_damage))};
	g_array_set_clear_func(contents->damage, clear_damage);
	file_tree_init(&contents->tree);
}

void archive_contents_clear(struct archive_contents *contents)
{
	close(contents->descriptor);
	spool_free(contents->spool);
	file_tree_clear(&contents->tree);
	g_ptr_array_unref(contents->members);
	g_array_unref(contents->damage);
}

void archive_contents_add_damage(struct archive_contents *contents, const struct file_node *node,
				 uint64_t offset, const char *text)
{
	struct archive_damage damage = {node ? file_tree_path(node) : NULL, offset, g_strdup(text)};

	g_array_append_val(contents->damage, damage);
}

bool archive_contents_is_listed(const struct archive_contents *contents,
				const struct file_node *node)
{
	if (node->name[0] == '.')
		return contents->lists_hidden_directories && node->type == FILE_NODE_DIRECTORY;
	return strcmp(node->name, MACOS_ATTRIBUTES) != 0;
}

bool archive_contents_is_trace(const struct archive_contents *contents,
			       const struct file_node *directory)
{
	if (contents->options->has_separate_metadata)
		return directory == &contents->tree.root;

	const struct file_node *metadata =
		file_tree_child(&contents->tree, directory, METADATA_NAME);

	return metadata && metadata->type != FILE_NODE_DIRECTORY;
}

/* Visits the directories that the search for traces will. Returns whether one is a trace. */
static bool mark_listed_traces(struct archive_contents *contents)
{
	g_autofree bool *is_queued = g_new0(bool, contents->tree.count);
	GQueue directories = G_QUEUE_INIT;
	bool has_trace = false;

	is_queued[contents->tree.root.number] = true;
	g_queue_push_tail(&directories, &contents->tree.root);
	for (const struct file_node *directory; (directory = g_queue_pop_head(&directories));) {
		bool is_trace = archive_contents_is_trace(contents, directory);

		has_trace |= is_trace;
		for (const struct file_node *child = directory->first_child; child;
		     child = child->next_sibling) {
			const struct file_node *target =
				archive_contents_is_listed(contents, child)
					? file_tree_follow(&contents->tree, child)
					: NULL;

			if (target && target->type == FILE_NODE_FILE && is_trace)
				((struct archive_member *)target->member)->is_needed = true;
			if (target && target->type == FILE_NODE_DIRECTORY &&
			    !is_queued[target->number]) {
				is_queued[target->number] = true;
				g_queue_push_tail(&directories, (void *)target);
			}
		}
	}
	return has_trace;
}

bool archive_contents_mark_needed(struct archive_contents *contents)
{
	if (mark_listed_traces(contents))
		return true;
	contents->lists_hidden_directories = true;
	return mark_listed_traces(contents);
}
