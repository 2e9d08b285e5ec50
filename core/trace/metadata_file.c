/*
 * Reads a directory's metadata, and reads it again as it grows.
 */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "core/trace/loader.h"

static bool read_whole(const char *path, const struct stat *state, struct buffer *out,
		       GError **error)
{
	size_t size = (size_t)state->st_size;
	ssize_t count = 1;

	if (!S_ISREG(state->st_mode))
		return fail(error, "the metadata is not a regular file");
	if (size >= LIMIT_METADATA_BYTES)
		return fail(error, "the metadata has %zu bytes, which passes the limit of 256 MiB",
			    size);

	int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	buffer_reserve(out, size);
	while (descriptor >= 0 && out->length < size && count > 0) {
		count = read(descriptor, out->data + out->length, size - out->length);
		out->length += MAX(count, 0);
	}
	if (descriptor < 0 || count < 0)
		fail(error, "the metadata cannot be read: %s", g_strerror(errno));
	if (descriptor >= 0)
		close(descriptor);
	return descriptor >= 0 && count >= 0;
}

static void number_classes(struct catalog *catalog, const struct schema *schema)
{
	FOR_EACH (const struct stream_class, stream, schema->streams) {
		FOR_EACH (struct event_class, class, stream->events) {
			const char *name = event_class_label(class);
			void *number;

			if (!g_hash_table_lookup_extended(catalog->name_numbers, name, NULL,
							  &number)) {
				char *copy = arena_strdup(&catalog->arena, name);

				number = GUINT_TO_POINTER(catalog->names->len);
				g_hash_table_insert(catalog->name_numbers, copy, number);
				g_ptr_array_add(catalog->names, copy);
			}
			class->name_number = GPOINTER_TO_UINT(number);
			class->number = catalog->class_count++;
		}
	}
}

void metadata_unref(struct catalog *catalog, struct metadata *metadata)
{
	if (!metadata || --metadata->references)
		return;
	if (g_hash_table_lookup(catalog->metadata_by_stored, metadata->stored) == metadata)
		g_hash_table_remove(catalog->metadata_by_stored, metadata->stored);
	schema_free(metadata->schema);
	g_bytes_unref(metadata->text);
	g_bytes_unref(metadata->stored);
	g_free(metadata);
}

/* Takes `stored`. */
static struct metadata *parse(struct catalog *catalog, GBytes *stored,
			      const struct reporter *reporter)
{
	struct metadata *metadata = g_hash_table_lookup(catalog->metadata_by_stored, stored);
	struct metadata_request request = {.key = &catalog->options.key,
					   .is_growing = catalog->options.follow,
					   .reporter = *reporter};

	if (metadata) {
		g_bytes_unref(stored);
		metadata->references++;
		return metadata;
	}
	metadata = g_new0(struct metadata, 1);
	metadata->references = 1;
	metadata->stored = stored;
	request.data = g_bytes_get_data(stored, &request.size);
	catalog->options.read_metadata(&request, metadata);
	catalog->has_encryption |= metadata->is_encrypted;
	if (metadata->schema) {
		number_classes(catalog, metadata->schema);
		g_hash_table_insert(catalog->metadata_by_stored, stored, metadata);
	}
	return metadata;
}

bool metadata_extends(const struct metadata *longer, const struct metadata *shorter)
{
	size_t size;
	const void *data = g_bytes_get_data(shorter->stored, &size);

	return g_bytes_get_size(longer->stored) >= size &&
	       !memcmp(g_bytes_get_data(longer->stored, NULL), data, size) &&
	       longer->schema->streams->len >= shorter->schema->streams->len;
}

/* What has been shown must not change, so new metadata has to begin with the old. */
static bool supersedes(const struct metadata *new, const struct metadata *old,
		       const struct reporter *reporter)
{
	if (!old || !old->schema)
		return true;
	if (!new->schema || metadata_extends(old, new))
		return false;
	if (metadata_extends(new, old))
		return true;
	report(reporter, PROBLEM_DOUBT, 1,
	       "the metadata was rewritten, not added to; the earlier one stays in use");
	return false;
}

static struct trace *trace_named(struct catalog *catalog, const char *name,
				 const char *metadata_name)
{
	struct trace *trace = g_hash_table_lookup(catalog->traces_by_name, name);

	if (trace)
		return trace;
	trace = arena_new(&catalog->arena, struct trace, 1);
	trace->number = catalog->traces->len;
	trace->name = arena_strdup(&catalog->arena, name);
	trace->metadata_name = arena_strdup(&catalog->arena, metadata_name);
	g_ptr_array_add(catalog->traces, trace);
	g_hash_table_insert(catalog->traces_by_name, trace->name, trace);
	return trace;
}

static bool update(struct catalog *catalog, struct trace *trace, const char *path)
{
	struct reporter reporter = {catalog->problems, trace->metadata_name};
	g_auto(scoped_buffer) stored = {0};
	g_autoptr(GError) error = NULL;
	struct stat state;

	if (stat(path, &state))
		fail(&error, "the metadata cannot be read: %s", g_strerror(errno));
	else if (same_state(&state, &trace->metadata_state))
		return false;
	if (error || !read_whole(path, &state, &stored, &error)) {
		report(&reporter, PROBLEM_METADATA, 1, "%s", error->message);
		return false;
	}
	trace->metadata_state = state;

	struct metadata *metadata = parse(catalog, buffer_steal(&stored), &reporter);
	bool is_new = supersedes(metadata, trace->metadata, &reporter);

	metadata_unref(catalog, is_new ? trace->metadata : metadata);
	if (is_new)
		trace->metadata = metadata;
	return is_new;
}

struct trace *load_trace(struct catalog *catalog, const char *name, const char *metadata_path,
			 const char *metadata_name, bool *changed)
{
	struct trace *trace = trace_named(catalog, name, metadata_name);

	*changed |= update(catalog, trace, metadata_path);
	if (!trace_schema(trace))
		return NULL;
	/* Until an event is declared, the stream classes may not all be either. */
	return !catalog->options.follow || schema_has_events(trace_schema(trace)) ? trace : NULL;
}
