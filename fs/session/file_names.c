#include "fs/session/file_names.h"

#define MOST_STEM_BYTES (NAME_MAX - strlen(".jsonl"))
#define HASH_DIGITS 16

char *file_name_for(const char *name)
{
	GString *escaped = g_string_new(NULL);
	size_t cut = 0;

	for (const uint8_t *at = (const uint8_t *)name; *at && escaped->len <= MOST_STEM_BYTES;
	     at++) {
		/* Neither an escape nor a character is cut in two. */
		if (escaped->len < MOST_STEM_BYTES - HASH_DIGITS && (*at & 0xc0) != 0x80)
			cut = escaped->len;
		if (*at == '/' || *at == '%' || g_ascii_iscntrl(*at))
			g_string_append_printf(escaped, "%%%02X", *at);
		else
			g_string_append_c(escaped, (char)*at);
	}
	if (escaped->len > MOST_STEM_BYTES) {
		g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, name, -1);

		/* No name that is whole holds "%~". */
		g_string_append_printf(g_string_truncate(escaped, cut), "%%~%.*s", HASH_DIGITS - 1,
				       hash);
	}
	return g_string_free(escaped, false);
}

static struct folder *add_folder(struct names *names, char *name, uint32_t depth)
{
	struct folder *folder = g_new0(struct folder, 1);

	folder->number = names->folders->len;
	folder->depth = depth;
	folder->name = name;
	folder->children = g_ptr_array_new();
	folder->by_name = g_hash_table_new(g_str_hash, g_str_equal);
	g_ptr_array_add(names->folders, folder);
	return folder;
}

static void folder_free(void *data)
{
	struct folder *folder = data;

	g_free(folder->name);
	g_ptr_array_unref(folder->children);
	g_hash_table_unref(folder->by_name);
	g_free(folder);
}

struct names *names_new(void)
{
	struct names *names = g_new0(struct names, 1);

	names->folders = g_ptr_array_new_with_free_func(folder_free);
	names->file_folders = g_ptr_array_new();
	names->class_stems = g_ptr_array_new_with_free_func(g_free);
	names->class_numbers = g_hash_table_new(g_str_hash, g_str_equal);
	add_folder(names, NULL, 0);
	add_folder(names, NULL, 0);
	return names;
}

void names_free(struct names *names)
{
	g_ptr_array_unref(names->folders);
	g_ptr_array_unref(names->file_folders);
	g_ptr_array_unref(names->class_stems);
	g_hash_table_unref(names->class_numbers);
	g_free(names);
}

static struct folder *make_path(struct names *names, size_t root, const char *path)
{
	g_auto(GStrv) parts = g_strsplit(path, "/", -1);
	struct folder *folder = names->folders->pdata[root];

	for (char **part = parts; *part; part++) {
		g_autofree char *name = file_name_for(*part);
		struct folder *child = g_hash_table_lookup(folder->by_name, name);

		if (!child) {
			child = add_folder(names, g_steal_pointer(&name), folder->depth + 1);
			g_hash_table_insert(folder->by_name, child->name, child);
			g_ptr_array_add(folder->children, child);
		}
		folder = child;
	}
	return folder;
}

void names_update(struct names *names, const struct catalog *catalog)
{
	while (names->file_folders->len < catalog->files->len) {
		struct stream_file *file = catalog->files->pdata[names->file_folders->len];
		struct folder *folder = make_path(names, FOLDER_OF_STREAMS, file->name);

		folder->file = file;
		g_ptr_array_add(names->file_folders, folder);
	}
	while (names->trace_count < catalog->traces->len) {
		const struct trace *trace = catalog->traces->pdata[names->trace_count++];

		make_path(names, FOLDER_OF_TRACES, trace->name)->trace = trace;
	}
	while (names->class_stems->len < catalog->names->len) {
		char *stem = file_name_for(catalog_name(catalog, names->class_stems->len));

		g_ptr_array_add(names->class_stems, stem);
		g_hash_table_insert(names->class_numbers, stem,
				    GUINT_TO_POINTER(names->class_stems->len));
	}
}

uint32_t names_class_number(const struct names *names, const char *stem)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(names->class_numbers, stem)) - 1;
}
