#include "render/events/format.h"

const struct format *const event_formats[EVENT_FORMAT_COUNT] = {&text_format, &json_format,
								&csv_format, &tsv_format};

void sheet_clear(struct sheet *sheet)
{
	buffer_clear(&sheet->heading);
	if (sheet->own)
		sheet->format->free_own(sheet->own);
	sheet->own = NULL;
}

bool render_chunk(const struct sheet *sheet, const struct chunk *chunk, const struct filter *filter,
		  nanos previous, struct seam *seam, struct buffer *out, GError **error)
{
	struct page page = {.out = out,
			    .sheet = sheet,
			    .style = sheet->style,
			    .event_number = chunk->first_event,
			    .previous = previous,
			    .defers_delta = seam};
	bool is_read =
		chunk_read(sheet->index, chunk, filter, sheet->format->put_event, &page, error);

	if (seam)
		*seam = (struct seam){page.gap, page.first_stamp, page.previous};
	buffer_clear(&page.scratch);
	buffer_clear(&page.cell);
	return is_read;
}
