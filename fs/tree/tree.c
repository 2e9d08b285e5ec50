#include "fs/tree/tree.h"

#include <errno.h>

#include "fs/tree/node_types.h"

/* A position in a listing is the number of a row, and below it the position within that row. */
#define ROW_SHIFT 40

struct tree {
	struct tree_node root;
	struct node_table table;
	GPtrArray *shared_types;
};

static const struct node_type root_type = {.holds = IN_ROOT};

struct tree *tree_new(struct session *session)
{
	struct tree *tree = g_new(struct tree, 1);

	tree->root = (struct tree_node){.type = &root_type,
					.session = session,
					.name = "",
					.stem = "",
					.place = IN_ROOT,
					.selection = session->all_events,
					.class_name = NO_INDEX,
					.table = &tree->table,
					.references = 1};
	node_table_init(&tree->table);
	tree->shared_types = node_types_shared();
	session->tree = tree;
	return tree;
}

void tree_free(struct tree *tree)
{
	tree->root.session->tree = NULL;
	g_ptr_array_unref(tree->shared_types);
	node_table_clear(&tree->table);
	g_free(tree);
}

struct tree_node *tree_root(struct tree *tree)
{
	return tree_node_ref(&tree->root);
}

/* Returns a row of the directory, or NULL just past the last. */
static const struct node_type *row_at(const struct tree_node *directory, size_t number)
{
	const struct node_type *entries = directory->type->entries;
	const GPtrArray *shared = directory->session->tree->shared_types;

	for (; entries && !node_type_is_end(entries); entries++)
		if (!number--)
			return entries;
	return directory->type->holds && number < shared->len ? shared->pdata[number] : NULL;
}

static bool row_applies(const struct node_type *type, const struct tree_node *directory)
{
	return !type->in || type->in & directory->place;
}

static bool find_suffix(const struct node_type *type, const char *name, unsigned *format)
{
	for (*format = 0; type->suffix(*format); ++*format)
		if (g_str_has_suffix(name, type->suffix(*format)))
			return true;
	return false;
}

/* Returns a node that is not in the table yet, or NULL if the row has no entry of this name. */
static struct tree_node *match_stem(struct tree_node *directory, const struct node_type *type,
				    const char *name, size_t stem_length, unsigned format)
{
	if (!row_applies(type, directory) ||
	    (type->name &&
	     (strlen(type->name) != stem_length || memcmp(name, type->name, stem_length) != 0)))
		return NULL;

	struct tree_node *node = node_table_new_node(directory, type, name, stem_length);

	node->format = format;
	if (!type->match || type->match(node))
		return node;
	node_table_discard(node);
	return NULL;
}

static struct tree_node *match_row(struct tree_node *directory, const struct node_type *type,
				   const char *name)
{
	unsigned format = 0;

	if (type->suffix && !find_suffix(type, name, &format))
		return NULL;
	return match_stem(directory, type, name,
			  strlen(name) - (type->suffix ? strlen(type->suffix(format)) : 0), format);
}

static bool fill_reason(const struct tree_node *node, struct buffer *out,
			G_GNUC_UNUSED GError **error)
{
	g_autoptr(GError) reason = NULL;

	if (!tree_node_check(node->parent, &reason))
		buffer_printf(out, "%s\n", reason->message);
	return true;
}

static const struct node_type reason_type = {"error.txt", .fill = fill_reason};

/*
 * The name of a file that is wrong or has a hint, less its suffix, is a directory. Its data is that
 * file's node.
 */
static bool check_file(const struct tree_node *node, GError **error)
{
	return tree_node_check(node->data, error);
}

static void discard_file(void *file)
{
	node_table_discard(file);
}

static bool fill_hint(const struct tree_node *node, struct buffer *out, GError **error)
{
	const struct tree_node *file = node->data;

	if (file->type->hint && !node->session->is_live)
		file->type->hint(file, out);
	return !operation_is_cancelled() || error_cancelled(error);
}

static const struct node_type hint_entries[] = {
	{HINT_NAME, .fill = fill_hint},
	{0},
};

static const struct node_type stem_directory_type = {
	.entries = hint_entries, .check = check_file, .free_data = discard_file};

static struct tree_node *match_stem_directory(struct tree_node *directory,
					      const struct node_type *type, const char *name)
{
	if (!type->suffix || (!type->hint && (!type->check || type->name)))
		return NULL;

	struct tree_node *file = match_stem(directory, type, name, strlen(name), 0);

	if (!file)
		return NULL;

	struct tree_node *node =
		node_table_new_node(directory, &stem_directory_type, name, strlen(name));
	g_auto(scoped_buffer) hint = {0};

	node->data = file;
	if (!tree_node_check(node, NULL) ||
	    (tree_node_check(directory, NULL) && fill_hint(node, &hint, NULL) && hint.length))
		return node;
	node_table_discard(node);
	return NULL;
}

static struct tree_node *match_any_row(struct tree_node *directory, const char *name)
{
	const struct node_type *type;
	struct tree_node *node = NULL;

	for (size_t i = 0; !node && (type = row_at(directory, i)); i++)
		node = match_row(directory, type, name);
	for (size_t i = 0; !node && (type = row_at(directory, i)); i++)
		node = match_stem_directory(directory, type, name);
	return node;
}

/* Shell prompts and editors look for names such as .git. A window such as ..+1s is not hidden. */
static bool is_hidden(const char *name)
{
	return name[0] == '.' && name[1] != '.';
}

