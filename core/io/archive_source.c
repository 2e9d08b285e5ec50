#include "core/io/archive_source.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "core/io/archive_contents.h"
#include "core/io/archive_reader.h"

#define STANDARD_INPUT "-"
#define INSPECTED_BYTES 1024

struct archive_source {
	struct source source;
	struct archive_contents contents;
	dev_t device;
};

static struct archive_source *archive_of(const struct source *source)
{
	return CONTAINER_OF(source, struct archive_source, source);
}

static bool accepts_file(const char *location)
{
	uint8_t start[INSPECTED_BYTES];

	if (!g_file_test(location, G_FILE_TEST_IS_REGULAR))
		return false;

	int descriptor = open(location, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (descriptor < 0)
		return false;

	ssize_t size = read(descriptor, start, sizeof(start));

	close(descriptor);
	return size > 0 && archive_reader_recognises(start, size);
}

static bool accepts_pipe(const char *location)
{
	struct stat state;

	return !strcmp(location, STANDARD_INPUT) ||
	       (!stat(location, &state) && S_ISFIFO(state.st_mode));
}

static void free_archive(struct source *source)
{
	archive_contents_clear(&archive_of(source)->contents);
	g_free(archive_of(source));
}

static struct source *open_archive(const char *location, const struct source_options *options,
				   GError **error)
{
	bool is_standard_input = !strcmp(location, STANDARD_INPUT);

	if (is_standard_input && isatty(STDIN_FILENO)) {
		error_invalid(error, "standard input is a terminal; pipe a tar archive into it");
		return NULL;
	}

	int descriptor = is_standard_input ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
					   : open(location, O_RDONLY | O_CLOEXEC);
	struct stat state = {0};

	if (descriptor < 0) {
		error_set(error, ERROR_IO, "%s", g_strerror(errno));
		return NULL;
	}
	fstat(descriptor, &state);

	struct archive_source *archive = g_new0(struct archive_source, 1);
	/* Standard input may be a file that someone else has partly read. */
	bool is_whole_file = S_ISREG(state.st_mode) && lseek(descriptor, 0, SEEK_CUR) == 0;

	archive->device = source_new_device();
	archive_contents_init(&archive->contents, descriptor, is_whole_file ? state.st_size : 0,
			      options);
	if (archive_unpack(&archive->contents, error))
		return &archive->source;
	free_archive(&archive->source);
	return NULL;
}

static void report_damage(struct source *source, struct problems *problems, const char *prefix)
{
	GArray *found = archive_of(source)->contents.damage;

	for (size_t i = 0; i < found->len; i++) {
		const struct archive_damage *damage =
			&g_array_index(found, struct archive_damage, i);
		g_autofree char *name = damage->path ? g_build_filename(prefix, damage->path, NULL)
					: *prefix    ? g_strdup(prefix)
						     : g_path_get_basename(source->location);

		problems_add(problems, PROBLEM_CUT, name, damage->offset, "%s", damage->text);
	}
	g_array_set_size(found, 0);
}

/* Every member changes when the archive does, so each gets the archive's time of change. */
static struct timespec archive_change_time(const struct archive_source *archive)
{
	struct stat state = {0};

	if (archive->contents.file_size)
		fstat(archive->contents.descriptor, &state);
	return state.st_ctim;
}

/* Files have odd inode numbers and directories have even ones. */
static struct stat state_of(const struct archive_source *archive, const struct file_node *node,
			    struct timespec changed)
{
	const struct archive_member *member = node->member;

	if (node->type == FILE_NODE_DIRECTORY)
		return (struct stat){.st_mode = S_IFDIR,
				     .st_dev = archive->device,
				     .st_ino = 2 * (ino_t)node->number};
	return (struct stat){.st_mode = S_IFREG,
			     .st_dev = archive->device,
			     .st_ino = 2 * (ino_t)member->index + 1,
			     .st_size = (off_t)member->size,
			     .st_mtim = member->modified,
			     .st_ctim = changed};
}

static bool list_directory(struct source *source, const char *name, GPtrArray *entries,
			   GError **error)
{
	const struct archive_source *archive = archive_of(source);
	const struct file_node *directory = file_tree_require(&archive->contents.tree, name, error);
	struct timespec changed = archive_change_time(archive);

	if (!directory)
		return false;
	for (const struct file_node *child = directory->first_child; child;
	     child = child->next_sibling) {
		if (!archive_contents_is_listed(&archive->contents, child))
			continue;

		const struct file_node *target = file_tree_follow(&archive->contents.tree, child);
		struct source_entry *entry = source_entry_new(child->name);

		entry->is_link = child->type == FILE_NODE_LINK;
		if (target)
			entry->state = state_of(archive, target, changed);
		else
			entry->error_number = ENOENT;
		g_ptr_array_add(entries, entry);
	}
	return true;
}

static bool stat_member(struct source *source, const char *name, struct stat *state, GError **error)
{
	const struct archive_source *archive = archive_of(source);
	const struct file_node *node = file_tree_require(&archive->contents.tree, name, error);

	if (node)
		*state = state_of(archive, node, archive_change_time(archive));
	return node;
}

static const struct archive_member *member_of(const struct source_file *file)
{
	return archive_of(file->source)->contents.members->pdata[file->state.st_ino / 2];
}

static ssize_t read_member(const struct source_file *file, uint64_t offset, void *data, size_t size,
			   GError **error)
{
	const struct archive_contents *contents = &archive_of(file->source)->contents;
	const struct archive_member *member = member_of(file);

	if (offset >= member->size || member->place == MEMBER_NOT_UNPACKED)
		return 0;
	return source_read_descriptor(member->place == MEMBER_IN_SPOOL ? contents->spool->descriptor
								       : contents->descriptor,
				      member->offset + offset, data,
				      MIN(size, member->size - offset), error);
}

static void discard_member(const struct source_file *file)
{
	const struct archive_member *member = member_of(file);

	if (member->place == MEMBER_IN_SPOOL)
		spool_discard(archive_of(file->source)->contents.spool, member->offset,
			      member->size);
}

#define ARCHIVE_OPERATIONS \
	.open = open_archive, .free = free_archive, .refresh = report_damage, \
	.list = list_directory, .stat = stat_member, .read = read_member, \
	.discard = discard_member

const struct source_type archive_source_type = {
	ARCHIVE_OPERATIONS,
	.accepts = accepts_file,
	.has_lasting_states = true,
};

const struct source_type piped_archive_source_type = {
	ARCHIVE_OPERATIONS,
	.accepts = accepts_pipe,
};
