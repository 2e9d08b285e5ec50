#include "fs/tree/overview.h"

#include "core/analyses/span_table.h"
#include "core/tracers/background.h"
#include "core/util/control_characters.h"
#include "fs/tree/answer_cache.h"
#include "fs/tree/event_nodes.h"
#include "fs/tree/overview_survey.h"
#include "render/reports/prose.h"
#include "render/reports/summary.h"

#define MAX_TRACERS 3
/* A pass over so much takes under a second. */
#define MAX_CHEAP_BYTES (64 * MIB)
/* A clock that reads less than this many seconds counts from a boot, whatever it claims. */
#define EARLIEST_DATE 315532800
#define LATEST_DATE 7258118400
/* A kernel's trace that covers less of the time than this leaves much unknown. */
#define LEAST_COVERED_SHARE 0.8

/* The kinds of span that the findings ask for, so that one pass can find them all. */
static const char *const kinds[] = {"running", "state",	   "io",       "block",
				    "message", "callback", "function", "heap"};

static const char first_commands[] = "  lttng create; lttng enable-event -u -a; lttng start\n"
				     "  ./program; lttng stop; lttng destroy\n";

static void put_tracers(struct buffer *out, const struct trace_set *trace_set)
{
	g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);

	FOR_EACH (const struct trace, trace, trace_set->traces) {
		const struct env_entry *name =
			trace_schema(trace) ? schema_env(trace_schema(trace), "tracer_name") : NULL;

		if (name && g_hash_table_size(names) < MAX_TRACERS &&
		    g_hash_table_add(names, (char *)name->value)) {
			buffer_puts(out, g_hash_table_size(names) > 1 ? " and " : ", recorded by ");
			prose_put_name(out, bytes_of(name->value));
		}
	}
}

static void describe_trace(struct survey *survey, const struct event_counts *counts)
{
	struct buffer *out = &findings_add(survey->findings[RANK_TRACE], "", NULL)->sentence;
	nanos seconds = counts->time_range.first / NANOS_PER_SECOND;

	prose_put_count(out, counts->events, "event");
	if (!time_range_is_empty(counts->time_range)) {
		survey->duration = counts->time_range.last - counts->time_range.first;
		buffer_puts(out, " in ");
		prose_put_duration(out, survey->duration);
	}
	prose_put_hosts(out, survey->session->trace_set);
	put_tracers(out, survey->session->trace_set);
	if (EARLIEST_DATE <= seconds && seconds <= LATEST_DATE) {
		g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc((int64_t)seconds);
		g_autofree char *text = g_date_time_format(date, "%F %T");

		buffer_printf(out, " at %s UTC", text);
	}
	buffer_putc(out, '.');
}

static struct finding *warn(struct survey *survey, const char *sentence, const char *path)
{
	struct finding *finding = findings_add(survey->findings[RANK_WARNING], sentence, path);

	finding->is_warning = true;
	return finding;
}

static void find_losses(struct survey *survey, uint64_t kept)
{
	const struct session *session = survey->session;
	struct loss total = summary_total_loss(session->trace_set->losses);
	uint64_t events = total.events, packets = total.packets;
	uint64_t errors = session_count_errors(session, false);
	struct buffer *out;

	if (events) {
		out = &warn(survey, "", "problems.txt")->sentence;
		prose_put_share(out, (double)events, (double)events + (double)kept);
		buffer_puts(out, " of the events were lost: the tracer discarded ");
		prose_put_count(out, events, NULL);
		buffer_puts(out, ". Figures count only what is left. Record fewer events, or with "
				 "larger buffers.");
	}
	if (packets) {
		out = &warn(survey, "", "problems.txt")->sentence;
		prose_put_share(out, (double)packets,
				(double)packets + session->trace_set->packets->len);
		buffer_puts(out, " of the packets are missing, with all their events: ");
		prose_put_count(out, packets, "packet");
		buffer_putc(out, '.');
	}
	if (errors) {
		out = &warn(survey, "The trace is damaged, with ", "problems.txt")->sentence;
		prose_put_count(out, errors, "error");
		buffer_puts(out, ". Figures count only what could be read.");
	}
	if (!kept && !errors && session->trace_set->options.follow)
		warn(survey, "The trace is still empty. A tracer writes only whole packets.",
		     "summary.txt");
	else if (!kept && !errors)
		warn(survey,
		     "The trace is empty. With LTTng, enable the events before the start, and "
		     "stop before you copy the trace.",
		     "summary.txt")
			->commands = first_commands;
}

