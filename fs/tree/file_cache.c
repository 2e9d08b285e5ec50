#include "fs/tree/file_cache.h"

#include "core/io/source.h"

#define MOST_IDLE 512
#define MOST_IDLE_BYTES (24 * MIB)

struct contents {
	struct session *session;
	struct piece_cache *pieces;
	pthread_mutex_t lock;
	GHashTable *by_number;
	GQueue idle;
	size_t idle_bytes;
};

struct contents *contents_new(struct session *session)
{
	struct contents *set = g_new0(struct contents, 1);

	set->session = session;
	set->pieces = piece_cache_new(session->pool);
	set->by_number = g_hash_table_new(g_int64_hash, g_int64_equal);
	pthread_mutex_init(&set->lock, NULL);
	return set;
}

static void drop_view(struct content *content)
{
	if (!content->view)
		return;
	piece_cache_forget(content->set->pieces, content->view);
	g_clear_pointer(&content->view, view_free);
}

static void content_free(struct content *content)
{
	drop_view(content);
	selection_unref(content->set->session->selections, content->inode.selection, 1);
	buffer_clear(&content->bytes);
	pthread_mutex_destroy(&content->sizing);
	g_free(content);
}

void contents_free(struct contents *set)
{
	FOR_EACH_VALUE (struct content, content, set->by_number)
		content_free(content);
	g_hash_table_unref(set->by_number);
	piece_cache_free(set->pieces);
	pthread_mutex_destroy(&set->lock);
	g_free(set);
}

static bool is_current(const struct content *content)
{
	return content->sized_at == content->set->session->catalog->generation + 1;
}

/* Whoever has a snapshot open goes on reading it as it was. */
bool content_is_sized(const struct content *content)
{
	const struct kind_info *info = &kinds[content->inode.kind];

	return info->extent || is_current(content) || (info->is_snapshot && content->sized_at);
}

static struct extent extent_of(const struct session *session, struct inode inode)
{
	return kinds[inode.kind].extent(session, inode);
}

uint64_t content_size(const struct content *content)
{
	if (kinds[content->inode.kind].extent)
		return extent_of(content->set->session, content->inode).size;
	return content->view ? view_size(content->view) : content->bytes.length;
}

bool contents_known_size(struct contents *set, struct inode inode, uint64_t *size)
{
	if (kinds[inode.kind].extent) {
		*size = extent_of(set->session, inode).size;
		return true;
	}
	if (kinds[inode.kind].subject) {
		struct subject subject = inode_subject(set->session, inode);

		if (view_tracked_size(set->session, &subject, size))
			return true;
	}

	LOCK_SCOPE(&set->lock);
	const struct content *content =
		g_hash_table_lookup(set->by_number, &(uint64_t){inode_number(inode)});

	if (!content || !is_current(content))
		return false;
	*size = content_size(content);
	return true;
}

static void leave_idle(struct content *content)
{
	g_queue_unlink(&content->set->idle, &content->idle_link);
	content->set->idle_bytes -= content->idle_bytes;
}

static void remove_from_set(struct content *content)
{
	g_hash_table_remove(content->set->by_number, &content->number);
	content->is_outdated = true;
	if (!content->references) {
		leave_idle(content);
		content_free(content);
	}
}

struct content *contents_take(struct contents *set, struct inode inode)
{
	LOCK_SCOPE(&set->lock);
	struct content *content =
		g_hash_table_lookup(set->by_number, &(uint64_t){inode_number(inode)});

	if (content && kinds[inode.kind].is_snapshot && content->sized_at && !is_current(content))
		remove_from_set(g_steal_pointer(&content));
	if (content) {
		if (!content->references++)
			leave_idle(content);
		return content;
	}
	content = g_new0(struct content, 1);
	content->number = inode_number(inode);
	content->inode = inode;
	content->set = set;
	content->references = 1;
	content->idle_link.data = content;
	pthread_mutex_init(&content->sizing, NULL);
	selection_ref(set->session->selections, inode.selection);
	g_hash_table_insert(set->by_number, &content->number, content);
	return content;
}

void content_ref(struct content *content)
{
	LOCK_SCOPE(&content->set->lock);

	content->references++;
}

