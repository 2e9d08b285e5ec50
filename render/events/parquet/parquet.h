/*
 * Apache Parquet, with the columns of a record table. Each block of the file is one row group.
 * doc/parquet.md says what each type of field becomes.
 *
 * If the file has arguments, they are the FIELDS of `columns/FIELDS.parquet`. The format is a
 * constant, which any thread may use. It has a footer, so its files cannot grow.
 */
#pragma once

#include "render/events/format.h"

extern const struct format parquet_format;
