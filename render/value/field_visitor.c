#include "render/value/field_visitor.h"

#include "core/util/control_characters.h"
#include "core/util/number_format.h"
#include "render/value/text_value.h"

static bool is_unreached(struct field field, unsigned slot)
{
	return field.slots[field.node->slot + slot] == UNREACHED;
}

static bool visit_whole(struct field_visitor *visitor, struct field field)
{
	const struct node *node = field.node;

	if (is_unreached(field, SLOT_POSITION) ||
	    (!node->is_fixed && !node->class->bits && is_unreached(field, SLOT_LENGTH)))
		return false;
	if (field_position(field) + (node_is_leaf(node) ? field_stored_bits(field) : node->bits) >
	    visitor->limit)
		return false;
	visitor->visit(visitor, field);
	return true;
}

/* Goes one level down. Returns the step to start with, which is `first` unless resuming. */
static uint64_t enter_level(struct field_visitor *visitor, uint64_t first)
{
	buffer_append(&visitor->steps, &first, sizeof(first));
	if (!visitor->resume_step_count)
		return first;
	visitor->resume_step_count--;
	return *visitor->resume_steps++;
}

static void set_step(struct field_visitor *visitor, uint64_t step)
{
	memcpy(visitor->steps.data + visitor->steps.length - sizeof(step), &step, sizeof(step));
}

static void leave_level(struct field_visitor *visitor)
{
	visitor->steps.length -= sizeof(uint64_t);
}

static bool visit_field(struct field_visitor *visitor, struct field field);

static bool visit_member(struct field_visitor *visitor, struct field field, size_t index)
{
	struct field member = field_member(field, index);
	size_t length = visitor->path.length;

	if (node_name(member.node)) {
		buffer_putc(&visitor->path, '.');
		control_escape_all(&visitor->path, node_name(member.node),
				   strlen(node_name(member.node)));
	} else if (field.node->class->kind == FIELD_VARIANT) {
		buffer_printf(&visitor->path, ".%zu", index);
	}

	bool is_whole = node_is_padding(member.node) || visit_field(visitor, member);

	visitor->path.length = length;
	return is_whole;
}

static bool visit_members(struct field_visitor *visitor, struct field field)
{
	bool is_whole = true;

	for (size_t i = enter_level(visitor, 0); is_whole && i < field.node->child_count; i++) {
		set_step(visitor, i);
		is_whole = visit_member(visitor, field, i);
	}
	leave_level(visitor);
	return is_whole;
}

static bool visit_elements(struct field_visitor *visitor, struct field array)
{
	const struct node *node = array.node;
	size_t length = visitor->path.length;
	bool is_whole = node->is_fixed || !is_unreached(array, SLOT_LENGTH);

	if (visitor->keeps_arrays && node->is_fixed && node_is_leaf(node->children))
		return visit_whole(visitor, array);
	/* Elements of no size have nothing to show, and can be millions. */
	if (!node->frame_slots && !node->stride)
		return is_whole;
	for (uint64_t i = enter_level(visitor, 0); is_whole && i < field_length(array); i++) {
		set_step(visitor, i);
		buffer_putc(&visitor->path, '[');
		buffer_put_integer(&visitor->path, i);
		buffer_putc(&visitor->path, ']');
		is_whole = (!visitor->before_element || visitor->before_element(visitor)) &&
			   visit_field(visitor, field_element(array, i));
		visitor->path.length = length;
	}
	leave_level(visitor);
	return is_whole;
}

static bool visit_option(struct field_visitor *visitor, struct field field)
{
	if (is_unreached(field, SLOT_CHOICE))
		return false;
	if (field_choice(field) != NO_INDEX)
		return visit_member(visitor, field, field_choice(field));
	visitor->is_missing = true;

	bool is_whole = !field.node->class->is_mask || visit_member(visitor, field, 0);

	visitor->is_missing = false;
	return is_whole;
}

static bool visit_prefix(struct field_visitor *visitor, struct field field)
{
	size_t length = visitor->path.length;

	field.node = field.node->prefix;
	buffer_puts(&visitor->path, ".length");

	bool is_whole = visit_whole(visitor, field);

	visitor->path.length = length;
	return is_whole;
}

static bool visit_field(struct field_visitor *visitor, struct field field)
{
	enum field_kind kind = field.node->class->kind;

	if (field.node->prefix && !visitor->resume_step_count && !visit_prefix(visitor, field))
		return false;
	if (node_is_leaf(field.node))
		return visit_whole(visitor, field);
	if (kind == FIELD_ARRAY)
		return visit_elements(visitor, field);
	if (kind == FIELD_VARIANT || kind == FIELD_OPTIONAL)
		return visit_option(visitor, field);
	return visit_members(visitor, field);
}

bool field_visitor_visit_scopes(struct field_visitor *visitor, const struct decoder *decoder,
				enum scope first, enum scope last)
{
	size_t length = visitor->path.length;
	bool is_whole = true;

	for (enum scope scope = enter_level(visitor, first); scope <= last && is_whole; scope++) {
		struct field root = decoder_scope(decoder, scope);

		set_step(visitor, scope);
		buffer_puts(&visitor->path, scope_name(scope));
		is_whole = !root.node || visit_field(visitor, root);
		visitor->path.length = length;
	}
	leave_level(visitor);
	return is_whole;
}

void field_visitor_put_value(struct field_visitor *visitor, struct field field)
{
	/* People know the magic number in hex, whatever its declared base. */
	if (field.node->roles & BIT(ROLE_MAGIC) && !field_is_wide(field)) {
		buffer_printf(visitor->out, "0x%" PRIX64, field_unsigned(field));
	} else if (field.node->class->kind == FIELD_INTEGER && !field.node->class->labels) {
		text_value_put_integer(visitor->out, field);
	} else {
		visitor->value.length = 0;
		text_value_put(&visitor->value, field, &visitor->scratch);
		control_escape_all(visitor->out, visitor->value.data, visitor->value.length);
	}
}

void field_visitor_clear(struct field_visitor *visitor)
{
	buffer_clear(&visitor->path);
	buffer_clear(&visitor->scratch);
	buffer_clear(&visitor->value);
	buffer_clear(&visitor->steps);
}

bool visited_header_read(struct visited_header *header, const struct packet *packet, GError **error)
{
	header->decoder.marks_unreached = true;

	enum header_status status = packet_header_read(
		&header->head, &header->decoder, &header->window, packet->file, packet->offset, 0);

	if (status == HEADER_UNREADABLE)
		return error_set(error, ERROR_IO, "%s: %s", packet->file->name,
				 buffer_string(&header->head.why));
	header->is_valid = status == HEADER_VALID;
	header->limit = 8 * MIN(header->head.bytes.length, packet->size);
	return true;
}

void visited_header_clear(struct visited_header *header)
{
	packet_header_clear(&header->head);
	decoder_clear(&header->decoder);
	buffer_clear(&header->window.bytes);
}
