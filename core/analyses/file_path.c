#include "core/analyses/file_path.h"

/* `out` is empty for the root, `.` for an unknown directory, or either with `/PART`s. */
static void add_parts(struct buffer *out, const char *path)
{
	for (size_t size; *path; path += size + (path[size] == '/')) {
		size = strcspn(path, "/");
		if (!size || (size == 1 && *path == '.'))
			continue;

		bool goes_up = size == 2 && !memcmp(path, "..", 2);
		const char *last =
			goes_up && out->length ? memrchr(out->data, '/', out->length) : NULL;

		if (last && (out->data + out->length - last != 3 || memcmp(last, "/..", 3) != 0)) {
			out->length = last - out->data;
		} else if (!goes_up || out->length) {
			buffer_putc(out, '/');
			buffer_append(out, path, size);
		}
	}
}

bool file_path_resolve(const char *directory, const char *path, struct buffer *out)
{
	out->length = 0;
	if (*path != '/' && (!directory || *directory != '/'))
		buffer_putc(out, '.');
	if (*path != '/' && directory && (*directory == '/' || *directory == '.'))
		add_parts(out, directory);
	add_parts(out, path);
	if (out->length <= 1)
		buffer_putc(out, '/');
	return out->length <= MAX_FILE_PATH_BYTES;
}
