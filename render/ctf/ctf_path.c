#include "render/ctf/ctf_path.h"

static bool encloses(const struct ctf_field *outer, const struct ctf_field *field)
{
	while (field && field != outer)
		field = field->parent;
	return field;
}

static bool has_child_named(const struct ctf_field *field, const char *name)
{
	for (size_t i = 0; i < field->child_count; i++)
		if (field->children[i] && !g_strcmp0(field->children[i]->name, name))
			return true;
	return false;
}

/* Appends the names from `start` down to `field`. With no `start`, the scope comes first. */
static void put_path(struct buffer *out, const struct ctf_field *start,
		     const struct ctf_field *field)
{
	static const char *const scopes[SCOPE_COUNT] = {
		[SCOPE_PACKET_HEADER] = "trace.packet.header",
		[SCOPE_PACKET_CONTEXT] = "stream.packet.context",
		[SCOPE_EVENT_HEADER] = "stream.event.header",
		[SCOPE_COMMON_CONTEXT] = "stream.event.context",
		[SCOPE_SPECIFIC_CONTEXT] = "event.context",
		[SCOPE_PAYLOAD] = "event.fields",
	};

	if (field == start || !field->parent) {
		buffer_puts(out, field == start ? field->name : scopes[field->scope]);
		return;
	}
	put_path(out, start, field->parent);
	if (field->name)
		buffer_printf(out, ".%s", field->name);
}

/* Returns the field that a relative path would name first, or NULL if there is no such path. */
static const struct ctf_field *relative_start(const struct ctf_field *user)
{
	const struct ctf_field *start = user->selector;

	while (start->parent && !encloses(start->parent, user))
		start = start->parent;
	if (!start->parent)
		return NULL;
	/* A reader looks for the name from the inside out, so a nearer field would hide it. */
	for (const struct ctf_field *outer = user->parent; outer != start->parent;
	     outer = outer->parent)
		if (has_child_named(outer, start->name))
			return NULL;
	return start;
}

bool ctf_path_is_one_name(const struct ctf_field *user)
{
	return relative_start(user) == user->selector;
}

void ctf_path_put(struct buffer *out, const struct ctf_field *user)
{
	put_path(out, relative_start(user), user->selector);
}
