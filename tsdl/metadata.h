/*
 * From the bytes of a metadata file to a schema. This tells the versions of CTF apart, and is the
 * last to know of them.
 */
#pragma once

#include "core/trace/trace_set.h"

metadata_reader read_metadata;
