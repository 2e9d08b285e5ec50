#include "fs/tree/readme.h"

#include "render/events/columns.h"

#define MOST_NAMES_TRIED 8
#define MOST_FIELD_BYTES 64
#define WORD_BYTES G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_"

/* A field and a value that `where/` finds. */
struct example {
	uint32_t name;
	const char *field;
	int128 value;
};

static const char tree[] =
	"This is a Common Trace Format trace, shown as files by ctffs.\n"
	"\n"
	"  summary.txt           tracer, clocks, time span, streams, losses\n"
	"  problems.txt          damage and losses; empty for a sound trace\n"
	"  metadata.txt          the metadata, as text\n"
	"  packets.tsv           one row for each packet\n"
	"  packets/N/            header, events.txt, layout (every field and its bytes), raw\n"
	"  streams/PATH/         events.txt, raw and packets/ of one stream file\n"
	"  events/\n"
	"    all.txt             every event, merged by time\n"
	"    by-class/NAME.txt   the events of one name\n"
	"    classes.tsv         names, counts and fields\n"
	"    timeline.svg        the event rate over time\n"
	"    by-time/FROM..TO/   the same entries, for a span of time\n"
	"    where/EXPRESSION/   the same entries, for the events that match\n"
	"\n"
	"Every file of events also answers to .jsonl, .csv and .tsv in place of .txt.\n"
	"by-time/ and where/ list as empty: name what you want, and nest them at will.\n"
	"If a name there makes no sense, its error.txt says why.\n"
	"\n"
	"  times        19:34:38.123   2024-04-05T19:34:38Z   1712345678.123   +1.5s   -200ms\n"
	"  expressions  tid=42   ret<0   name=syscall_*   fd=3..9   comm=\"a b\"   ! && || ( )\n"
	"\n"
	"Subtract elapsed_ns, not time_ns: awk and jq 1.6 round numbers above 2^53.\n"
	"\n"
	"Try these, in this directory:\n";

static bool is_plain_word(const char *name)
{
	for (size_t i = 0; name && i < FIXED_COLUMN_COUNT; i++)
		if (!strcmp(name, fixed_columns[i]))
			return false;
	return name && *name && !g_ascii_isdigit(*name) && !name[strspn(name, WORD_BYTES)] &&
	       strlen(name) <= MOST_FIELD_BYTES;
}

static void find_field(void *context, struct cursor *cursor)
{
	struct example *example = context;
	struct field payload =
		field_root(cursor->decoder.program->roots[SCOPE_PAYLOAD], &cursor->decoder.event);

	if (!payload.node || payload.node->class->kind != FIELD_STRUCT)
		return;
	for (size_t i = 0; i < payload.node->child_count && !example->field; i++) {
		struct field field = field_member(payload, i);

		if (field.node->class->kind == FIELD_INTEGER && !field_is_wide(field) &&
		    is_plain_word(node_name(field.node))) {
			example->field = node_name(field.node);
			example->value = field_integer(field);
		}
	}
}

static bool find_example(struct example *example, struct index *index, const struct census *census,
			 GError **error)
{
	struct filter *filter = filter_new(index->catalog);
	bool is_read = true;

	for (size_t i = 0;
	     i < MIN(census->names->len, MOST_NAMES_TRIED) && is_read && !example->field; i++) {
		example->name = filter->name =
			g_array_index(census->names, struct name_count, i).name;
		FOR_EACH (const struct chunk, chunk, index->chunks) {
			if (chunk_tally(chunk, TRACK_OF_NAME(filter->name), &(struct tally){0})) {
				is_read = chunk_read(index, chunk, filter, find_field, example,
						     error);
				break;
			}
		}
	}
	filter_free(filter);
	return is_read;
}

/* Ends a command with a path, quoted if the shell would read anything into it. */
static G_GNUC_PRINTF(3, 4) void put_command(struct buffer *out, const char *command,
					    const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	g_autofree char *path = g_strdup_vprintf(format, arguments);
	g_autofree char *quoted = g_shell_quote(path);

	va_end(arguments);
	buffer_printf(out, "  $ %s %s\n", command,
		      path[strspn(path, WORD_BYTES "/.:+=-")] ? quoted : path);
}

static void put_time_commands(struct buffer *out, struct span span)
{
	g_auto(scoped_buffer) middle = {0};

	buffer_put_integer(&middle, (span.last - span.first) / 2);
	buffer_puts(out, "\n  The first millisecond, and what occurs in the second half:\n");
	put_command(out, "head", "events/by-time/..+1ms/all.txt");
	put_command(out, "cut -f 1,2", "events/by-time/+%sns../classes.tsv",
		    buffer_string(&middle));
}

static void put_field_commands(struct buffer *out, const struct example *example, const char *stem)
{
	g_autofree char *jq =
		g_strdup_printf("jq -c -n 'limit(3; inputs.payload.%s)'", example->field);
	g_auto(scoped_buffer) value = {0};

	buffer_put_integer(&value, example->value);
	buffer_puts(out, "\n  The events in which a field has a value, and that field alone:\n");
	put_command(out, "head", "events/where/%s=%s/all.txt", example->field,
		    buffer_string(&value));
	put_command(out, jq, "events/by-class/%s.jsonl", stem);
}

bool put_readme(struct buffer *out, const struct session *session, const struct census *census,
		GError **error)
{
	char *const *stems = (char **)session->names->class_stems->pdata;
	struct example example = {0};

	if (!find_example(&example, session->index, census, error))
		return false;
	buffer_puts(out, tree);
	buffer_puts(out, "\n  What is here:\n");
	put_command(out, "cat", "summary.txt");
	put_command(out, "cut -f 1,2", "events/classes.tsv");
	if (census->events) {
		const char *stem = stems[g_array_index(census->names, struct name_count, 0).name];

		buffer_puts(out, "\n  The last events, and the most frequent ones as text and as a "
				 "table:\n");
		put_command(out, "tail", "events/all.txt");
		put_command(out, "head", "events/by-class/%s.txt", stem);
		put_command(out, "head", "events/by-class/%s.csv", stem);
	}
	if (!span_is_empty(census->span))
		put_time_commands(out, census->span);
	if (example.field)
		put_field_commands(out, &example, stems[example.name]);
	if (session->catalog->packets->len) {
		buffer_puts(out, "\n  A packet, field by field:\n");
		put_command(out, "head -n 30", "packets/0/layout");
	}
	return true;
}
