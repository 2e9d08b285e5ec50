#include "core/schema/field_class.h"

#include <math.h>

#define FOOTPRINT_PER_FIELD 256
#define FOOTPRINT_PER_CHOICE sizeof(struct range)
/* Sums of sizes and alignments that are below these limits cannot overflow. */
#define LIMIT_ALIGNMENT (UINT64_C(1) << 32)
#define LIMIT_SCALAR_BITS (LIMIT_EVENT_BYTES * 4)

struct field_class *field_class_new(struct arena *arena, enum field_kind kind)
{
	struct field_class *class = arena_new(arena, struct field_class, 1);

	class->kind = kind;
	class->alignment = kind == FIELD_STRING || kind == FIELD_TEXT || kind == FIELD_BLOB ? 8 : 1;
	class->base = 10;
	class->unit_bytes = 1;
	return class;
}

struct field_class *field_class_copy(struct arena *arena, const struct field_class *class)
{
	return arena_copy(arena, class, sizeof(*class));
}

void field_class_set_members(struct arena *arena, struct field_class *class, const GArray *members)
{
	class->members = arena_copy(arena, members->data, members->len * sizeof(struct member));
	class->member_count = members->len;
}

struct member *field_class_unshare_members(struct arena *arena, struct field_class *class)
{
	struct member *members =
		arena_copy(arena, class->members, class->member_count * sizeof(*members));

	class->members = members;
	return members;
}

void field_class_set_only_member(struct arena *arena, struct field_class *class,
				 const struct field_class *member)
{
	class->members =
		arena_copy(arena, &(struct member){.class = member}, sizeof(struct member));
	class->member_count = 1;
}

bool field_class_set_ieee_format(struct field_class *class)
{
	if (class->bits == 16)
		class->exponent_bits = 5;
	else if (class->bits == 32)
		class->exponent_bits = 8;
	else if (class->bits == 64 || (class->bits >= 128 && class->bits % 32 == 0))
		class->exponent_bits = (uint32_t)lround(4 * log2((double)class->bits)) - 13;
	else
		return false;
	return true;
}

static void add_part(struct field_class *class, const struct field_class *part)
{
	if (class->is_mask || (class->kind != FIELD_VARIANT && class->kind != FIELD_OPTIONAL))
		class->alignment = MAX(class->alignment, MAX(part->alignment, part->unit_bits));
	if (!class->clock_name)
		class->clock_name = part->clock_name;
	class->depth = MAX(class->depth, part->depth + 1);
	class->referenced_scopes |= part->referenced_scopes;
	class->roles_within |= part->roles_within;
	class->footprint = saturating_add(class->footprint, part->footprint);
}

bool field_class_seal(struct field_class *class, GError **error)
{
	class->depth = 0;
	class->roles_within = class->roles;
	class->footprint = FOOTPRINT_PER_FIELD;
	class->referenced_scopes = 0;
	if (class->reference && !class->reference->anchor)
		class->referenced_scopes = BIT(class->reference->origin);
	if (class->length_prefix)
		add_part(class, class->length_prefix);
	if (class->element)
		add_part(class, class->element);
	for (size_t i = 0; i < class->member_count; i++) {
		const struct member *member = &class->members[i];

		add_part(class, member->class);
		class->footprint +=
			FOOTPRINT_PER_CHOICE + (member->name ? strlen(member->name) : 0);
	}
	if (class->depth > LIMIT_TYPE_DEPTH)
		return error_invalid(error, "types are nested deeper than the limit of %d",
				     LIMIT_TYPE_DEPTH);
	if (class->footprint > LIMIT_FOOTPRINT)
		return error_invalid(
			error, "with its aliases written out, the type passes the limit of %zu MiB",
			LIMIT_FOOTPRINT / MIB);
	if (class->alignment > LIMIT_ALIGNMENT)
		return error_invalid(error,
				     "an alignment of %" PRIu64 " bits passes the limit of 2^32",
				     class->alignment);
	if (class->bits > LIMIT_SCALAR_BITS)
		return error_invalid(error,
				     "a size of %" PRIu64
				     " bits passes the limit of %zu MiB for an event",
				     class->bits, LIMIT_EVENT_BYTES / MIB);
	return true;
}

bool field_class_is_bytes(const struct field_class *class)
{
	if (class->reference || class->length_prefix)
		return false;
	if (class->kind == FIELD_ARRAY)
		return class->element->kind == FIELD_INTEGER && class->element->bits == 8 &&
		       class->element->alignment <= 8;
	return class->kind == FIELD_BLOB || class->kind == FIELD_TEXT;
}

const char *field_kind_name(enum field_kind kind)
{
	static const char *const names[] = {
		[FIELD_INTEGER] = "an integer", [FIELD_BOOLEAN] = "a boolean",
		[FIELD_FLOAT] = "a float",	[FIELD_NULL] = "a null",
		[FIELD_STRING] = "a string",	[FIELD_TEXT] = "a string",
		[FIELD_BLOB] = "a BLOB",	[FIELD_STRUCT] = "a structure",
		[FIELD_UNION] = "a union",	[FIELD_ARRAY] = "an array",
		[FIELD_VARIANT] = "a variant",	[FIELD_OPTIONAL] = "an optional",
	};

	return names[kind];
}

const char *scope_name(enum scope scope)
{
	static const char *const names[] = {
		[SCOPE_PACKET_HEADER] = "packet_header",
		[SCOPE_PACKET_CONTEXT] = "packet_context",
		[SCOPE_EVENT_HEADER] = "header",
		[SCOPE_HEADER_TAIL] = "header",
		[SCOPE_COMMON_CONTEXT] = "context",
		[SCOPE_SPECIFIC_CONTEXT] = "context",
		[SCOPE_PAYLOAD] = "payload",
	};

	return names[scope];
}
