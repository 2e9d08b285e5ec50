/*
 * The format of `packets/N/header`: the packet's file and offset, and a line for each field of its
 * header and context. The file's `item` is the number of the packet.
 *
 * A header can hold millions of array elements, so a long one is written in pieces. The format is a
 * constant, which any thread may use.
 */
#pragma once

#include "render/events/format.h"

extern const struct format header_format;
