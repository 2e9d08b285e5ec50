#include "render/reports/prose.h"

#include "core/tracers/tracers.h"
#include "core/util/control_characters.h"

#define MAX_NAME_BYTES 60
#define MAX_HOSTS 3

const char prose_kernel_commands[] =
	"  lttng enable-event -k 'sched_*,irq_*,timer_hrtimer_*,block_rq_*,lttng_statedump_*'\n"
	"  lttng enable-event -k --syscall -a\n"
	"  lttng add-context -u -t vpid -t vtid -t procname\n";

void prose_put_duration(struct buffer *out, nanos duration)
{
	static const char *const units[] = {"ns", "us", "ms", "s", "min", "h"};
	double value = (double)duration;
	size_t unit = 0;

	for (; value >= 999.5 && unit + 1 < G_N_ELEMENTS(units); unit++)
		value /= unit < 3 ? 1000 : 60;
	buffer_printf(out, "%.*f%s", unit ? (value < 99.95) + (value < 9.995) : 0, value,
		      units[unit]);
}

void prose_put_share(struct buffer *out, double part, double whole)
{
	double percent = whole > 0 ? 100 * part / whole : 0;

	if (percent > 0 && percent < 1)
		buffer_puts(out, "<1%");
	else
		buffer_printf(out, "%.0f%%", part < whole ? MIN(percent, 99) : percent);
}

void prose_put_count(struct buffer *out, int128 number, const char *noun)
{
	uint64_t count = (uint64_t)CLAMP(number, 0, UINT64_MAX);

	if (count >= 1000)
		prose_put_count(out, count / 1000, NULL);
	buffer_printf(out, count >= 1000 ? ",%03u" : "%u", (unsigned)(count % 1000));
	if (noun)
		buffer_printf(out, " %s%s", noun, plural(count));
}

static bool starts_character(uint8_t byte)
{
	return (byte & 0xC0) != 0x80;
}

void prose_put_name(struct buffer *out, struct bytes name)
{
	if (name.size <= MAX_NAME_BYTES) {
		control_escape_all(out, name.data, name.size);
		return;
	}

	size_t head = MAX_NAME_BYTES / 2 - 1, tail = name.size - head;

	while (head && !starts_character(name.data[head]))
		head--;
	while (tail < name.size && !starts_character(name.data[tail]))
		tail++;
	control_escape_all(out, name.data, head);
	buffer_puts(out, "..");
	control_escape_all(out, name.data + tail, name.size - tail);
}

void prose_put_hosts(struct buffer *out, const struct trace_set *trace_set)
{
	g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);

	FOR_EACH (const struct trace, trace, trace_set->traces) {
		const char *name =
			trace_schema(trace) ? tracers_host_name(trace_schema(trace)) : NULL;

		if (name && g_hash_table_add(names, (char *)name) &&
		    g_hash_table_size(names) <= MAX_HOSTS) {
			buffer_puts(out, g_hash_table_size(names) > 1 ? ", " : " on ");
			prose_put_name(out, bytes_of(name));
		}
	}
	if (g_hash_table_size(names) > MAX_HOSTS)
		buffer_printf(out, " and %u more", g_hash_table_size(names) - MAX_HOSTS);
}

bool prose_is_named_file(struct bytes file)
{
	return file.size > strlen("tcp:") &&
	       (memchr(file.data, '/', file.size) ||
		((!memcmp(file.data, "tcp:", 4) || !memcmp(file.data, "udp:", 4)) &&
		 memchr(file.data + 4, ':', file.size - 4)));
}

void prose_put_wrapped(struct buffer *out, const char *text, size_t indent)
{
	g_auto(GStrv) words = g_strsplit_set(text, " \n", 0);
	size_t column = 0;
	bool is_first = true;

	while (column < out->length && out->data[out->length - column - 1] != '\n')
		column++;
	for (char **word = words; *word; word++) {
		if (!**word)
			continue;
		if (!is_first && column + 1 + strlen(*word) > PROSE_WIDTH) {
			buffer_printf(out, "\n%*s", (int)indent, "");
			column = indent;
		} else if (!is_first) {
			buffer_putc(out, ' ');
			column++;
		}
		buffer_puts(out, *word);
		column += strlen(*word);
		is_first = false;
	}
	buffer_putc(out, '\n');
}

size_t prose_count_lines(const struct buffer *text)
{
	size_t lines = 0;

	for (size_t i = 0; i < text->length; i++)
		lines += text->data[i] == '\n';
	return lines;
}
