/*
 * Views share a few slots of the cache, chosen by a hash of what they show. An entry starts with
 * that description, since another view may have taken the slot.
 */
#include "fs/view/event_file.h"

#define SLOT_COUNT 16
/* In hundredths of the cache's allowance. */
#define SLOT_SHARE 2
/* A smaller trace is measured about as fast as an entry is written. */
#define FEWEST_CHUNKS 64

struct entry_key {
	struct buffer description;
	char slot[16];
};

static bool make_key(struct entry_key *key, const struct view *view)
{
	const struct subject *subject = &view->subject;
	const struct index *index = view->sheet.index;

	if (!view->session->cache || view->own_index || !index->is_complete ||
	    index->chunks->len < FEWEST_CHUNKS || problems_have(index->problems, PROBLEM_IO))
		return false;
	buffer_printf(&key->description, "%s %" PRIu32 " %" PRIu32 " ", subject->format->suffix,
		      subject->name, subject->file ? subject->file->number : NO_INDEX);
	selection_describe(subject->selection, &key->description);
	g_snprintf(key->slot, sizeof(key->slot), "view-%u",
		   g_str_hash(buffer_string(&key->description)) % SLOT_COUNT);
	return true;
}

static bool load_pieces(struct view *view, const struct entry_key *key, GBytes *saved)
{
	struct varint_reader in =
		varint_reader(g_bytes_get_data(saved, NULL), g_bytes_get_size(saved));
	struct piece piece = {0};
	size_t size;
	const char *description = varint_get_bytes(&in, &size);

	if (size != key->description.length ||
	    memcmp(description, key->description.data, size) != 0)
		return false;
	while (in.at < in.end && !in.broken) {
		piece.kind = varint_get_below(&in, PIECE_TAIL);
		piece.number +=
			varint_get_below(&in, view->sheet.index->chunks->len - piece.number);
		piece.end += varint_get_below(&in, GIB);
		piece.previous += varint_get(&in);
		g_array_append_val(view->pieces, piece);
	}
	if (in.broken)
		g_array_set_size(view->pieces, 0);
	return !in.broken;
}

bool view_recall(struct view *view)
{
	struct entry_key key = {0};
	g_autoptr(GBytes) saved = !view->pieces->len && make_key(&key, view)
					  ? cache_load(view->session->cache, key.slot)
					  : NULL;
	bool is_recalled = saved && load_pieces(view, &key, saved);

	buffer_clear(&key.description);
	return is_recalled;
}

void view_remember(const struct view *view)
{
	g_auto(scoped_buffer) saved = {0};
	struct entry_key key = {0};
	struct piece before = {0};

	/* A narrow window reads few chunks, however large the trace. */
	if ((view->pieces->len < FEWEST_CHUNKS &&
	     !(view->filter && view->filter->predicates->len)) ||
	    !make_key(&key, view))
		return;
	varint_put_bytes(&saved, key.description.data, key.description.length);
	for (size_t i = 0; i < view->pieces->len; i++) {
		const struct piece *piece = &g_array_index(view->pieces, struct piece, i);

		varint_put(&saved, piece->kind);
		varint_put(&saved, piece->number - before.number);
		varint_put(&saved, piece->end - before.end);
		varint_put(&saved, piece->previous - before.previous);
		before = *piece;
	}
	cache_store(view->session->cache, key.slot, &saved, SLOT_SHARE);
	buffer_clear(&key.description);
}
