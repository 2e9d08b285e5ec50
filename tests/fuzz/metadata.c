/*
 * This target hands an input to the front ends of the metadata, and compiles the schema.
 */
#include "tsdl/metadata.h"

#include "core/decode/compile_schema.h"
#include "tests/fuzz/fuzz.h"

/* The schemes are left to the decoder's target, which reads metadata as a trace set does. */
static bool copy_content(G_GNUC_UNUSED const void *key,
			 G_GNUC_UNUSED struct metadata_schemes schemes, const uint8_t *stored,
			 size_t size, size_t limit, struct buffer *out, GError **error)
{
	if (size > limit)
		return error_set(error, ERROR_TOO_LARGE, "the packet is too large");
	buffer_append(out, stored, size);
	return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(scoped_problems) problems = problems_new();
	const uint8_t *end = memmem(data, size, SEPARATOR, strlen(SEPARATOR));
	struct metadata_request request = {.data = data,
					   .size = end ? (size_t)(end - data) : size,
					   .is_growing = size % 8 == 0,
					   .reporter = {problems, "metadata"},
					   .unpack = copy_content};
	struct metadata metadata = {0};

	metadata_parse(&request, &metadata);
	if (metadata.schema && compile_schema(metadata.schema, &request.reporter))
		compile_all_classes(metadata.schema, &request.reporter);
	else if (!request.is_growing && !problems_count_errors(problems, NULL, false))
		g_error("the metadata was refused without a word");
	g_clear_pointer(&metadata.schema, schema_free);
	g_bytes_unref(metadata.text);
	return 0;
}
