#include "render/ctf/ctf_translate.h"

#include "render/ctf/ctf_labels.h"
#include "render/ctf/ctf_name.h"
#include "render/ctf/ctf_path.h"

#define SCHEME_ROLES \
	(BIT(ROLE_COMPRESSION) | BIT(ROLE_ENCRYPTION) | BIT(ROLE_CHECKSUM_SCHEME) | \
	 BIT(ROLE_CHECKSUM))
#define DOUBLE_EXPONENT_BITS 11
#define DOUBLE_MANTISSA_BITS 53

/*
 * A field translates into one field, or into two if its length or tag has no counterpart in the
 * export. The added selector must then come just before it.
 */
struct translated {
	struct ctf_field *field, *added_selector;
};

static struct translated translate(const struct ctf_translation *translation,
				   const struct node *node);

static struct ctf_field *field_new(const struct ctf_translation *translation,
				   enum ctf_field_kind kind, const struct node *node,
				   size_t max_children)
{
	struct ctf_field *field = arena_new(translation->arena, struct ctf_field, 1);

	field->kind = kind;
	field->node = node;
	field->children = arena_new(translation->arena, struct ctf_field *, max_children);
	return field;
}

static struct ctf_field *number_new(const struct ctf_translation *translation,
				    enum ctf_field_kind kind, const struct node *node,
				    unsigned bits, unsigned base)
{
	struct ctf_field *field = field_new(translation, kind, node, 0);

	field->bits = bits;
	field->base = base;
	return field;
}

static void add_child(struct ctf_field *parent, struct ctf_field *child, const char *name)
{
	parent->children[parent->child_count++] = child;
	child->parent = parent;
	child->name = name;
}

static const char *selector_word(const struct ctf_field *selector)
{
	return selector->kind == CTF_TAG ? "tag" : "length";
}

/* An element or an option must be one field, so a structure joins it to its added selector. */
static struct ctf_field *as_one_field(const struct ctf_translation *translation,
				      struct translated translated)
{
	if (!translated.added_selector)
		return translated.field;

	struct ctf_field *pair = field_new(translation, CTF_STRUCT, translated.field->node, 2);

	add_child(pair, translated.added_selector, selector_word(translated.added_selector));
	add_child(pair, translated.field, "value");
	return pair;
}

static bool is_scheme(const struct node *node)
{
	return (node->roles | (node->member ? 0 : node->parent->roles)) & SCHEME_ROLES;
}

static struct ctf_field *translate_integer(const struct ctf_translation *translation,
					   const struct node *node)
{
	const struct field_class *class = node->class;
	/* babeltrace2 prints 0x0 for any hexadecimal integer of 61 to 63 bits. */
	bool is_widened = !class->bits || (class->base == 16 && class->bits > 60);
	struct ctf_field *field = number_new(translation, CTF_INTEGER, node,
					     is_widened ? 64 : class->bits, class->base);

	field->is_signed = class->is_signed;
	field->is_clock = node->is_hidden && node->scope >= SCOPE_COMMON_CONTEXT;
	field->is_scheme = is_scheme(node);
	ctf_labels_translate(translation, field);
	return field;
}

static const struct ctf_field *copy_into_header(const struct ctf_translation *translation,
						struct ctf_header *header, const struct node *node)
{
	struct ctf_field *root = &header->root;

	for (size_t i = 0; i < root->child_count; i++)
		if (root->children[i]->node == node)
			return root->children[i];
	if (header->is_complete || root->child_count == CTF_MAX_HEADER_COPIES)
		return NULL;
	add_child(root, translate_integer(translation, node),
		  arena_printf(translation->arena, "selector%zu", root->child_count));
	return root->children[root->child_count - 1];
}

/* Returns the exported integer that holds the length of an array, or NULL. */
static const struct ctf_field *find_length(const struct ctf_translation *translation,
					   const struct node *node)
{
	const struct node *source = node->source->node;

	if (node->source->by_option)
		return NULL;
	if (source->scope == SCOPE_PACKET_HEADER)
		return copy_into_header(translation, translation->packet_header, source);
	if (source->scope == SCOPE_EVENT_HEADER)
		return copy_into_header(translation, translation->event_header, source);
	return g_hash_table_lookup(translation->integers, source);
}