static struct tree_node *find_entry(struct tree_node *directory, const char *name)
{
	if (!strcmp(name, reason_type.name) && !tree_node_check(directory, NULL))
		return match_row(directory, &reason_type, name);

	struct tree_node *node = match_any_row(directory, name);

	if (node && is_hidden(name) && !tree_node_check(node, NULL))
		g_clear_pointer(&node, node_table_discard);
	return node;
}

struct tree_node *tree_lookup(struct tree_node *directory, const char *name, GError **error)
{
	if (!tree_node_is_directory(directory)) {
		error_set(error, ERROR_NOT_DIRECTORY, "%s", g_strerror(ENOTDIR));
		return NULL;
	}

	struct tree_node *node = find_entry(directory, name);
	const char *advice = directory->type->not_found_advice;

	if (!node) {
		error_set(error, ERROR_NOT_FOUND, "%s%s%s", g_strerror(ENOENT), advice ? "; " : "",
			  advice ? advice : "");
		return NULL;
	}
	if (node->type == &reason_type ||
	    (tree_node_check(directory, error) &&
	     (tree_node_is_directory(node) || tree_node_check(node, error))))
		return node_table_add(node);
	node_table_discard(node);
	return NULL;
}

/* Appends the name at a position within one row, or returns false past the row's last name. */
static bool put_listed_name(const struct tree_node *directory, const struct node_type *type,
			    uint64_t position, struct buffer *name)
{
	if (!row_applies(type, directory) || type->is_unlisted ||
	    (type->in && directory->type->entries))
		return false;
	if (!type->name)
		return type->list && type->list(directory, position, name);
	buffer_printf(name, "%s%s", type->name, type->suffix ? type->suffix(0) : "");
	return position == 0;
}

/* The names that the directory's `fill` has made come after its rows. */
static struct tree_node *next_filled_entry(struct tree_node *directory, GBytes *listing,
					   uint64_t *position)
{
	size_t size = 0;
	const char *names = listing ? g_bytes_get_data(listing, &size) : NULL;
	struct tree_node *node = NULL;

	while (!node && (*position & low_bits(ROW_SHIFT)) < size) {
		const char *name = names + (*position & low_bits(ROW_SHIFT));

		*position += strnlen(name, names + size - name) + 1;
		node = tree_lookup(directory, name, NULL);
	}
	return node;
}

struct tree_node *tree_next_entry(struct tree_node *directory, GBytes *listing, uint64_t *position)
{
	g_auto(scoped_buffer) name = {0};
	const struct node_type *type;

	if (!tree_node_check(directory, NULL))
		return (*position)++ ? NULL : tree_lookup(directory, reason_type.name, NULL);
	while ((type = row_at(directory, *position >> ROW_SHIFT))) {
		name.length = 0;
		if (!put_listed_name(directory, type, *position & low_bits(ROW_SHIFT), &name)) {
			*position = (*position | low_bits(ROW_SHIFT)) + 1;
			continue;
		}
		++*position;

		struct tree_node *node = tree_lookup(directory, buffer_string(&name), NULL);

		/* A row may list the names of other rows, but a fixed name must be its own. */
		if (node && (!type->name || node->type == type))
			return node;
		g_clear_pointer(&node, tree_node_unref);
	}
	return next_filled_entry(directory, listing, position);
}

static struct tree_node *resolve_from(struct tree_node *start, const char *path, GError **error);

static struct tree_node *resolve_name(struct tree_node *directory, const char *name, GError **error)
{
	g_auto(scoped_buffer) target = {0};

	if (tree_node_is_directory(directory) && !strcmp(name, "..") && directory->parent)
		return tree_node_ref(directory->parent);
	if (tree_node_is_directory(directory) &&
	    (!*name || !strcmp(name, ".") || !strcmp(name, "..")))
		return tree_node_ref(directory);

	if (directory->type->lookup_needs_listing) {
		g_autoptr(GBytes) listing = tree_node_fill(directory, error);

		if (!listing)
			return NULL;
	}

	g_autoptr(scoped_tree_node) node = tree_lookup(directory, name, error);

	if (!node || !node->type->link)
		return g_steal_pointer(&node);
	node->type->link(node, &target);
	return resolve_from(directory, buffer_string(&target), error);
}

static struct tree_node *resolve_from(struct tree_node *start, const char *path, GError **error)
{
	g_auto(GStrv) names = g_strsplit(path, "/", -1);
	struct tree_node *node = tree_node_ref(start);

	for (char **name = names; node && *name; name++) {
		g_autoptr(scoped_tree_node) directory = node;

		node = resolve_name(directory, *name, error);
	}
	return node;
}

struct tree_node *tree_resolve(struct tree *tree, const char *path, GError **error)
{
	return resolve_from(&tree->root, path, error);
}

bool tree_list(struct tree_node *directory, tree_visitor *visit, void *context, GError **error)
{
	g_autoptr(GBytes) listing = NULL;

	if (directory->type->fill && tree_node_check(directory, NULL)) {
		listing = tree_node_fill(directory, error);
		if (!listing)
			return false;
	}
	for (uint64_t position = 0;;) {
		g_autoptr(scoped_tree_node) entry = tree_next_entry(directory, listing, &position);

		if (!entry)
			return true;
		if (!visit(context, entry, error))
			return false;
	}
}
