#include "fs/tree/ctf_directory.h"

#define KEPT_EXPORTS 4
#define METADATA_NAME "metadata"

struct path_entry {
	struct ctf_entry entry;
	struct buffer names; /* In a directory, this lists its entries. */
};

struct ctf_directory {
	/* From a path such as "/ust/metadata" to its struct path_entry. The top is "". */
	GHashTable *paths;
	uint64_t generation;
	struct ctf_export *export; /* NULL unless the directory is in `recent` */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GQueue recent; /* the directories that have an export, the last used first */

struct ctf_directory *ctf_directory_new(void)
{
	return g_new0(struct ctf_directory, 1);
}

static void forget(struct ctf_directory *directory)
{
	g_queue_remove(&recent, directory);
	g_clear_pointer(&directory->export, shared_unref);
	g_clear_pointer(&directory->paths, g_hash_table_unref);
}

void ctf_directory_free(void *directory)
{
	LOCK_SCOPE(&lock);

	forget(directory);
	g_free(directory);
}

static void path_entry_free(void *data)
{
	buffer_clear(&((struct path_entry *)data)->names);
	g_free(data);
}

/* Adds an entry under a name that is free, and returns its path, which the table owns. */
static const char *add_entry(GHashTable *paths, const char *parent, const char *wanted_name,
			     struct ctf_entry entry)
{
	struct path_entry *holder = g_hash_table_lookup(paths, parent);
	g_autofree char *name = file_names_escape(wanted_name);
	char *path = g_strconcat(parent, "/", name, NULL);

	for (unsigned number = 2; g_hash_table_contains(paths, path); number++) {
		g_autofree char *numbered = g_strdup_printf("%s-%u", wanted_name, number);

		g_free(name);
		g_free(path);
		name = file_names_escape(numbered);
		path = g_strconcat(parent, "/", name, NULL);
	}
	buffer_append(&holder->names, name, strlen(name) + 1);
	g_hash_table_insert(
		paths, path,
		g_memdup2(&(struct path_entry){.entry = entry}, sizeof(struct path_entry)));
	return path;
}

/* Makes the directories on the way to a trace, and returns the path of the last. */
static char *add_directories(GHashTable *paths, const char *trace_name)
{
	g_auto(GStrv) parts = g_strsplit(trace_name, "/", -1);
	char *path = g_strdup("");

	for (char **part = parts; *part; part++) {
		g_autofree char *parent = path, *name = file_names_escape(*part);

		path = g_strconcat(parent, "/", name, NULL);
		if (!g_hash_table_contains(paths, path))
			add_entry(paths, parent, *part, (struct ctf_entry){CTF_ENTRY_DIRECTORY});
	}
	return path;
}

static void add_files(GHashTable *paths, const char *parent, const struct ctf_trace *trace,
		      unsigned number)
{
	add_entry(paths, parent, METADATA_NAME,
		  (struct ctf_entry){CTF_ENTRY_METADATA, number, 0,
				     g_bytes_get_size(trace->metadata)});
	for (unsigned i = 0; i < trace->streams->len; i++) {
		const struct ctf_stream *stream = trace->streams->pdata[i];
		g_autofree char *name = g_path_get_basename(stream->source_file->name);

		add_entry(paths, parent, name,
			  (struct ctf_entry){CTF_ENTRY_STREAM, number, i, stream->size});
	}
}

/* One trace is the top directory itself. Several keep the directories that they have. */
static char *add_trace_directory(GHashTable *paths, const struct ctf_export *export,
				 const struct ctf_trace *trace)
{
	bool is_alone = export->traces->len == (trace->is_half ? 2 : 1);
	const char *half = trace->has_clocks ? "timed" : "untimed";
	g_autofree char *name = g_build_path("/", is_alone ? "" : trace->source->name,
					     trace->is_half ? half : NULL, NULL);

	return add_directories(paths, name);
}

static GHashTable *paths_of(const struct ctf_export *export)
{
	GHashTable *paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, path_entry_free);
	g_autoptr(GPtrArray) parents = g_ptr_array_new_with_free_func(g_free);