static struct translated translate_words(const struct ctf_translation *translation,
					 const struct node *node)
{
	struct translated words = {field_new(translation, CTF_WORDS, node, 1), NULL};

	add_child(words.field, number_new(translation, CTF_INTEGER, NULL, 64, 16), NULL);
	words.field->length = (node->class->bits + 63) / 64;
	if (!node->class->bits)
		words.field->selector = words.added_selector =
			number_new(translation, CTF_WORD_COUNT, node, 32, 10);
	return words;
}

static struct ctf_field *translate_float(const struct ctf_translation *translation,
					 const struct node *node)
{
	const struct field_class *class = node->class;

	if (field_class_is_single(class) ||
	    (class->bits == 64 && class->exponent_bits == DOUBLE_EXPONENT_BITS))
		return number_new(translation, CTF_FLOAT, node, class->bits, 10);

	struct ctf_field *nearest = number_new(translation, CTF_DOUBLE, node, 64, 10);

	if (class->exponent_bits <= DOUBLE_EXPONENT_BITS &&
	    class->bits - class->exponent_bits <= DOUBLE_MANTISSA_BITS)
		return nearest;

	struct ctf_field *both = field_new(translation, CTF_STRUCT, node, 2);

	add_child(both, nearest, "value");
	add_child(both, translate_words(translation, node).field, "bits");
	return both;
}

static struct translated translate_array(const struct ctf_translation *translation,
					 const struct node *node)
{
	bool is_blob = node->class->kind == FIELD_BLOB;
	struct translated array = {field_new(translation, is_blob ? CTF_BYTES : CTF_ARRAY, node, 1),
				   NULL};

	array.field->length = node->class->length;
	array.field->selector = node->source ? find_length(translation, node) : NULL;
	if (node->source && !array.field->selector)
		array.field->selector = array.added_selector =
			number_new(translation, CTF_LENGTH, node, 32, 10);
	add_child(array.field,
		  is_blob ? number_new(translation, CTF_INTEGER, NULL, 8, 16)
			  : as_one_field(translation, translate(translation, node->children)),
		  NULL);
	return array;
}

/* Makes the options of a variant that gets a tag of its own. An optional's last one is empty. */
static void add_named_options(const struct ctf_translation *translation, struct ctf_field *variant)
{
	g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
	const struct node *node = variant->node;
	bool is_optional = node->class->kind == FIELD_OPTIONAL;

	for (size_t i = 0; i < node->child_count; i++) {
		const struct node *option = &node->children[i];
		const char *name = is_optional ? "present" : node_name(option);

		if (!name)
			name = arena_printf(translation->arena, "%zu", i);
		add_child(variant, as_one_field(translation, translate(translation, option)),
			  ctf_name_declare(translation->arena, taken, name, false));
	}
	if (is_optional)
		add_child(variant, field_new(translation, CTF_STRUCT, node, 0), "absent");
}

/* Returns the exported integer that selects the option of a variant, or NULL. */
static const struct ctf_field *find_tag(const struct ctf_translation *translation,
					const struct node *node)
{
	if (node->class->kind != FIELD_VARIANT || node->source->by_option ||
	    g_hash_table_contains(translation->retagged, node))
		return NULL;
	return g_hash_table_lookup(translation->integers, node->source->node);
}

static struct translated translate_variant(const struct ctf_translation *translation,
					   const struct node *node)
{
	struct ctf_field *variant =
		field_new(translation, CTF_VARIANT, node, node->child_count + 1);
	const struct ctf_field *tag = find_tag(translation, node);
	const char **labels = tag ? ctf_labels_match_options(translation->arena, tag, node) : NULL;

	if (!labels) {
		struct ctf_field *added = number_new(translation, CTF_TAG, node,
						     node->child_count <= UINT8_MAX ? 8 : 32, 10);

		add_named_options(translation, variant);
		added->labels = ctf_labels_of_options(translation->arena, variant);
		variant->selector = added;
		return (struct translated){variant, added};
	}
	variant->selector = tag;
	for (size_t i = 0; i < node->child_count; i++) {
		if (labels[i])
			add_child(variant,
				  as_one_field(translation,
					       translate(translation, &node->children[i])),
				  labels[i]);
		else
			variant->child_count++;
	}
	return (struct translated){variant, NULL};
}

