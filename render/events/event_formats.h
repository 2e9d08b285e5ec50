/*
 * The formats in which every file of events opens. A new one is a file in this folder and a row in
 * event_formats.c. The formats are constants, which any thread may use.
 */
#pragma once

#include "render/events/format.h"

extern const struct format text_format, json_format, csv_format, tsv_format, layout_format;

/* The first format is the one that directories list. A NULL follows the last. */
extern const struct format *const event_formats[];
