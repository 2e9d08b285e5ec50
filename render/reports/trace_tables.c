#include "render/reports/trace_tables.h"

#include "render/events/columns.h"
#include "render/events/table_writer.h"
#include "render/value/json_value.h"

#define PACKETS_PER_PIECE 4096

static void put_number_cell(struct buffer *out, bool is_known, int128 value)
{
	buffer_putc(out, '\t');
	if (is_known)
		buffer_put_integer(out, value);
}

/* The file's state is an array that holds, as a size_t, the packet at which each piece ends. */
static bool prepare_packets(struct format_file *file, GError **error)
{
	if (!index_complete(file->index))
		return error_cancelled(error);
	if (!file->state) {
		file->state = g_array_new(false, false, sizeof(size_t));
		buffer_puts(&file->header, "packet\tstream\toffset\tsize\tcontent_size\tbegin_ns\t"
					   "end_ns\tevents\tdiscarded\tstatus\n");
	}

	GArray *ends = file->state;
	size_t count = file->index->trace_set->packets->len;

	for (size_t end = ends->len ? g_array_index(ends, size_t, ends->len - 1) : 0;
	     end < count;) {
		end = MIN(end + PACKETS_PER_PIECE, count);
		g_array_append_val(ends, end);
	}
	file->piece_count = ends->len;
	return true;
}

static void free_piece_ends(void *ends)
{
	g_array_unref(ends);
}

static void put_packet(struct buffer *out, const struct event_index *index,
		       const struct packet *packet, struct buffer *scratch)
{
	struct packet_scan scan = index_packet_scan(index, packet);
	nanos begin = 0, end = 0;
	bool has_begin = packet_begin_time(packet, &begin), has_end = packet_end_time(packet, &end);

	buffer_put_integer(out, packet->number);
	buffer_putc(out, '\t');
	table_writer_put_report_text(out, bytes_of(packet->file->name), scratch);
	put_number_cell(out, true, packet->offset);
	put_number_cell(out, true, packet->size);
	put_number_cell(out, packet->status != PACKET_BAD_HEADER,
			bytes_for_bits(packet->content_bits));
	put_number_cell(out, has_begin, begin);
	put_number_cell(out, has_end, end);
	put_number_cell(out, true, scan.events);
	put_number_cell(out, true, packet->discarded);
	buffer_putc(out, '\t');
	buffer_puts(out, packet_status_text(packet, scan.status));
	buffer_putc(out, '\n');
}

static bool put_packets(const struct format_file *file, size_t number, struct buffer *out,
			G_GNUC_UNUSED GError **error)
{
	const size_t *ends = (const void *)((const GArray *)file->state)->data;
	g_auto(scoped_buffer) scratch = {0};

	for (size_t i = number ? ends[number - 1] : 0; i < ends[number]; i++)
		put_packet(out, file->index, file->index->trace_set->packets->pdata[i], &scratch);
	return true;
}

const struct format trace_tables_packet_format = {
	.name = "packets",
	.shows_damage = true,
	.appends_pieces = true,
	.prepare = prepare_packets,
	.free_state = free_piece_ends,
	.put_piece = put_packets,
};

void trace_tables_put_classes(struct buffer *out, const struct trace_set *trace_set,
			      const struct event_counts *event_counts)
{
	g_auto(scoped_buffer) scratch = {0};
	g_autoptr(GPtrArray) classes = trace_set_event_classes(trace_set);
	g_autoptr(GPtrArray) by_name =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);

	while (by_name->len < trace_set->names->len)
		g_ptr_array_add(by_name, g_ptr_array_new());
	FOR_EACH (struct event_class, class, classes)
		g_ptr_array_add(by_name->pdata[class->name_number], class);
	buffer_puts(out, "name\tevents\tfirst_ns\tlast_ns\tfields\n");
	for (size_t i = 0; i < event_counts->names->len; i++) {
		const struct name_count *count =
			&g_array_index(event_counts->names, struct name_count, i);
		struct columns *columns = columns_new();

		table_writer_put_report_text(out, bytes_of(trace_set_name(trace_set, count->name)),
					     &scratch);
		put_number_cell(out, true, count->events);
		put_number_cell(out, !time_range_is_empty(count->time_range),
				count->time_range.first);
		put_number_cell(out, !time_range_is_empty(count->time_range),
				count->time_range.last);
		buffer_putc(out, '\t');
		columns_bind(columns, by_name->pdata[count->name], count->name);
		FOR_EACH (const char, column, columns->names) {
			buffer_puts(out, column_index ? "," : "");
			table_writer_put_report_text(out, bytes_of(column), &scratch);
		}
		buffer_putc(out, '\n');
		columns_free(columns);
	}
}
