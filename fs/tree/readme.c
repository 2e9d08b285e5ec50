#include "fs/tree/readme.h"

#include "core/analyses/span_kinds.h"
#include "core/index/chunk_reader.h"
#include "fs/tree/event_nodes.h"
#include "render/events/columns.h"

#define MAX_NAMES_TRIED 8
#define MAX_TIME_STEPS 40
#define MAX_FIELD_BYTES 64
#define WORD_BYTES G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_"

/* An example is a class name, and a field and value of it that `where/` finds. */
struct example {
	uint32_t name;
	const char *field;
	int128 value;
};

/* clang-format off */
static const char introduction[] =
	"This is a Common Trace Format trace, which ctffs shows as files.\n"
	"\n"
	"  overview.txt          start here: what deserves a look, on one screen\n"
	"  summary.txt           the tracer, clocks, time span, streams and losses\n"
	"  problems.txt          damage, losses and failed reads; empty if all is well\n"
	"  metadata.txt          the metadata, as text\n"
	"  clocks.tsv            how far the clocks of several hosts differ; -o sync corrects it\n"
	"  threads.tsv           each thread, with its events and its CPU time\n"
	"  threads/              the same as a selection; threads/by-name/ has a link to each\n"
	"  packets.tsv           one row for each packet\n"
	"  packets/N/            header, events.txt, layout (every field and its bytes), raw\n"
	"  streams/PATH/         events.txt, raw and packets/ of one stream file\n"
	"  spans/KIND/           the times from a begin event to its end; see spans/README\n"
	"    why.txt             where their time went, and what makes the slow ones slow\n"
	"    timeline.svg        a lane for each thread or CPU\n"
	"  events/\n"
	"    all.txt             every event, merged by time\n"
	"    by-class/NAME.txt   the events of one name\n"
	"    classes.tsv         the names, with their counts and fields\n"
	"    timeline.svg        the rate of events over time\n"
	"    by-time/FROM..TO/   the same entries, for a window of time\n"
	"    where/EXPRESSION/   the same entries, for the events that match\n"
	"    columns/FIELDS.tsv  those fields of each event\n"
	"    count-by/KEYS.tsv   the number of events with each value of those fields\n"
	"    stats/FIELD/        the sum, percentiles and histogram of a field\n"
	"\n"
	"by-time/, where/, columns/, count-by/ and stats/ list as empty: name what you want.\n"
	"Selections nest in any order. One that makes no sense holds an error.txt that says\n"
	"why, and one that is empty by a likely mistake holds a hint.txt.\n"
	"\n"
	"  times        19:34:38.123   2024-04-05T19:34:38Z   1712345678.123   +1.5s   -200ms\n"
	"  windows      +1s..+2s   +1s,10ms (from, length)   +1s~5ms (time, radius)\n"
	"  expressions  @tid=42   ret<0   name=syscall_*   fd=3..9   comm=\"a b\"   ! && || ( )\n"
	"\n"
	"A slash within an expression is written %2F, as in where/filename=%2Fetc%2Fpasswd.\n"
	"Subtract elapsed_ns and not time_ns, since awk and jq 1.6 round numbers above 2^53.\n"
	"\n"
	"These names open although no listing shows them:\n"
	"\n"
	"  report.html                 the overview with pictures, to send to a colleague\n"
	"  overview.txt                in a large trace of functions, callbacks or the heap\n"
	"  .jsonl .csv .tsv .parquet   in place of .txt, for any file of events\n"
	"  ctf/                        a selection of events as a trace; copy it with cp -r\n"
	"  perfetto.json               a selection for ui.perfetto.dev\n"
	"  parts/K-of-N/               one of N equal parts of a selection\n"
	"\n"
	"Try these commands in this directory.\n";
/* clang-format on */

static bool is_plain_word(const char *name)
{
	for (size_t i = 0; name && i < FIXED_COLUMN_COUNT; i++)
		if (!strcmp(name, fixed_columns[i]))
			return false;
	return name && *name && !g_ascii_isdigit(*name) && !name[strspn(name, WORD_BYTES)] &&
	       strlen(name) <= MAX_FIELD_BYTES;
}

