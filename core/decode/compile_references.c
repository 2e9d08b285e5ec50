/*
 * Finds the field that a length or a selector refers to, by following the path of the reference
 * through the nodes that have been expanded so far.
 */
#include "core/decode/compiler.h"

struct search {
	struct compiler *compiler;
	const struct node *referrer; /* the field that needs the value */
	const struct reference *reference;
	const struct node *first_target;
	const char *failure;
};

static bool encloses(const struct node *node, const struct node *inner)
{
	while (inner && inner != node)
		inner = inner->parent;
	return inner;
}

static struct node *child_named(const struct node *node, const char *name)
{
	/* The search goes backwards, because a length usually stands just before its sequence. */
	for (size_t i = node->child_count; i--;)
		if (!g_strcmp0(member_declared_name(node->children[i].member), name))
			return &node->children[i];
	for (size_t i = node->child_count; i--;)
		if (!g_strcmp0(node_name(&node->children[i]), name))
			return &node->children[i];
	return NULL;
}

static const struct resolved_reference *fail_search(struct search *search, const char *why)
{
	if (!search->failure)
		search->failure = why;
	return NULL;
}

/* Returns why a field of class `target` cannot serve the referrer, or NULL if it can. */
static const char *check_target_class(const struct field_class *referrer,
				      const struct field_class *target)
{
	bool is_integer = target->kind == FIELD_INTEGER && !target->is_bit_map;

	if (target->bits > 64)
		return "is wider than 64 bits";
	if (referrer->is_mask)
		return NULL;
	if (referrer->kind == FIELD_OPTIONAL && !referrer->choices)
		return target->kind == FIELD_BOOLEAN ? NULL
						     : "is not a boolean, and no ranges are given";
	if (referrer->kind == FIELD_VARIANT && !referrer->choices)
		return is_integer && target->labels ? NULL : "is not an enumeration";
	if (referrer->choices)
		return is_integer ? NULL : "is not an integer";
	return is_integer && !target->is_signed ? NULL : "is not an unsigned integer";
}

static const struct resolved_reference *accept_target(struct search *search, struct node *target)
{
	const char *failure = check_target_class(search->referrer->class, target->class);

	if (encloses(target, search->referrer))
		return fail_search(search, "does not come before the field that needs it");
	if (failure)
		return fail_search(search, failure);
	if (!search->first_target)
		search->first_target = target;
	if (search->first_target->is_signed != target->is_signed)
		return fail_search(search, "is signed in one option and unsigned in another");
	target->is_referenced = true;
	return arena_copy(&search->compiler->schema->arena,
			  &(struct resolved_reference){.node = target},
			  sizeof(struct resolved_reference));
}

static const struct resolved_reference *descend(struct search *search, struct node *node,
						size_t depth);

static const struct resolved_reference *descend_variant(struct search *search, struct node *node,
							size_t depth)
{
	const struct reference *reference = search->reference;
	struct arena *arena = &search->compiler->schema->arena;
	struct node *named = NULL;
	bool found = false;

	if (reference->names_options && depth < reference->path_length)
		named = child_named(node, reference->path[depth]);
	if (encloses(node, search->referrer)) {
		struct node *current = &node->children[node->child_count - 1];

		return descend(search, current, depth + (named == current));
	}

	struct resolved_reference *branches = arena_new(arena, struct resolved_reference, 1);

	branches->node = node;
	branches->by_option =
		arena_new(arena, const struct resolved_reference *, node->child_count);
	for (size_t i = 0; i < node->child_count; i++) {
		if (!named || named == &node->children[i])
			branches->by_option[i] =
				descend(search, &node->children[i], depth + !!named);
		found |= branches->by_option[i] != NULL;
	}
	/*
	 * The branches take memory for each use of the class, which its footprint does not include.
	 */
	search->compiler->schema->footprint += node->child_count * 2 * sizeof(*branches);
	if (search->compiler->schema->footprint > search->compiler->schema->footprint_limit)
		return fail_search(search,
				   "leads through more options than the limit on memory allows");
	return found ? branches : NULL;
}

static const struct resolved_reference *descend(struct search *search, struct node *node,
						size_t depth)
{
	enum field_kind kind = node->class->kind;

	if (node == search->referrer)
		return fail_search(search, "does not come before the field that needs it");
	if (kind == FIELD_VARIANT || kind == FIELD_OPTIONAL)
		return descend_variant(search, node, depth);
	if (kind == FIELD_ARRAY && encloses(node, search->referrer))
		return descend(search, node->children, depth);
	if (depth == search->reference->path_length)
		return accept_target(search, node);
	if (kind == FIELD_ARRAY)
		return fail_search(search, "lies in an array that has ended");
	if (kind != FIELD_STRUCT && kind != FIELD_UNION)
		return NULL;

	struct node *child = child_named(node, search->reference->path[depth]);

	return child ? descend(search, child, depth + 1) : NULL;
}

static struct node *enclosing_structure(const struct node *node)
{
	struct node *outer = node->parent;

	while (outer && outer->class->kind != FIELD_STRUCT && outer->class->kind != FIELD_UNION)
		outer = outer->parent;
	return outer;
}

