/*
 * Every front end, and the compiler after it.
 */
#include "tsdl/metadata.h"

#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(scoped_problems) problems = problems_new();
	const uint8_t *end = memmem(data, size, SEPARATOR, strlen(SEPARATOR));
	struct metadata_request request = {data,
					   end ? (size_t)(end - data) : size,
					   &(struct key){.size = 16},
					   size % 8 == 0,
					   {problems, "metadata"}};
	struct metadata metadata = {0};

	read_metadata(&request, &metadata);
	if (metadata.schema)
		schema_check(metadata.schema, &request.reporter);
	else if (!request.is_growing && !problems_count_errors(problems, NULL, false))
		g_error("the metadata was refused without a word");
	g_clear_pointer(&metadata.schema, schema_free);
	g_bytes_unref(metadata.text);
	return 0;
}