	g_hash_table_insert(paths, g_strdup(""), g_new0(struct path_entry, 1));
	FOR_EACH (const struct ctf_trace, trace, export->traces)
		g_ptr_array_add(parents, add_trace_directory(paths, export, trace));
	for (unsigned i = 0; i < export->traces->len; i++)
		add_files(paths, parents->pdata[i], export->traces->pdata[i], i);
	return paths;
}

static const struct tree_node *top_of(const struct tree_node *node)
{
	while (node->parent->data == node->data)
		node = node->parent;
	return node;
}

static void put_path(const struct tree_node *node, struct buffer *out)
{
	if (node->parent->data != node->data)
		return;
	put_path(node->parent, out);
	buffer_printf(out, "/%s", node->name);
}

/* The caller holds the lock. */
static const struct path_entry *find_path(const struct tree_node *node)
{
	const struct ctf_directory *directory = node->data;
	g_auto(scoped_buffer) path = {0};

	put_path(node, &path);
	return directory->paths ? g_hash_table_lookup(directory->paths, buffer_string(&path))
				: NULL;
}

static bool is_current(const struct tree_node *node)
{
	const struct ctf_directory *directory = node->data;

	return directory->paths && directory->generation == node->session->trace_set->generation;
}

static struct ctf_export *find_kept_export(const struct tree_node *node)
{
	struct ctf_directory *directory = node->data;
	LOCK_SCOPE(&lock);

	if (!directory->export || !is_current(node))
		return NULL;
	g_queue_remove(&recent, directory);
	g_queue_push_head(&recent, directory);
	return shared_ref(directory->export);
}

static void keep_export(const struct tree_node *node, struct ctf_export *export)
{
	struct ctf_directory *directory = node->data;
	GHashTable *paths = paths_of(export);
	LOCK_SCOPE(&lock);

	forget(directory);
	directory->paths = paths;
	directory->generation = node->session->trace_set->generation;
	directory->export = shared_ref(export);
	g_queue_push_head(&recent, directory);
	if (recent.length > KEPT_EXPORTS) {
		struct ctf_directory *oldest = g_queue_pop_tail(&recent);

		g_clear_pointer(&oldest->export, shared_unref);
	}
}

/* Two threads may plan one export at once. They get equal plans, so either may be kept. */
static struct ctf_export *get_export(const struct tree_node *node, GError **error)
{
	struct ctf_export *export = find_kept_export(node);

	if (export)
		return export;

	g_autoptr(scoped_record_source) source = selection_source(node->selection);
	g_auto(scoped_buffer) path = {0};

	tree_node_put_path(top_of(node), &path);
	if (record_source_prepare(source, error))
		export = ctf_export_new(source, buffer_string(&path), error);
	if (export)
		keep_export(node, export);
	return export;
}

bool ctf_directory_find(const struct tree_node *node, bool must_be_current, struct ctf_entry *entry)
{
	LOCK_SCOPE(&lock);
	const struct path_entry *found =
		!must_be_current || is_current(node) ? find_path(node) : NULL;

	if (found)
		*entry = found->entry;
	return found;
}

static bool list_if_current(const struct tree_node *node, struct buffer *out)
{
	LOCK_SCOPE(&lock);
	const struct path_entry *found = is_current(node) ? find_path(node) : NULL;

	if (found)
		buffer_append(out, found->names.data, found->names.length);
	return is_current(node);
}

bool ctf_directory_list(const struct tree_node *node, struct buffer *out, GError **error)
{
	if (list_if_current(node, out))
		return true;

	g_autoptr(scoped_ctf_export) export = get_export(node, error);

	return export && list_if_current(node, out);
}

struct ctf_export *ctf_directory_open(const struct tree_node *node, struct ctf_entry *entry,
				      GError **error)
{
	struct ctf_export *export = get_export(node, error);

	if (!export || ctf_directory_find(node, true, entry))
		return export;
	shared_unref(export);
	error_set(error, ERROR_NOT_FOUND,
		  "the trace has grown, and the export no longer has this file");
	return NULL;
}
