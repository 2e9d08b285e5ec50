#include "fs/session/file_names.h"

#define MAX_STEM_BYTES (NAME_MAX - strlen(".jsonl"))
#define HASH_DIGITS 16

char *file_names_escape(const char *name)
{
	GString *escaped = g_string_new(NULL);
	size_t cut = 0;

	for (const uint8_t *at = (const uint8_t *)name; *at && escaped->len <= MAX_STEM_BYTES;
	     at++) {
		/* The cut must not fall within an escape or a UTF-8 character. */
		if (escaped->len < MAX_STEM_BYTES - HASH_DIGITS && (*at & 0xc0) != 0x80)
			cut = escaped->len;
		if (*at == '/' || *at == '%' || g_ascii_iscntrl(*at))
			g_string_append_printf(escaped, "%%%02X", *at);
		else
			g_string_append_c(escaped, (char)*at);
	}
	if (escaped->len > MAX_STEM_BYTES) {
		g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, name, -1);

		/* A name that was not cut never holds "%~", because its "%" is escaped. */
		g_string_append_printf(g_string_truncate(escaped, cut), "%%~%.*s", HASH_DIGITS - 1,
				       hash);
	}
	return g_string_free(escaped, false);
}

static void folder_free(void *data)
{
	struct folder *folder = data;

	g_free(folder->name);
	g_ptr_array_unref(folder->children);
	g_hash_table_unref(folder->by_name);
	g_free(folder);
}

static struct folder *folder_new(char *name)
{
	struct folder *folder = g_new0(struct folder, 1);

	folder->name = name;
	folder->children = g_ptr_array_new_with_free_func(folder_free);
	folder->by_name = g_hash_table_new(g_str_hash, g_str_equal);
	return folder;
}

struct file_names *file_names_new(void)
{
	struct file_names *names = g_new0(struct file_names, 1);

	names->streams = folder_new(NULL);
	names->traces = folder_new(NULL);
	names->class_stems = g_ptr_array_new_with_free_func(g_free);
	names->class_numbers = g_hash_table_new(g_str_hash, g_str_equal);
	return names;
}

void file_names_free(struct file_names *names)
{
	folder_free(names->streams);
	folder_free(names->traces);
	g_ptr_array_unref(names->class_stems);
	g_hash_table_unref(names->class_numbers);
	g_free(names);
}

static struct folder *make_path(struct folder *folder, const char *path)
{
	g_auto(GStrv) parts = g_strsplit(path, "/", -1);

	for (char **part = parts; *part; part++) {
		g_autofree char *name = file_names_escape(*part);
		struct folder *child = g_hash_table_lookup(folder->by_name, name);

		if (!child) {
			child = folder_new(g_steal_pointer(&name));
			g_hash_table_insert(folder->by_name, child->name, child);
			g_ptr_array_add(folder->children, child);
		}
		folder = child;
	}
	return folder;
}

void file_names_update(struct file_names *names, const struct trace_set *trace_set)
{
	while (names->file_count < trace_set->files->len) {
		struct stream_file *file = trace_set->files->pdata[names->file_count++];

		make_path(names->streams, file->name)->file = file;
	}
	while (names->trace_count < trace_set->traces->len) {
		const struct trace *trace = trace_set->traces->pdata[names->trace_count++];

		make_path(names->traces, trace->name)->trace = trace;
	}
	while (names->class_stems->len < trace_set->names->len) {
		char *stem = file_names_escape(trace_set_name(trace_set, names->class_stems->len));

		g_ptr_array_add(names->class_stems, stem);
		g_hash_table_insert(names->class_numbers, stem,
				    GUINT_TO_POINTER(names->class_stems->len));
	}
}

uint32_t file_names_class_number(const struct file_names *names, const char *stem)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(names->class_numbers, stem)) - 1;
}

const char *file_names_class_stem(const struct file_names *names, uint32_t number)
{
	return names->class_stems->pdata[number];
}

struct folder *folder_find_child(const struct folder *folder, const char *name)
{
	struct folder *child = g_hash_table_lookup(folder->by_name, name);
	g_autofree char *escaped = child ? NULL : file_names_escape(name);

	return child ? child : g_hash_table_lookup(folder->by_name, escaped);
}