void content_unref(struct content *content)
{
	struct contents *set = content->set;
	LOCK_SCOPE(&set->lock);

	if (--content->references)
		return;
	if (content->is_outdated) {
		content_free(content);
		return;
	}
	content->idle_bytes = content->bytes.capacity;
	if (content->view) {
		content->idle_bytes = content->view->pieces->len * sizeof(struct piece) +
				      content->view->sheet.heading.capacity;
		piece_cache_leave(set->pieces, content->view);
	}
	set->idle_bytes += content->idle_bytes;
	g_queue_push_tail_link(&set->idle, &content->idle_link);
	/* The newest stays, however large: a stat is about to be followed by an open. */
	while (set->idle.length > MOST_IDLE ||
	       (set->idle_bytes > MOST_IDLE_BYTES && set->idle.length > 1))
		remove_from_set(set->idle.head->data);
}

static bool measure(struct content *content, GError **error)
{
	struct session *session = content->set->session;

	if (!content->view) {
		struct subject subject = inode_subject(session, content->inode);

		content->view = view_new(session, &subject);
	}
	if (view_measure(content->view, error))
		return true;
	if (!content->sized_at)
		drop_view(content);
	return false;
}

bool content_make_sized(struct content *content, GError **error)
{
	const struct kind_info *info = &kinds[content->inode.kind];
	struct session *session = content->set->session;

	if (content_is_sized(content))
		return true;

	LOCK_SCOPE(&content->sizing);

	if (content_is_sized(content))
		return true;
	content->bytes.length = 0;
	if (!(info->subject ? measure(content, error)
			    : info->fill(session, content->inode, &content->bytes, error)))
		return false;
	content->sized_at = session->catalog->generation + 1;
	return true;
}

struct read {
	uint64_t offset;
	size_t size;
	read_receiver *receive;
	void *context;
};

static bool read_extent(const struct content *content, struct read read, GError **error)
{
	const struct session *session = content->set->session;
	struct extent extent = extent_of(session, content->inode);
	g_autofree char *bytes = g_malloc(read.size);

	if (!file_read(session->catalog, extent.file, extent.offset + read.offset, bytes, read.size,
		       error))
		return false;
	read.receive(read.context, &(struct iovec){bytes, read.size}, 1);
	return true;
}

/* The first and the last piece are sent from where they lie; those between are small, and joined.
 */
static bool read_view(const struct content *content, struct course *course, struct read read,
		      GError **error)
{
	const struct view *view = content->view;
	struct piece_cache *cache = content->set->pieces;
	size_t first = view_piece_at(view, read.offset),
	       last = view_piece_at(view, read.offset + read.size - 1);
	g_auto(scoped_buffer) between = {0};
	struct rendering *head = piece_cache_take(cache, view, first, course), *tail = head;

	for (size_t piece = first + 1; piece <= last && !tail->error; piece++) {
		if (tail != head) {
			buffer_append(&between, tail->bytes.data, tail->size);
			piece_cache_return(cache, tail);
		}
		tail = piece_cache_take(cache, view, piece, course);
	}

	bool is_read = !tail->error;

	if (is_read) {
		size_t from = read.offset - view_piece_start(view, first),
		       size = MIN(head->size - from, read.size);
		struct iovec parts[] = {{head->bytes.data + from, size},
					{between.data, between.length},
					{tail->bytes.data, read.size - size - between.length}};

		read.receive(read.context, parts, G_N_ELEMENTS(parts));
	} else {
		g_propagate_error(error, g_error_copy(tail->error));
	}
	if (tail != head)
		piece_cache_return(cache, tail);
	piece_cache_return(cache, head);
	return is_read;
}

bool content_read(struct content *content, struct course *course, uint64_t offset, size_t size,
		  read_receiver *receive, void *context, GError **error)
{
	if (!content_make_sized(content, error))
		return false;

	uint64_t end = content_size(content);
	struct read read = {offset, offset < end ? MIN(size, end - offset) : 0, receive, context};

	if (read.size && content->view)
		return read_view(content, course, read, error);
	if (read.size && kinds[content->inode.kind].extent)
		return read_extent(content, read, error);
	receive(context,
		&(struct iovec){read.size ? content->bytes.data + offset : NULL, read.size}, 1);
	return true;
}
