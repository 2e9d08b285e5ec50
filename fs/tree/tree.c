#include "fs/tree/tree.h"

#include <errno.h>

#define KIND_BITS 5
#define FORMAT_BITS 2
#define ITEM_BITS 30
#define FORMAT_SHIFT KIND_BITS
#define ITEM_SHIFT (FORMAT_SHIFT + FORMAT_BITS)
#define SELECTION_SHIFT (ITEM_SHIFT + ITEM_BITS)

G_STATIC_ASSERT(KIND_COUNT <= 1 << KIND_BITS && EVENT_FORMAT_COUNT <= 1 << FORMAT_BITS);
G_STATIC_ASSERT(SELECTION_SHIFT + SELECTION_NUMBER_BITS == 64);

uint64_t inode_number(struct inode inode)
{
	return inode.kind | inode.format << FORMAT_SHIFT | (uint64_t)inode.item << ITEM_SHIFT |
	       (uint64_t)inode.selection->number << SELECTION_SHIFT;
}

struct inode inode_of_number(struct session *session, uint64_t number)
{
	return (struct inode){number & low_bits(KIND_BITS),
			      number >> FORMAT_SHIFT & low_bits(FORMAT_BITS),
			      number >> ITEM_SHIFT & low_bits(ITEM_BITS),
			      selection_by_number(session->selections, number >> SELECTION_SHIFT)};
}

struct subject inode_subject(const struct session *session, struct inode inode)
{
	struct subject subject = {.format = event_formats[inode.format],
				  .selection = inode.selection,
				  .name = NO_INDEX};

	kinds[inode.kind].subject(session, inode, &subject);
	return subject;
}

bool split_suffix(const char *name, size_t *stem_length, unsigned *format)
{
	for (*format = 0; *format < EVENT_FORMAT_COUNT; ++*format) {
		if (g_str_has_suffix(name, event_formats[*format]->suffix)) {
			*stem_length = strlen(name) - strlen(event_formats[*format]->suffix);
			return true;
		}
	}
	return false;
}

static bool takes_suffix(enum kind kind)
{
	return kinds[kind].subject && kind != KIND_PACKET_LAYOUT;
}

/* The entry of this kind in a directory, if it has one. */
static bool fixed_entry(struct session *session, struct inode directory, enum kind kind,
			struct inode *child)
{
	const struct kind_info *info = &kinds[kind];

	*child = (struct inode){kind, 0, kind == KIND_TRACES ? FOLDER_OF_TRACES : directory.item,
				directory.selection};
	return info->name && info->parent == directory.kind &&
	       (!info->exists || info->exists(session, directory));
}

static bool has_name(struct inode *inode, const char *name)
{
	const char *own = kinds[inode->kind].name;
	size_t stem;

	if (!takes_suffix(inode->kind))
		return !strcmp(name, own);
	return split_suffix(name, &stem, &inode->format) && stem == strlen(own) &&
	       !strncmp(name, own, stem);
}

/* A selection that makes no sense shows only the reason. */
static char *fault_hiding(struct session *session, struct inode directory, enum kind kind)
{
	return directory.kind == KIND_EVENTS && kind != KIND_FAULT
		       ? selection_fault(session->selections, directory.selection)
		       : NULL;
}

bool tree_lookup(struct session *session, struct inode directory, const char *name,
		 struct inode *child, GError **error)
{
	const struct kind_info *info = &kinds[directory.kind];

	if (info->type != S_IFDIR)
		return fail_as(error, ENOTDIR, "%s", g_strerror(ENOTDIR));
	for (enum kind kind = KIND_ROOT; kind < KIND_COUNT; kind++) {
		if (!fixed_entry(session, directory, kind, child) || !has_name(child, name))
			continue;

		g_autofree char *fault = fault_hiding(session, directory, kind);

		if (fault)
			return fail_as(error, EINVAL, "%s", fault);
		selection_ref(session->selections, child->selection);
		return true;
	}
	*child = directory;
	if (!info->members || !info->members->find(session, child, name))
		return fail_as(error, ENOENT, "%s", g_strerror(ENOENT));
	if (child->selection == directory.selection)
		selection_ref(session->selections, child->selection);
	return true;
}

bool tree_list(struct session *session, struct inode directory, const struct buffer *listing,
	       uint64_t *position, struct inode *child, struct buffer *name)
{
	const struct members *members = kinds[directory.kind].members;

	name->length = 0;
	while (*position < KIND_COUNT) {
		enum kind kind = (*position)++;

		if (!fixed_entry(session, directory, kind, child))
			continue;

		g_autofree char *fault = fault_hiding(session, directory, kind);

		if (fault)
			continue;
		buffer_printf(name, "%s%s", kinds[kind].name,
			      takes_suffix(kind) ? event_formats[0]->suffix : "");
		return true;
	}
	*child = directory;
	return members && members->list &&
	       members->list(session, child, listing, (*position)++ - KIND_COUNT, name);
}

void tree_read_link(const struct session *session, struct inode link, struct buffer *out)
{
	const struct folder *folder =
		session->names->file_folders->pdata[inode_packet(session, link)->file->number];

	for (size_t up = 0; up < folder->depth + 2; up++)
		buffer_puts(out, "../");
	buffer_printf(out, "packets/%" PRIu32, link.item);
}

static struct inode last_step(const GArray *trail)
{
	return g_array_index(trail, struct inode, trail->len - 1);
}

static void step_back(struct session *session, GArray *trail)
{
	selection_unref(session->selections, last_step(trail).selection, 1);
	g_array_set_size(trail, trail->len - 1);
}

static bool walk(struct session *session, GArray *trail, const char *path, GError **error)
{
	g_auto(GStrv) names = g_strsplit(path, "/", -1);

	for (char **name = names; *name; name++) {
		g_auto(scoped_buffer) target = {0};
		struct inode child = {0};

		if (kinds[last_step(trail).kind].type != S_IFDIR)
			return fail_as(error, ENOTDIR, "%s", g_strerror(ENOTDIR));
		if (!strcmp(*name, "..") && trail->len > 1)
			step_back(session, trail);
		if (!**name || !strcmp(*name, ".") || !strcmp(*name, ".."))
			continue;
		if (!tree_lookup(session, last_step(trail), *name, &child, error))
			return false;
		g_array_append_val(trail, child);
		if (kinds[child.kind].type != S_IFLNK)
			continue;
		tree_read_link(session, child, &target);
		step_back(session, trail);
		if (!walk(session, trail, buffer_string(&target), error))
			return false;
	}
	return true;
}

bool tree_resolve(struct session *session, const char *path, struct inode *inode, GError **error)
{
	g_autoptr(GArray) trail = g_array_new(false, false, sizeof(struct inode));
	struct inode root = tree_root(session);

	g_array_append_val(trail, root);

	bool is_found = walk(session, trail, path, error);

	*inode = last_step(trail);
	if (is_found)
		selection_ref(session->selections, inode->selection);
	while (trail->len)
		step_back(session, trail);
	return is_found;
}