static void find_field(void *context, const struct record *record)
{
	struct stream_cursor *cursor = record->cursor;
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

static bool find_example(struct example *example, struct event_index *index,
			 const struct event_counts *event_counts, GError **error)
{
	struct filter *filter = filter_new(index->trace_set);
	bool is_read = true;

	for (size_t i = 0;
	     i < MIN(event_counts->names->len, MAX_NAMES_TRIED) && is_read && !example->field;
	     i++) {
		example->name = filter->name =
			g_array_index(event_counts->names, struct name_count, i).name;

		const struct chunk *chunk;

		for (size_t number = 0; (chunk = index_chunk(index, number)); number++) {
			if (chunk_find_total(chunk, SIZE_COUNTER_OF_NAME(filter->name),
					     &(struct chunk_total){0})) {
				is_read = chunk_read(index, chunk, filter, find_field, example,
						     error);
				break;
			}
		}
	}
	filter_free(filter);
	return is_read;
}

/* Appends a command that ends with a path. The path is quoted if the shell would change it. */
static G_GNUC_PRINTF(3, 4) void put_command(struct buffer *out, const char *command,
					    const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	g_autofree char *path = g_strdup_vprintf(format, arguments);
	g_autofree char *quoted = g_shell_quote(path);

	va_end(arguments);
	buffer_printf(out, "  $ %s %s\n", command,
		      path[strspn(path, WORD_BYTES "/.:+=-@,")] ? quoted : path);
}

/* Returns a step that divides a duration into at most MAX_TIME_STEPS, or else the longest step. */
static const char *time_step_for(nanos duration)
{
	static const char *const steps[] = {"1us",   "10us", "100us", "1ms",  "10ms",
					    "100ms", "1s",   "10s",   "100s", "1000s"};
	size_t step = 0;

	for (nanos length = 1000;
	     step + 1 < G_N_ELEMENTS(steps) && duration > MAX_TIME_STEPS * length; length *= 10)
		step++;
	return steps[step];
}

static void put_time_commands(struct buffer *out, struct time_range time_range)
{
	g_auto(scoped_buffer) middle = {0};

	buffer_put_integer(&middle, (time_range.last - time_range.first) / 2);
	buffer_puts(
		out,
		"\n  What happened in the first millisecond, in the second half, and over time?\n");
	put_command(out, "head", "events/by-time/..+1ms/all.txt");
	put_command(out, "cut -f 1,2", "events/by-time/+%sns../classes.tsv",
		    buffer_string(&middle));
	put_command(out, "cat", "events/count-by/@elapsed:%s.txt",
		    time_step_for(time_range.last - time_range.first));
}

static void put_field_commands(struct buffer *out, const struct example *example, const char *stem)
{
	g_autofree char *jq =
		g_strdup_printf("jq -c -n 'limit(3; inputs.payload.%s)'", example->field);
	g_auto(scoped_buffer) value = {0};

	buffer_put_integer(&value, example->value);
	buffer_puts(out,
		    "\n  Which events have a value in a field, and which values does it take?\n");
	put_command(out, "head", "events/where/%s=%s/all.txt", example->field,
		    buffer_string(&value));
	put_command(out, "cat", "events/stats/%s/summary.txt", example->field);
	put_command(out, "head", "events/columns/@time,name,%s.tsv", example->field);
	put_command(out, jq, "events/by-class/%s.jsonl", stem);
}

static bool has_spans(const struct session *session, const char *kind)
{
	return span_kind_is_declared(span_kind_find(kind), session->analyses->system->tracers);
}

/* The kinds come in the order in which they are likely to tell what is slow. */
static void put_span_commands(struct buffer *out, const struct session *session)
{
	static const char *const kinds[] = {"function", "callback", "syscall", "paired",
					    "block",	"irq",	    "softirq"};
	bool is_first = true;

	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
		if (!has_spans(session, kinds[i]))
			continue;
		if (is_first) {
			buffer_printf(
				out, "\n  What is slow? (spans/%s/flame.svg is a picture of it.)\n",
				kinds[i]);
			put_command(out, "head -n 3", "spans/%s/slowest.txt", kinds[i]);
		}
		put_command(out, "head", "spans/%s/names.txt", kinds[i]);
		is_first = false;
	}
	if (is_first) {
		buffer_puts(out, "\n  Which events must be recorded to learn what is slow?\n");
		put_command(out, "cat", "spans/README");
	}
}