static const struct resolved_reference *find_anchored(struct search *search)
{
	for (struct node *at = enclosing_structure(search->referrer); at;
	     at = enclosing_structure(at))
		for (size_t i = at->child_count; i--;)
			if (at->children[i].member->serial == search->reference->anchor)
				return descend(search, &at->children[i], 1);
	return NULL;
}

static void describe_failure(const struct search *search, const char **message, const char *why)
{
	const struct reference *reference = search->reference;
	enum field_kind kind = search->referrer->class->kind;
	g_auto(scoped_buffer) text = {0};

	buffer_printf(&text, "%sthe %s of ", reference->place ? reference->place : "",
		      kind == FIELD_VARIANT || kind == FIELD_OPTIONAL ? "selector" : "length");
	node_path(search->referrer, &text);
	for (size_t i = 0; i < reference->path_length; i++)
		buffer_printf(&text, "%s%s", i ? "." : ", `", reference->path[i]);
	buffer_printf(&text, "%s, %s", reference->path_length ? "`" : "", why);
	*message = arena_strdup(&search->compiler->schema->arena, buffer_string(&text));
	search->compiler->program->error_line = reference->line;
}

/* Early tracers refer to a field of an earlier scope without naming the scope. */
static const struct resolved_reference *find_in_earlier_scope(struct search *search)
{
	struct program *program = search->compiler->program;
	const struct resolved_reference *source = NULL;

	for (size_t scope = search->referrer->scope; scope-- && !source && !search->failure;)
		if (program->roots[scope])
			source = descend(search, program->roots[scope], 0);
	if (source)
		describe_failure(search, &program->spec_violation,
				 "lies in another scope, which the path must name");
	return source;
}

static const struct resolved_reference *find_relative(struct search *search)
{
	const struct reference *reference = search->reference;
	struct node *at = enclosing_structure(search->referrer);
	const struct resolved_reference *source = reference->anchor ? find_anchored(search) : NULL;

	for (size_t up = 0; at && up < reference->levels_up; up++)
		at = enclosing_structure(at);
	if (!reference->searches_outward)
		return at ? descend(search, at, 0) : fail_search(search, "leads out of its scope");
	for (; at && !source && !search->failure; at = enclosing_structure(at))
		if (child_named(at, reference->path[0]) != search->referrer)
			source = descend(search, at, 0);
	return source ? source : find_in_earlier_scope(search);
}

static const char *without_underscore(const char *name)
{
	return name + (*name == '_');
}

/*
 * A label selects the option of the same name. Tracers differ on whether the label or the option
 * has a leading underscore.
 */
static const struct range_map *choices_by_label(struct arena *arena,
						const struct field_class *variant,
						const struct labels *labels)
{
	g_autoptr(GHashTable) options = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(struct range));

	for (size_t i = 0; i < variant->member_count; i++)
		g_hash_table_insert(options, (char *)variant->members[i].name,
				    GSIZE_TO_POINTER(i + 1));
	for (size_t i = 0; i < variant->member_count; i++)
		g_hash_table_insert(options, (char *)member_declared_name(&variant->members[i]),
				    GSIZE_TO_POINTER(i + 1));
	for (size_t i = 0; i < labels->map.count; i++) {
		struct range range = labels->map.ranges[i];
		const char *label = labels->names[range.index];
		void *option = g_hash_table_lookup(options, label);

		if (!option)
			option = g_hash_table_lookup(options, without_underscore(label));
		range.index = GPOINTER_TO_UINT(option) - 1;
		if (option)
			g_array_append_val(ranges, range);
	}

	struct range_map map = range_map_new(arena, ranges);

	return arena_copy(arena, &map, sizeof(map));
}

static const char *set_choices(struct search *search, struct node *node)
{
	static const struct range truth[] = {{1, UINT64_MAX, 0}};
	static const struct range_map if_true = {truth, 1, true};
	const struct field_class *class = node->class;
	struct schema *schema = search->compiler->schema;

	if (!search->first_target)
		return "leads to no field";
	if (class->choices) {
		node->choices = class->choices;
		for (size_t i = 0; i < class->choices->count; i++)
			if (class->choices->ranges[i].low < 0 && !search->first_target->is_signed)
				return "is unsigned, but a range is negative";
	} else if (class->kind == FIELD_OPTIONAL) {
		node->choices = &if_true;
	} else if (class->kind == FIELD_VARIANT) {
		node->choices = choices_by_label(&schema->arena, class,
						 search->first_target->class->labels);
		schema->footprint += node->choices->count * sizeof(struct range);
		if (schema->footprint > schema->footprint_limit)
			return "has more ranges than the limit on memory allows";
		if (!node->choices->count)
			return "has no label that names an option";
	}
	return NULL;
}

bool compile_reference(struct compiler *compiler, struct node *node)
{
	const struct reference *reference = node->class->reference;
	struct search search = {.compiler = compiler, .referrer = node, .reference = reference};

	if (reference->origin == SCOPE_RELATIVE)
		node->source = find_relative(&search);
	else if (reference->origin <= node->scope && compiler->program->roots[reference->origin])
		node->source = descend(&search, compiler->program->roots[reference->origin], 0);
	if (!node->source)
		fail_search(&search, "names no field that comes before it");
	if (!search.failure)
		search.failure = set_choices(&search, node);
	if (search.failure)
		describe_failure(&search, &compiler->program->error, search.failure);
	return !search.failure;
}
