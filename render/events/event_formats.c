#include "render/events/event_formats.h"

#include "render/events/parquet/parquet.h"

const struct format *const event_formats[] = {&text_format, &json_format,    &csv_format,
					      &tsv_format,  &parquet_format, NULL};
