/*
 * Reads the metadata file of a trace, and reads it again when it has grown.
 */
#include "core/decode/compile_schema.h"
#include "core/trace/loader.h"

/* Traces share their parsed metadata if the files and the clock shifts are equal. */
struct shared_metadata {
	struct metadata metadata;
	nanos clock_shift;
	struct clock_drift drift;
};

/* Metadata can be long, and two different files nearly always differ in size or near the start. */
static guint hash_metadata(const void *key)
{
	const struct shared_metadata *shared = key;
	size_t size;
	const void *data = g_bytes_get_data(shared->metadata.stored, &size);
	g_autoptr(GBytes) start = g_bytes_new_static(data, MIN(size, 4 * KIB));

	return g_bytes_hash(start) + size;
}

static gboolean metadata_equal(const void *first, const void *second)
{
	const struct shared_metadata *a = first, *b = second;

	return a->clock_shift == b->clock_shift && a->drift.pivot == b->drift.pivot &&
	       a->drift.rate == b->drift.rate &&
	       g_bytes_equal(a->metadata.stored, b->metadata.stored);
}

GHashTable *metadata_file_new_table(void)
{
	return g_hash_table_new(hash_metadata, metadata_equal);
}

static bool read_whole(struct source *source, const char *name, const struct stat *state,
		       struct buffer *out, GError **error)
{
	size_t size = (size_t)state->st_size;
	struct source_file file;

	if (!S_ISREG(state->st_mode))
		return error_invalid(error, "is not a regular file");
	if (size >= LIMIT_METADATA_BYTES)
		return error_invalid(error, "has %zu bytes, which passes the limit of 256 MiB",
				     size);
	source_file_open(&file, source, name, state);

	ssize_t count = source_file_read(&file, 0, buffer_reserve(out, size), size, size, error);

	source_file_close(&file);
	out->length = MAX(count, 0);
	return count >= 0;
}

static void number_classes(struct trace_set *trace_set, const struct schema *schema)
{
	FOR_EACH (const struct stream_class, stream, schema->streams) {
		FOR_EACH (struct event_class, class, stream->events) {
			const char *name = event_class_label(class);
			void *number;

			if (!g_hash_table_lookup_extended(trace_set->name_numbers, name, NULL,
							  &number)) {
				char *copy = arena_strdup(&trace_set->arena, name);

				number = GUINT_TO_POINTER(trace_set->names->len);
				g_hash_table_insert(trace_set->name_numbers, copy, number);
				g_ptr_array_add(trace_set->names, copy);
			}
			class->name_number = GPOINTER_TO_UINT(number);
			class->number = trace_set->class_count++;
		}
	}
}

void metadata_file_unref(struct trace_set *trace_set, struct metadata *metadata)
{
	if (!metadata || --metadata->references)
		return;
	if (g_hash_table_lookup(trace_set->shared_metadata, metadata) == metadata)
		g_hash_table_remove(trace_set->shared_metadata, metadata);
	schema_free(metadata->schema);
	g_bytes_unref(metadata->text);
	g_bytes_unref(metadata->stored);
	g_free(metadata);
}

static bool unpack_packet(const void *key, struct metadata_schemes stated, const uint8_t *stored,
			  size_t size, size_t limit, struct buffer *out, GError **error)
{
	struct schemes schemes = {stated.compression, stated.encryption, stated.checksum};

	schemes_set_digest(&schemes, stated.digest, 32);
	return scheme_unpack(&schemes, key, stored, size, limit, out, error);
}

/* Returns a new reference to the metadata with these bytes, and takes over `stored`. */
static struct metadata *parse(struct trace_set *trace_set, GBytes *stored,
			      const struct trace *trace, const struct reporter *reporter)
{
	struct shared_metadata key = {
		{.references = 1, .stored = stored}, trace->clock_shift, trace->clock_drift};
	struct metadata *metadata = g_hash_table_lookup(trace_set->shared_metadata, &key);
	struct metadata_request request = {.unpack = unpack_packet,
					   .key = &trace_set->options.key,
					   .is_growing = trace_set->options.follow,
					   .reporter = *reporter};

	if (metadata) {
		g_bytes_unref(stored);
		metadata->references++;
		return metadata;
	}
	metadata = g_memdup2(&key, sizeof(key));
	request.data = g_bytes_get_data(stored, &request.size);
	trace_set->options.metadata_parse(&request, metadata);
	if (metadata->schema && !compile_schema(metadata->schema, reporter))
		g_clear_pointer(&metadata->schema, schema_free);
	trace_set->has_encryption |= metadata->is_encrypted;
	if (metadata->schema) {
		number_classes(trace_set, metadata->schema);
		if (key.clock_shift)
			clock_shift_apply(metadata->schema, key.clock_shift,
					  trace_set->options.shifts_whole_cycles);
		if (key.drift.rate != 0)
			clock_drift_apply(metadata->schema, key.drift);
		g_hash_table_add(trace_set->shared_metadata, metadata);
	}
	return metadata;
}

bool metadata_file_extends(const struct metadata *longer, const struct metadata *shorter)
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
	if (!new->schema || metadata_file_extends(old, new))
		return false;
	if (metadata_file_extends(new, old))
		return true;
	reporter_add(reporter, PROBLEM_DOUBT, 1,
		     "the metadata was rewritten, not added to; the earlier one stays in use");
	return false;
}

bool metadata_file_update(struct trace_set *trace_set, struct trace *trace, struct source *source,
			  const char *name)
{
	struct reporter reporter = {trace_set->problems, trace->metadata_name};
	g_auto(scoped_buffer) stored = {0};
	g_autoptr(GError) error = NULL;
	struct stat state;

	if (!source_stat(source, name, &state, &error))
		g_prefix_error(&error, "cannot be read: ");
	else if (source_states_equal(&state, &trace->metadata_state))
		return false;
	if (error || !read_whole(source, name, &state, &stored, &error)) {
		search_log_suspect(trace_set, PROBLEM_METADATA, trace->metadata_name, 1,
				   "the metadata %s", error->message);
		return false;
	}
	trace->metadata_state = state;

	struct metadata *metadata = parse(trace_set, buffer_steal(&stored), trace, &reporter);
	bool is_new = supersedes(metadata, trace->metadata, &reporter);

	metadata_file_unref(trace_set, is_new ? trace->metadata : metadata);
	if (is_new)
		trace->metadata = metadata;
	return is_new;
}
