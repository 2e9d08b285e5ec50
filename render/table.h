/*
 * CSV for spreadsheets, and TSV for `cut` and `awk`.
 */
#pragma once

#include "render/value/json_value.h"

void put_tsv_text(struct buffer *out, struct bytes text);
