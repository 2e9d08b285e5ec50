/*
 * What the libFuzzer targets share. An input is a trace's metadata, then up to two stream files,
 * with SEPARATOR between them.
 */
#pragma once

#include "fs/tree/tree.h"

#define SEPARATOR "\n====\n"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/*
 * Writes the input out as a trace, and opens it as a mount would. Returns NULL if it cannot be
 * read.
 */
struct session *fuzz_open(const uint8_t *data, size_t size);
/* Renders a file of the tree, if it is there. Aborts unless it has the size that was measured. */
void fuzz_render(struct session *session, const char *path);
