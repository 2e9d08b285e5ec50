/*
 * Reads the events of one name from the places that the chunk's name table has for them. The places
 * are in time order, so nothing is merged, and no other event is looked at.
 */
#pragma once

#include "core/index/chunk_merge.h"

/* Returns false if it has done nothing, because no table has the filter's name. */
bool chunk_read_by_name(struct chunk_request *request);
