/* Reads a chunk with an input for each stream, and merges them by time unless no order is wanted.
 */
#pragma once

#include "core/index/chunk_input.h"

void chunk_merge(struct chunk_request *request);
