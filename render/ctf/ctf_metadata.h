/*
 * Writes the metadata of an exported trace, as TSDL text. It declares the headers that ctf_stream.c
 * writes, and the fields of every class that the export has used.
 */
#pragma once

#include "render/ctf/ctf_plan.h"

/* The caller owns the result. */
GBytes *ctf_metadata_new(const struct ctf_classes *classes, const struct ctf_trace *trace);
