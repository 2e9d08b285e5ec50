#include "render/reports/trace_tables.h"

#include "render/events/columns.h"
#include "render/table.h"
#include "render/value/text_value.h"
#include "render/value/field_visitor.h"

void put_metadata(struct buffer *out, const struct catalog *catalog, const struct trace *only)
{
	FOR_EACH (const struct trace, trace, catalog->traces) {
		size_t size = 0;
		const char *text =
			trace->metadata ? g_bytes_get_data(trace->metadata->text, &size) : NULL;

		if (only && trace != only)
			continue;
		if (!only && catalog->traces->len > 1) {
			buffer_puts(out, out->length && out->data[out->length - 1] != '\n' ? "\n// "
											   : "// ");
			buffer_put_printable(out, trace->metadata_name);
			buffer_putc(out, '\n');
		}
		buffer_append(out, text, size);
	}
}

void put_problems(struct buffer *out, const struct index *index, bool strict)
{
	g_autoptr(scoped_problems) all = problems_new();

	problems_merge(all, index->catalog->problems);
	problems_merge(all, index->problems);
	problems_print(all, strict, out);
}

static void put_number_cell(struct buffer *out, bool is_known, int128 value)
{
	buffer_putc(out, '\t');
	if (is_known)
		buffer_put_integer(out, value);
}

void put_packet_table(struct buffer *out, const struct index *index)
{
	buffer_puts(out, "packet\tstream\toffset\tsize\tcontent_size\tbegin_ns\tend_"
			 "ns\tevents\tdiscarded\tstatus\n");
	FOR_EACH (const struct packet, packet, index->catalog->packets) {
		nanos begin = 0, end = 0;
		bool has_begin = packet_begin_time(packet, &begin),
		     has_end = packet_end_time(packet, &end);

		buffer_put_integer(out, packet->number);
		buffer_putc(out, '\t');
		put_tsv_text(out, bytes_of(packet->file->name));
		put_number_cell(out, true, packet->offset);
		put_number_cell(out, true, packet->size);
		put_number_cell(out, packet->status != PACKET_BAD_HEADER,
				bytes_for_bits(packet->content_bits));
		put_number_cell(out, has_begin, begin);
		put_number_cell(out, has_end, end);
		put_number_cell(out, true, packet->events);
		put_number_cell(out, true, packet->discarded);
		buffer_putc(out, '\t');
		buffer_puts(out, packet_status_name(packet));
		buffer_putc(out, '\n');
	}
}

void put_class_table(struct buffer *out, const struct catalog *catalog, const struct census *census)
{
	g_autoptr(GPtrArray) classes = catalog_event_classes(catalog);
	g_autoptr(GPtrArray) by_name =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);

	while (by_name->len < catalog->names->len)
		g_ptr_array_add(by_name, g_ptr_array_new());
	FOR_EACH (struct event_class, class, classes)
		g_ptr_array_add(by_name->pdata[class->name_number], class);
	buffer_puts(out, "name\tevents\tfirst_ns\tlast_ns\tfields\n");
	for (size_t i = 0; i < census->names->len; i++) {
		const struct name_count *count =
			&g_array_index(census->names, struct name_count, i);
		struct columns *columns = columns_new();

		put_tsv_text(out, bytes_of(catalog_name(catalog, count->name)));
		put_number_cell(out, true, count->events);
		put_number_cell(out, !span_is_empty(count->span), count->span.first);
		put_number_cell(out, !span_is_empty(count->span), count->span.last);
		buffer_putc(out, '\t');
		columns_bind(columns, by_name->pdata[count->name], count->name);
		FOR_EACH (const char, column, columns->names) {
			buffer_puts(out, column_index ? "," : "");
			put_tsv_text(out, bytes_of(column));
		}
		buffer_putc(out, '\n');
		columns_free(columns);
	}
}

static void put_header_field(struct field_walk *walk, struct field field)
{
	buffer_printf(walk->out, "%s = ", buffer_string(&walk->path));
	if (node_is_leaf(field.node)) {
		walk_put_value(walk, field);
		buffer_putc(walk->out, '\n');
		return;
	}
	buffer_putc(walk->out, '[');
	for (uint64_t i = 0; i < field_length(field) && field.node->stride; i++) {
		buffer_printf(walk->out, "%s [%" PRIu64 "] = ", i ? "," : "", i);
		put_text_value(walk->out, field_element(field, i), &walk->scratch);
	}
	buffer_puts(walk->out, " ]\n");
}

bool put_packet_header(struct buffer *out, const struct catalog *catalog,
		       const struct packet *packet, GError **error)
{
	struct field_walk walk = {.visit = put_header_field, .out = out, .keeps_arrays = true};
	struct walked_head head = {0};

	buffer_puts(out, "file = ");
	buffer_put_printable(out, packet->file->name);
	buffer_printf(out, "\noffset = %" PRIu64 "\n", packet->offset);

	bool is_read = walk_head(&walk, &head, catalog, packet, error);

	if (is_read && !head.is_sound) {
		buffer_puts(out, "error = ");
		buffer_put_printable(out, buffer_string(&head.head.why));
		buffer_putc(out, '\n');
	}
	walked_head_clear(&head);
	walk_clear(&walk);
	return is_read;
}