static void compare_clocks(struct survey *survey)
{
	struct session *session = survey->session;
	GError *error = NULL;

	if (problems_have(session->index->problems, PROBLEM_BACKWARDS))
		warn(survey, "Time goes backwards in a stream, so some durations may be false.",
		     "problems.txt");
	if (session->trace_set->traces->len < 2 ||
	    (session->synced && session->synced->shifts->len))
		return;

	g_autoptr(scoped_clock_offsets) offsets = clock_offsets_find(session->analyses, &error);

	survey_note_failure(survey, error);
	if (!offsets || !offsets->disagreement)
		return;

	struct buffer *out =
		&warn(survey, "The clocks of the hosts disagree: a packet seems to arrive up to ",
		      "clocks.tsv")
			 ->sentence;

	prose_put_duration(out, offsets->disagreement);
	buffer_puts(out, offsets->shifts->len
				 ? " before it is sent. Mount with -o sync to correct them."
				 : " before it is sent, and -o sync cannot correct that.");
}

/* A flight recording keeps less of the kernel's events than of a program's, which are fewer. */
static void check_coverage(struct survey *survey)
{
	const struct hosts *hosts = &survey->session->analyses->system->hosts;
	const struct host *host = hosts->all->len == 1 ? host_at(hosts, 0) : NULL;

	if (!host || host->kernel == NO_INDEX || host->begin == NO_VALUE ||
	    (double)host->end - (double)host->begin >=
		    LEAST_COVERED_SHARE * (double)survey->duration)
		return;

	struct buffer *out =
		&warn(survey, "The kernel's trace covers only ", "summary.txt")->sentence;

	prose_put_duration(out, (nanos)host->end - host->begin);
	buffer_puts(out, " of this time. What threads did in the rest is unknown.");
}

static void check_switches(struct survey *survey)
{
	g_auto(scoped_buffer) hint = {0};

	span_table_hint_switches(survey->session->analyses, &hint);
	if (hint.length)
		buffer_append(&warn(survey, "", "threads.txt")->sentence, hint.data,
			      hint.length - 1);
}

static void find_frequent_events(struct survey *survey, const struct event_counts *counts)
{
	struct finding *finding =
		findings_add(survey->findings[RANK_EVENTS], "These events are the most frequent.",
			     "events/classes.txt");
	g_auto(scoped_buffer) cells = {0};

	finding->pictures[0] = survey->duration ? g_strdup("events/timeline.svg") : NULL;
	finding_add_row(finding, "events\tname");
	for (size_t i = 0; i < MIN(counts->names->len, MAX_FINDING_ROWS); i++) {
		const struct name_count *count =
			&g_array_index(counts->names, struct name_count, i);

		cells.length = 0;
		prose_put_count(&cells, count->events, NULL);
		buffer_putc(&cells, '\t');
		prose_put_name(&cells,
			       bytes_of(trace_set_name(survey->session->trace_set, count->name)));
		finding_add_row(finding, buffer_string(&cells));
	}
}

/* LTTng's commands are of no use on a microcontroller. */
static bool may_be_of_linux(const struct trace_set *trace_set)
{
	bool may_be = false;

	FOR_EACH (const struct trace, trace, trace_set->traces) {
		const struct schema *schema = trace_schema(trace);
		const struct env_entry *name = schema ? schema_env(schema, "tracer_name") : NULL;

		may_be |= name && (g_str_has_prefix(name->value, "lttng") ||
				   g_str_equal(name->value, "perf"));
	}
	return may_be;
}

static void advise(struct survey *survey)
{
	GPtrArray *advice = survey->findings[RANK_ADVICE];
	bool says_little = true;

	for (enum finding_rank rank = RANK_OUTLIER; rank <= RANK_SYSTEM; rank++)
		says_little &= !survey->findings[rank]->len;
	if (survey->refusal) {
		struct finding *finding = warn(survey, "A finding may be missing, because ", NULL);

		control_escape_all(&finding->sentence, survey->refusal->message,
				   strlen(survey->refusal->message));
		buffer_putc(&finding->sentence, '.');
	}
	if (may_be_of_linux(survey->session->trace_set) && !survey_has_kind(survey, "wakeup"))
		findings_add(advice,
			     "The trace does not show what threads waited for. These commands "
			     "record that.",
			     "spans/README")
			->commands = prose_kernel_commands;
	else if (says_little)
		findings_add(advice,
			     "Nothing here tells how long something took. Two events of one thread "
			     "that are named X_begin and X_end would. With LTTng on Linux, so "
			     "would these.",
			     "spans/README")
			->commands = prose_kernel_commands;
}

