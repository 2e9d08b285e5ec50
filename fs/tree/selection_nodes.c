#include "fs/members.h"

/* A number has one spelling, so that a packet has one path. */
static bool parse_below(const char *name, uint64_t bound, uint32_t *number)
{
	guint64 value;

	if (!bound || (*name == '0' && name[1]) ||
	    !g_ascii_string_to_unsigned(name, 10, 0, bound - 1, &value, NULL))
		return false;
	*number = value;
	return true;
}

static bool find_packet(struct session *session, struct inode *inode, const char *name)
{
	inode->kind = KIND_PACKET;
	return parse_below(name, session->catalog->packets->len, &inode->item);
}

static bool list_packet(struct session *session, struct inode *inode,
			G_GNUC_UNUSED const struct buffer *listing, uint64_t position,
			struct buffer *name)
{
	inode->kind = KIND_PACKET;
	inode->item = position;
	buffer_put_integer(name, position);
	return position < session->catalog->packets->len;
}

const struct members packet_members = {find_packet, list_packet};

static bool enter_link(const struct session *session, struct inode *inode, uint64_t position)
{
	const struct stream_file *file = inode_file(session, *inode);

	if (position >= file->packets_placed)
		return false;
	inode->kind = KIND_STREAM_LINK;
	inode->item = ((const struct packet *)file->packets->pdata[position])->number;
	return true;
}

static bool find_link(struct session *session, struct inode *inode, const char *name)
{
	uint32_t position;

	return parse_below(name, UINT32_MAX, &position) && enter_link(session, inode, position);
}

static bool list_link(struct session *session, struct inode *inode,
		      G_GNUC_UNUSED const struct buffer *listing, uint64_t position,
		      struct buffer *name)
{
	buffer_put_integer(name, position);
	return enter_link(session, inode, position);
}

const struct members link_members = {find_link, list_link};

static bool enter_folder(struct inode *inode, const struct folder *folder)
{
	if (!folder)
		return false;
	inode->kind = folder->file ? KIND_STREAM : inode->kind;
	inode->item = folder->file ? folder->file->number : folder->number;
	return true;
}

/* The name as the `stream` column gives it leads there too. */
static bool find_folder(struct session *session, struct inode *inode, const char *name)
{
	GHashTable *by_name = inode_folder(session, *inode)->by_name;
	g_autofree char *escaped = file_name_for(name);

	return enter_folder(inode, g_hash_table_lookup(by_name, name)) ||
	       enter_folder(inode, g_hash_table_lookup(by_name, escaped));
}

static bool list_folder(struct session *session, struct inode *inode,
			G_GNUC_UNUSED const struct buffer *listing, uint64_t position,
			struct buffer *name)
{
	const GPtrArray *children = inode_folder(session, *inode)->children;

	if (position >= children->len)
		return false;
	buffer_puts(name, ((const struct folder *)children->pdata[position])->name);
	return enter_folder(inode, children->pdata[position]);
}

const struct members folder_members = {find_folder, list_folder};

bool take_census(struct session *session, struct inode inode, struct census *census, GError **error)
{
	struct filter *filter = inode.selection->parent
					? selection_filter(session->selections, inode.selection)
					: NULL;
	bool is_taken = census_take(census, session->index, filter, error);

	filter_free(filter);
	return is_taken;
}

static int by_name(const void *a, const void *b, void *catalog)
{
	return strcmp(catalog_name(catalog, ((const struct name_count *)a)->name),
		      catalog_name(catalog, ((const struct name_count *)b)->name));
}

bool fill_class_listing(struct session *session, struct inode inode, struct buffer *out,
			GError **error)
{
	g_auto(scoped_census) census = {0};

	if (!take_census(session, inode, &census, error))
		return false;
	g_array_sort_with_data(census.names, by_name, session->catalog);
	for (size_t i = 0; i < census.names->len; i++)
		buffer_append(out, &g_array_index(census.names, struct name_count, i).name,
			      sizeof(uint32_t));
	return true;
}

static bool find_class(struct session *session, struct inode *inode, const char *name)
{
	size_t length;

	if (!split_suffix(name, &length, &inode->format))
		return false;

	g_autofree char *stem = g_strndup(name, length);

	inode->kind = KIND_CLASS_EVENTS;
	inode->item = names_class_number(session->names, stem);
	return inode->item != NO_INDEX;
}

static bool list_class(struct session *session, struct inode *inode, const struct buffer *listing,
		       uint64_t position, struct buffer *name)
{
	if (position >= listing->length / sizeof(inode->item))
		return false;
	inode->kind = KIND_CLASS_EVENTS;
	memcpy(&inode->item, listing->data + position * sizeof(inode->item), sizeof(inode->item));
	buffer_printf(name, "%s%s", (const char *)session->names->class_stems->pdata[inode->item],
		      event_formats[0]->suffix);
	return true;
}

const struct members class_members = {find_class, list_class};

static bool find_narrowing(struct session *session, struct inode *inode, const char *name)
{
	inode->selection =
		selection_narrow(session->selections, inode->selection,
				 inode->kind == KIND_WHERE ? NARROW_WHERE : NARROW_BY_TIME, name);
	inode->kind = KIND_EVENTS;
	return true;
}

/* They list as empty, so that `find` and `grep -r` end. */
const struct members narrowing_members = {find_narrowing, NULL};