static void put_symbol_advice(struct buffer *out, const struct session *session)
{
	if (has_spans(session, "function") && !session->options->symbols.symbols_path)
		buffer_puts(
			out,
			"\n  If functions show as bare addresses, mount with -o symbols=FILE (the\n"
			"  program, or the output of nm), or -o sysroot=DIR for LTTng's "
			"binaries.\n");
}

static bool has_threads(const struct session *session)
{
	g_autoptr(GPtrArray) classes = trace_set_event_classes(session->trace_set);

	FOR_EACH (struct event_class, class, classes) {
		const struct class_context *context =
			tracers_context(session->analyses->system->tracers, class);

		if (context->fields[CONTEXT_TID] || context->fields[CONTEXT_VTID])
			return true;
	}
	return has_spans(session, "running");
}

static void put_thread_commands(struct buffer *out, const struct session *session)
{
	if (has_threads(session)) {
		buffer_puts(out, "\n  Which threads ran, and what did each of them do?\n");
		put_command(out, "head", "threads.txt");
		put_command(out, "head", "events/count-by/@comm,name.txt");
	}
}

static void put_questions(struct buffer *out, const struct session *session)
{
	static const char *const questions[][3] = {
		{"state", "What were the threads waiting for?",
		 "spans/state/where/name=sleeping/stats/@duration/by/@comm,@cause.txt"},
		{"wakeup", "Who waited for a CPU?", "spans/wakeup/stats/@duration/by/@comm.txt"},
		{"io", "Which files were read and written most?",
		 "spans/io/stats/@bytes/by/@file,name.txt"},
		{"heap", "What leaked?", "spans/heap/unfinished/stats/@bytes/by/@func.txt"},
		{"message", "How late do messages arrive?", "spans/message/names.txt"},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(questions); i++) {
		if (has_spans(session, questions[i][0])) {
			buffer_printf(out, "\n  %s\n", questions[i][1]);
			put_command(out, "head", "%s", questions[i][2]);
		}
	}
}

static bool put_readme(struct buffer *out, const struct session *session,
		       const struct event_counts *event_counts, GError **error)
{
	struct example example = {0};

	if (!find_example(&example, session->index, event_counts, error))
		return false;
	buffer_puts(out, introduction);
	buffer_puts(out, "\n  What is in the trace?\n");
	put_command(out, "cat", "overview.txt");
	put_command(out, "cat", "summary.txt");
	put_command(out, "cut -f 1,2", "events/classes.tsv");
	if (event_counts->events) {
		const char *stem = file_names_class_stem(
			session->names,
			g_array_index(event_counts->names, struct name_count, 0).name);

		buffer_puts(out, "\n  What were the last events, and the most frequent ones?\n");
		put_command(out, "tail", "events/all.txt");
		put_command(out, "head", "events/by-class/%s.txt", stem);
		put_command(out, "head", "events/by-class/%s.csv", stem);
		put_span_commands(out, session);
		put_symbol_advice(out, session);
		put_thread_commands(out, session);
		put_questions(out, session);
	}
	if (!time_range_is_empty(event_counts->time_range))
		put_time_commands(out, event_counts->time_range);
	if (example.field)
		put_field_commands(out, &example,
				   file_names_class_stem(session->names, example.name));
	if (session->trace_set->packets->len) {
		buffer_puts(out, "\n  What are the fields and bytes of a packet?\n");
		put_command(out, "head -n 30", "packets/0/layout");
	}
	return true;
}

bool readme_fill(const struct tree_node *node, struct buffer *out, GError **error)
{
	g_auto(scoped_event_counts) counts = {0};

	return event_nodes_count(node, &counts, error) &&
	       put_readme(out, node->session, &counts, error);
}