static void want_kinds(const struct survey *survey)
{
	const struct span_kind *wanted[G_N_ELEMENTS(kinds) + 2] = {0};

	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		wanted[i] = span_kind_find(kinds[i]);
	if (g_hash_table_size(survey->program_pairs))
		wanted[G_N_ELEMENTS(kinds)] = &paired_kind;
	analyses_want(survey->session->analyses, wanted);
}

static void draw_pictures(struct survey *survey, struct finding *finding)
{
	for (size_t i = 0; i < MAX_FINDING_PICTURES; i++) {
		g_autoptr(scoped_tree_node) picture = survey_resolve(survey, finding->pictures[i]);
		GError *error = NULL;
		g_autoptr(GBytes) svg = picture ? tree_node_fill(picture, &error) : NULL;

		survey_note_failure(survey, error);
		if (svg)
			finding_add_figure(finding, svg);
	}
}

static GPtrArray *find_all(const struct tree_node *node, bool has_pictures, GError **error)
{
	g_auto(scoped_event_counts) counts = {0};
	g_autoptr(GHashTable) pairs =
		background_find_other_pairs(node->session->analyses->system->tracers);
	struct survey survey = {node->session, .program_pairs = pairs};

	want_kinds(&survey);
	if (!event_nodes_count(node, &counts, error))
		return NULL;

	g_autoptr(GPtrArray) findings = findings_new();

	for (enum finding_rank rank = 0; rank < RANK_COUNT; rank++)
		survey.findings[rank] = findings_new();
	describe_trace(&survey, &counts);
	find_losses(&survey, counts.events);
	if (counts.events) {
		compare_clocks(&survey);
		survey_system(&survey);
		check_coverage(&survey);
		check_switches(&survey);
		survey_spans(&survey);
		find_frequent_events(&survey, &counts);
		advise(&survey);
	}
	for (enum finding_rank rank = 0; rank < RANK_COUNT; rank++)
		g_ptr_array_extend_and_steal(findings, survey.findings[rank]);
	for (size_t i = 0; has_pictures && i < findings->len; i++)
		draw_pictures(&survey, findings->pdata[i]);
	g_clear_error(&survey.refusal);
	if (!survey.error)
		return g_steal_pointer(&findings);
	g_propagate_error(error, survey.error);
	return NULL;
}

bool overview_fill_text(const struct tree_node *node, struct buffer *out, GError **error)
{
	g_autoptr(scoped_record_source) source = selection_source(node->selection);

	source->scan.needs = RECORD_NEEDS_THREAD | RECORD_NEEDS_SYMBOLS;
	if (answer_cache_load(node, source, out))
		return true;

	g_autoptr(GPtrArray) findings = find_all(node, false, error);

	if (!findings)
		return false;
	findings_put_text(out, findings);
	answer_cache_store(node, source, out);
	return true;
}

bool overview_fill_html(const struct tree_node *node, struct buffer *out, GError **error)
{
	g_autoptr(GPtrArray) findings = find_all(node, true, error);
	g_auto(scoped_buffer) title = {0};

	if (!findings)
		return false;
	buffer_puts(&title, "Overview of a trace");
	prose_put_hosts(&title, node->session->trace_set);
	findings_put_html(out, findings, buffer_string(&title));
	return true;
}

/* The first pass of a mount finds every kind but those that need symbols. */
bool overview_is_cheap(const struct session *session)
{
	uint64_t bytes = 0;

	FOR_EACH (const struct stream_file, file, session->trace_set->files)
		bytes += stream_file_size(file);
	for (size_t i = 0; i < G_N_ELEMENTS(kinds) && bytes > MAX_CHEAP_BYTES; i++) {
		const struct span_kind *kind = span_kind_find(kinds[i]);

		if (kind->uses_symbols &&
		    span_kind_is_declared(kind, session->analyses->system->tracers))
			return false;
	}
	return true;
}