/* Returns whether a reader would give a member of the packet context a meaning that it lacks. */
static bool has_reserved_name(const struct node *member)
{
	static const char *const replaced[] = {"timestamp_begin",
					       "timestamp_end",
					       "content_size",
					       "packet_size",
					       "events_discarded",
					       "packet_seq_num",
					       NULL};
	static const char *const kept[] = {"compression_scheme",
					   "encryption_scheme",
					   "checksum_scheme",
					   "checksum",
					   "stream_packet_count",
					   "stream_packet_count_bits",
					   "section_packet_count",
					   "section_packet_count_bits",
					   NULL};

	return member->scope == SCOPE_PACKET_CONTEXT &&
	       (g_strv_contains(replaced, node_name(member)) ||
		(g_strv_contains(kept, node_name(member)) &&
		 (!member->roles || member->class->kind == FIELD_TEXT)));
}

/* Trace Compass looks for LTTng's fields by their spelling, such as `_vtid` and `cpu_id`. */
static const char *declare_member(struct arena *arena, GHashTable *taken, const struct node *member)
{
	const char *name = node_name(member), *declared = member->member->declared_name;

	if (has_reserved_name(member))
		name = arena_printf(arena, "source_%s", name);
	return ctf_name_declare(arena, taken, name,
				declared ? *declared == '_' : member->scope > SCOPE_PACKET_CONTEXT);
}

static struct ctf_field *translate_struct(const struct ctf_translation *translation,
					  const struct node *node)
{
	struct arena *arena = translation->arena;
	struct ctf_field *field =
		field_new(translation, CTF_STRUCT, node, 2 * (size_t)node->child_count);
	g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);

	for (size_t i = 0; i < node->child_count; i++) {
		const struct node *member = &node->children[i];

		/* The export has its own fields for a packet's sizes, times and counters. */
		if (node_is_padding(member) ||
		    (member->is_hidden && member->scope == SCOPE_PACKET_CONTEXT))
			continue;

		struct translated translated = translate(translation, member);

		if (translated.added_selector)
			add_child(field, translated.added_selector, NULL);
		add_child(field, translated.field, declare_member(arena, taken, member));
	}
	/* Added selectors are named last, so that they never take the name of a real member. */
	for (size_t i = 0; i < field->child_count; i++) {
		struct ctf_field *child = field->children[i];

		if (!child->name)
			child->name = ctf_name_declare(arena, taken,
						       arena_printf(arena, "_%s_%s",
								    node_name(child->node),
								    selector_word(child)),
						       false);
	}
	return field;
}

static struct translated translate(const struct ctf_translation *translation,
				   const struct node *node)
{
	const struct field_class *class = node->class;
	struct ctf_field *field = NULL;

	switch (class->kind) {
	case FIELD_INTEGER:
		if (class->bits > 64 || g_hash_table_contains(translation->wide_classes, class))
			return translate_words(translation, node);
		field = translate_integer(translation, node);
		g_hash_table_insert(translation->integers, (void *)node, field);
		break;
	case FIELD_BOOLEAN:
		field = number_new(translation, CTF_BOOLEAN, node, 8, 10);
		field->labels = &ctf_labels_of_boolean;
		break;
	case FIELD_FLOAT:
		field = translate_float(translation, node);
		break;
	case FIELD_STRING:
	case FIELD_TEXT:
		field = field_new(translation, CTF_STRING, node, 0);
		break;
	case FIELD_NULL:
	case FIELD_STRUCT:
	case FIELD_UNION:
		field = translate_struct(translation, node);
		break;
	case FIELD_BLOB:
	case FIELD_ARRAY:
		return translate_array(translation, node);
	case FIELD_VARIANT:
	case FIELD_OPTIONAL:
		return translate_variant(translation, node);
	}
	return (struct translated){field, NULL};
}

/* babeltrace2 accepts only a bare name as a tag. Returns whether a variant needs more than that. */
static bool find_distant_tags(const struct ctf_field *field, GHashTable *retagged)
{
	bool is_found = field->kind == CTF_VARIANT && !ctf_path_is_one_name(field) &&
			g_hash_table_add(retagged, (void *)field->node);

	for (size_t i = 0; i < field->child_count; i++)
		if (field->children[i] && find_distant_tags(field->children[i], retagged))
			is_found = true;
	return is_found;
}

/* Whether a name leads to a tag is known only once all fields have their names. */
struct ctf_field *ctf_field_translate(struct ctf_translation translation, const struct node *root)
{
	g_autoptr(GHashTable) retagged = g_hash_table_new(NULL, NULL);
	struct ctf_field *field = NULL;

	translation.retagged = retagged;
	while (root && (!field || find_distant_tags(field, retagged))) {
		field = translate_struct(&translation, root);
		field->scope = root->scope;
	}
	return field;
}
