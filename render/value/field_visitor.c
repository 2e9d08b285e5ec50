#include "render/value/field_visitor.h"

#include <errno.h>

#include "core/util/number_format.h"
#include "render/value/text_value.h"

static bool is_unreached(struct field field, unsigned slot)
{
	return field.slots[field.node->slot + slot] == UNREACHED;
}

static bool visit_whole(struct field_walk *walk, struct field field)
{
	const struct node *node = field.node;

	if (is_unreached(field, SLOT_POSITION) ||
	    (!node->is_fixed && !node->class->bits && is_unreached(field, SLOT_LENGTH)))
		return false;
	if (field_position(field) + (node_is_leaf(node) ? field_stored_bits(field) : node->bits) >
	    walk->limit)
		return false;
	walk->visit(walk, field);
	return true;
}

static bool walk_field(struct field_walk *walk, struct field field);

static bool walk_member(struct field_walk *walk, struct field field, size_t index)
{
	struct field member = field_member(field, index);
	size_t length = walk->path.length;

	if (node_name(member.node)) {
		buffer_putc(&walk->path, '.');
		buffer_put_printable(&walk->path, node_name(member.node));
	} else if (field.node->class->kind == FIELD_VARIANT) {
		buffer_printf(&walk->path, ".%zu", index);
	}

	bool is_whole = node_is_padding(member.node) || walk_field(walk, member);

	walk->path.length = length;
	return is_whole;
}

static bool walk_elements(struct field_walk *walk, struct field array)
{
	const struct node *node = array.node;
	size_t length = walk->path.length;
	bool is_whole = node->is_fixed || !is_unreached(array, SLOT_LENGTH);

	if (walk->keeps_arrays && node->is_fixed && node_is_leaf(node->children))
		return visit_whole(walk, array);
	/* Elements of no size have nothing to show, and can be millions. */
	if (!node->frame_slots && !node->stride)
		return is_whole;
	for (uint64_t i = 0; is_whole && i < field_length(array); i++) {
		buffer_putc(&walk->path, '[');
		buffer_put_integer(&walk->path, i);
		buffer_putc(&walk->path, ']');
		is_whole = walk_field(walk, field_element(array, i));
		walk->path.length = length;
	}
	return is_whole;
}

static bool walk_option(struct field_walk *walk, struct field field)
{
	if (is_unreached(field, SLOT_CHOICE))
		return false;
	if (field_choice(field) != NO_INDEX)
		return walk_member(walk, field, field_choice(field));
	walk->is_missing = true;

	bool is_whole = !field.node->class->is_mask || walk_member(walk, field, 0);

	walk->is_missing = false;
	return is_whole;
}

static bool walk_prefix(struct field_walk *walk, struct field field)
{
	size_t length = walk->path.length;

	field.node = field.node->prefix;
	buffer_puts(&walk->path, ".length");

	bool is_whole = visit_whole(walk, field);

	walk->path.length = length;
	return is_whole;
}

static bool walk_field(struct field_walk *walk, struct field field)
{
	enum field_kind kind = field.node->class->kind;

	if (field.node->prefix && !walk_prefix(walk, field))
		return false;
	if (node_is_leaf(field.node))
		return visit_whole(walk, field);
	if (kind == FIELD_ARRAY)
		return walk_elements(walk, field);
	if (kind == FIELD_VARIANT || kind == FIELD_OPTIONAL)
		return walk_option(walk, field);
	for (size_t i = 0; i < field.node->child_count; i++)
		if (!walk_member(walk, field, i))
			return false;
	return true;
}

bool walk_scopes(struct field_walk *walk, const struct decoder *decoder, enum scope first,
		 enum scope last)
{
	size_t length = walk->path.length;
	bool is_whole = true;

	for (enum scope scope = first; scope <= last && is_whole; scope++) {
		struct field root = decoder_scope(decoder, scope);

		buffer_puts(&walk->path, scope_name(scope));
		is_whole = !root.node || walk_field(walk, root);
		walk->path.length = length;
	}
	return is_whole;
}

void walk_put_value(struct field_walk *walk, struct field field)
{
	/* People know the magic number in hex, whatever its declared base. */
	if (field.node->roles & BIT(ROLE_MAGIC) && !field_is_wide(field))
		buffer_printf(walk->out, "0x%" PRIX64, field_unsigned(field));
	else
		put_text_value(walk->out, field, &walk->scratch);
}

void walk_clear(struct field_walk *walk)
{
	buffer_clear(&walk->path);
	buffer_clear(&walk->scratch);
}

bool walk_head(struct field_walk *walk, struct walked_head *walked, const struct catalog *catalog,
	       const struct packet *packet, GError **error)
{
	walked->decoder.marks_unreached = true;

	enum head_status status = head_read(&walked->head, &walked->decoder, &walked->window,
					    catalog, packet->file, packet->offset, 0);

	if (status == HEAD_UNREADABLE)
		return fail_as(error, EIO, "%s: %s", packet->file->name,
			       buffer_string(&walked->head.why));
	walked->is_sound = status == HEAD_SOUND;
	walk->limit = 8 * MIN(walked->head.bytes.length, packet->size);
	walk_scopes(walk, &walked->decoder, SCOPE_PACKET_HEADER, SCOPE_PACKET_CONTEXT);
	return true;
}

void walked_head_clear(struct walked_head *walked)
{
	head_clear(&walked->head);
	decoder_clear(&walked->decoder);
	buffer_clear(&walked->window.bytes);
}
