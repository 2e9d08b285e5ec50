#include "fs/tree/overview.h"

#include "core/query/statistics.h"
#include "fs/tree/answer_cache.h"
#include "fs/tree/answers.h"
#include "fs/tree/event_nodes.h"
#include "fs/tree/tree.h"
#include "render/reports/findings.h"
#include "render/reports/path_causes.h"
#include "render/reports/prose.h"
#include "render/value/cell_format.h"

#define MAX_ROWS 10
#define MAX_FIGURES 3
#define MAX_KEYS 2
#define PLAIN_BYTES G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_:-"

/* A name's slowest span stands out if it is this many times the median, and this much longer. */
#define OUTLIER_FACTOR 5
#define OUTLIER_NANOS 1000000
#define OUTLIER_MIN_COUNT 5

struct survey {
	const struct tree_node *node;
	GPtrArray *findings;
	nanos duration;
	GError *error;
};

/* A row of a table of statistics. */
struct group {
	struct cell cells[MAX_KEYS + STATISTICS_IN_ALL];
	size_t key_count;
};

/* A finding that is the top of `SELECTION/stats/VALUE/by/KEYS.txt`. */
struct ranking {
	const char *kind, *sentence, *selection, *value, *keys;
	const char *headings[MAX_FIGURES + 1]; /* the last is that of the keys */
	enum statistic figures[MAX_FIGURES];
	double least_share;	    /* of the trace's duration, that a row's sum must be */
	const char *path, *picture; /* the path is the table's own if it is NULL */
};

static const struct ranking rankings[] = {
	{"running",
	 "These processes used the most CPU time.",
	 "threads/where/sleeping_ns>=0",
	 "cpu_ns",
	 "process",
	 {"CPU time", "threads", "process"},
	 {STATISTIC_SUM, STATISTIC_COUNT},
	 0,
	 "threads.txt",
	 "spans/running/timeline.svg"},
	{"state",
	 "These threads were ready to run, but had to wait for a CPU.",
	 "spans/state/where/name=runnable",
	 "@duration",
	 "@comm",
	 {"in all", "longest", "thread"},
	 {STATISTIC_SUM, STATISTIC_MAX},
	 0.05,
	 "spans/state/where/name=runnable/stats/@duration/by/@comm,@behind.txt"},
	{"block",
	 "The disks took this long over a request.",
	 "spans/block",
	 "@duration",
	 "name",
	 {"requests", "median", "longest", "device"},
	 {STATISTIC_COUNT, STATISTIC_P50, STATISTIC_MAX},
	 0.01},
	{"io",
	 "These files moved the most bytes.",
	 "spans/io",
	 "@bytes",
	 "@file,name",
	 {"bytes", "calls", "file"},
	 {STATISTIC_SUM, STATISTIC_COUNT}},
	{"message",
	 "Messages took this long from their publication to a callback.",
	 "spans/message",
	 "@duration",
	 "name",
	 {"messages", "median", "longest", "topic"},
	 {STATISTIC_COUNT, STATISTIC_P50, STATISTIC_MAX}},
	{"callback",
	 "These callbacks took the most time.",
	 "spans/callback",
	 "@duration",
	 "@node,@topic",
	 {"in all", "calls", "longest", "node, topic"},
	 {STATISTIC_SUM, STATISTIC_COUNT, STATISTIC_MAX}},
	{"function",
	 "These functions took the most time, without that of the ones they called.",
	 "spans/function",
	 "@self",
	 "name",
	 {"in all", "calls", "function"},
	 {STATISTIC_SUM, STATISTIC_COUNT},
	 .picture = "spans/function/flame.svg"},
	{"heap",
	 "This memory was still allocated when the trace ended, and may have leaked.",
	 "spans/heap/unfinished",
	 "@bytes",
	 "@func",
	 {"bytes", "blocks", "allocated in"},
	 {STATISTIC_SUM, STATISTIC_COUNT},
	 .picture = "spans/heap/in-use.svg"},
};

/* The spans of these kinds are work that was asked for. A long system call is mostly idleness. */
static const char *const kinds_of_work[] = {"paired", "callback", "function"};

static bool has_kind(const struct survey *survey, const char *name)
{
	const struct span_kind *kind = span_kind_find(name);

	return kind &&
	       span_kind_is_declared(kind, survey->node->session->analyses->system->tracers);
}

/* A question that the trace cannot answer, or that passes a limit, just makes no finding. */
static void note_failure(struct survey *survey, GError *error)
{
	if (error && !survey->error && error->code != ERROR_INVALID &&
	    error->code != ERROR_NOT_FOUND && error->code != ERROR_TOO_LARGE)
		survey->error = error;
	else if (error)
		g_error_free(error);
}

static struct tree_node *resolve(const struct survey *survey, const char *path)
{
	g_autoptr(scoped_tree_node) node =
		survey->error ? NULL : tree_resolve(survey->node->session->tree, path, NULL);

	return node && tree_node_check(node, NULL) ? g_steal_pointer(&node) : NULL;
}

static struct result_table *ask(struct survey *survey, const char *selection, const char *value,
				const char *keys)
{
	g_autoptr(scoped_tree_node) node = resolve(survey, selection);
	GError *error = NULL;
	struct result_table *table =
		node ? answers_group(node->selection, (struct table_question){keys, value}, &error)
		     : NULL;

	note_failure(survey, error);
	return table;
}

/* Returns false past the last row. */
static bool read_group(const struct result_table *table, size_t row, struct group *group)
{
	if (!table || row >= table->rows->len)
		return false;
	group->key_count = table->key_count;
	result_table_read_row(table, row, group->cells);
	return true;
}

static int128 figure(const struct group *group, enum statistic statistic)
{
	return group->cells[group->key_count + statistic].integer;
}

static char *text_of_duration(nanos duration)
{
	struct buffer text = {0};

	prose_put_duration(&text, duration);
	return (char *)buffer_string(&text);
}

static char *text_of_count(int128 count)
{
	struct buffer text = {0};

	prose_put_count(&text, (uint64_t)CLAMP(count, 0, UINT64_MAX), NULL);
	return (char *)buffer_string(&text);
}

static char *text_of_keys(const struct group *group)
{
	struct buffer text = {0};

	for (size_t i = 0; i < group->key_count; i++) {
		if (group->cells[i].kind == CELL_TEXT) {
			buffer_puts(&text, text.length ? ", " : "");
			prose_put_name(&text, group->cells[i].text);
		}
	}
	buffer_puts(&text, text.length ? "" : "(unknown)");
	return (char *)buffer_string(&text);
}

/* Takes over the cells, which end with NULL or after MAX_FIGURES + 1. */
static void add_row(struct finding *finding, char *const cells[MAX_FIGURES + 2])
{
	g_ptr_array_add(finding->rows, g_memdup2(cells, (MAX_FIGURES + 2) * sizeof(*cells)));
}

#define ADD_ROW(finding, ...) add_row(finding, (char * [MAX_FIGURES + 2]){__VA_ARGS__})

static struct finding *add_finding(struct survey *survey, const char *sentence, const char *path)
{
	struct finding *finding = findings_add(survey->findings);

	buffer_puts(&finding->sentence, sentence);
	finding->path = g_strdup(path);
	return finding;
}

static void add_headings(struct finding *finding, const char *const headings[MAX_FIGURES + 1])
{
	ADD_ROW(finding, g_strdup(headings[0]), g_strdup(headings[1]), g_strdup(headings[2]),
		g_strdup(headings[3]));
}

static void describe_trace(struct survey *survey, const struct event_counts *counts)
{
	const struct trace_set *trace_set = survey->node->session->trace_set;
	struct buffer *out = &add_finding(survey, "", NULL)->sentence;
	g_autoptr(GHashTable) tracers = g_hash_table_new(g_str_hash, g_str_equal);

	prose_put_count(out, counts->events, "event");
	if (!time_range_is_empty(counts->time_range)) {
		survey->duration = counts->time_range.last - counts->time_range.first;
		buffer_puts(out, " in ");
		prose_put_duration(out, survey->duration);
	}
	prose_put_hosts(out, trace_set);
	FOR_EACH (const struct trace, trace, trace_set->traces) {
		const struct env_entry *name =
			trace_schema(trace) ? schema_env(trace_schema(trace), "tracer_name") : NULL;

		if (name && g_hash_table_size(tracers) < MAX_FIGURES &&
		    g_hash_table_add(tracers, (char *)name->value)) {
			buffer_puts(out,
				    g_hash_table_size(tracers) > 1 ? " and " : ", recorded by ");
			prose_put_name(out, bytes_of(name->value));
		}
	}
	if (!time_range_is_empty(counts->time_range)) {
		buffer_puts(out, ", from ");
		buffer_put_time(out, CLOCK_ISO_8601, counts->time_range.first);
	}
	buffer_putc(out, '.');
}

static struct buffer *add_warning(struct survey *survey, const char *path)
{
	struct finding *finding = add_finding(survey, "", path);

	finding->is_warning = true;
	return &finding->sentence;
}

static void find_losses(struct survey *survey, uint64_t kept)
{
	const struct session *session = survey->node->session;
	const GArray *losses = session->trace_set->losses;
	uint64_t events = 0, packets = 0, errors = session_count_errors(session, false);
	struct buffer *out;

	for (size_t i = 0; i < losses->len; i++) {
		events = saturating_add(events, g_array_index(losses, struct loss, i).events);
		packets = saturating_add(packets, g_array_index(losses, struct loss, i).packets);
	}
	if (events) {
		out = add_warning(survey, "problems.txt");
		prose_put_share(out, (double)events, (double)events + (double)kept);
		buffer_puts(out, " of the events were lost: the tracer discarded ");
		prose_put_count(out, events, NULL);
		buffer_puts(out, ". Figures count only what is left. Record fewer events, or with "
				 "larger buffers.");
	}
	if (packets) {
		out = add_warning(survey, "problems.txt");
		prose_put_share(out, (double)packets,
				(double)packets + session->trace_set->packets->len);
		buffer_puts(out, " of the packets are missing, with all their events: ");
		prose_put_count(out, packets, "packet");
		buffer_putc(out, '.');
	}
	if (errors) {
		out = add_warning(survey, "problems.txt");
		buffer_puts(out, "The trace is damaged, with ");
		prose_put_count(out, errors, "error");
		buffer_puts(out, ". Figures count only what could be read.");
	}
	if (!kept && !errors)
		buffer_puts(
			add_warning(survey, "summary.txt"),
			"The trace is empty. With LTTng, enable the events before `lttng start`, "
			"and run `lttng stop` before you copy the trace.");
}

/* Returns the directory of the spans of one name, in bytes that no shell changes. */
static char *path_of_name(const char *kind, struct bytes name)
{
	struct buffer path = {0};

	buffer_printf(&path, "spans/%s/where/name=", kind);
	for (size_t i = 0; i < name.size; i++) {
		uint8_t byte = name.data[i];

		/* Escapes are undone before a glob is read, so its own bytes need a backslash too.
		 */
		buffer_puts(&path, strchr("*?[\\", byte) ? "%5C" : "");
		buffer_printf(&path, strchr(PLAIN_BYTES, byte) ? "%c" : "%%%02X", byte);
	}
	if (strlen(strrchr(buffer_string(&path), '/') + 1) <= NAME_MAX)
		return path.data;
	buffer_clear(&path);
	return NULL;
}

static void explain_outlier(struct survey *survey, struct finding *finding, const char *path)
{
	g_autoptr(scoped_tree_node) node = has_kind(survey, "state") ? resolve(survey, path) : NULL;
	g_auto(scoped_path_causes) causes = {0};
	GError *error = NULL;

	if (!node ||
	    !path_causes_compute(&causes, survey->node->session->analyses, node->selection,
				 &error) ||
	    !causes.contrasts) {
		note_failure(survey, error);
		return;
	}
	buffer_puts(&finding->sentence, " The slow ones lose their time here.");
	add_headings(finding, (const char *[]){"slow", "typical", "cause", NULL});
	for (size_t i = 0; i < MIN(causes.all->len, MAX_ROWS); i++) {
		const struct path_cause *cause = &g_array_index(causes.all, struct path_cause, i);

		if (!i || cause->means[SPEED_SLOW] > cause->means[SPEED_TYPICAL])
			ADD_ROW(finding, text_of_duration(cause->means[SPEED_SLOW]),
				text_of_duration(cause->means[SPEED_TYPICAL]),
				g_strdup(cause->sentence));
	}
	g_free(finding->path);
	g_free(finding->picture);
	finding->path = g_strconcat(path, "/why.txt", NULL);
	finding->picture = g_strconcat(path, "/why/timeline.svg", NULL);
}

/* Of the names whose slowest span stands out, it takes the one that loses the most time so. */
static void find_outlier(struct survey *survey, const char *kind)
{
	g_autofree char *all = g_strconcat("spans/", kind, NULL);
	g_autoptr(scoped_result_table) names = ask(survey, all, "@duration", "name");
	struct group group, worst;
	nanos most_lost = 0;

	for (size_t row = 0; read_group(names, row, &group); row++) {
		nanos median = figure(&group, STATISTIC_P50), max = figure(&group, STATISTIC_MAX);
		nanos lost = MAX(figure(&group, STATISTIC_SUM) -
					 figure(&group, STATISTIC_COUNT) * median,
				 max - median);

		if (figure(&group, STATISTIC_COUNT) >= OUTLIER_MIN_COUNT &&
		    max >= OUTLIER_FACTOR * median && max >= median + OUTLIER_NANOS &&
		    lost > most_lost) {
			worst = group;
			most_lost = lost;
		}
	}
	if (!most_lost)
		return;

	g_autofree char *path = path_of_name(kind, worst.cells[0].text);
	g_autofree char *name = text_of_keys(&worst);
	struct finding *finding = add_finding(survey, name, NULL);

	buffer_puts(&finding->sentence, " usually takes ");
	prose_put_duration(&finding->sentence, figure(&worst, STATISTIC_P50));
	buffer_puts(&finding->sentence, ", but the slowest of ");
	prose_put_count(&finding->sentence, figure(&worst, STATISTIC_COUNT), NULL);
	buffer_puts(&finding->sentence, " took ");
	prose_put_duration(&finding->sentence, figure(&worst, STATISTIC_MAX));
	buffer_putc(&finding->sentence, '.');
	finding->path = g_strconcat(path ? path : all, "/slowest.txt", NULL);
	if (path) {
		finding->picture = g_strconcat(path, "/stats/@duration/over-time.svg", NULL);
		explain_outlier(survey, finding, path);
	}
}

static void rank(struct survey *survey, const struct ranking *ranking)
{
	g_autoptr(scoped_result_table) table =
		ask(survey, ranking->selection, ranking->value, ranking->keys);
	struct finding *finding = NULL;
	struct group group;

	if (read_group(table, 0, &group) && group.cells[0].kind == CELL_ABSENT &&
	    g_str_equal(ranking->keys, "process")) {
		struct ranking by_name = *ranking;

		by_name.sentence = "These threads used the most CPU time.";
		by_name.keys = "comm";
		by_name.headings[2] = "name";
		rank(survey, &by_name);
		return;
	}
	for (size_t row = 0;
	     read_group(table, row, &group) && (!finding || finding->rows->len <= MAX_ROWS);
	     row++) {
		char *cells[MAX_FIGURES + 2] = {0};
		size_t i = 0;

		if ((double)figure(&group, STATISTIC_SUM) <=
			    ranking->least_share * (double)survey->duration ||
		    (g_str_has_prefix(ranking->keys, "@file") &&
		     (group.cells[0].kind != CELL_TEXT ||
		      !prose_is_named_file(group.cells[0].text))))
			continue;
		if (!finding)
			add_headings(finding =
					     add_finding(survey, ranking->sentence, ranking->path),
				     ranking->headings);
		for (; i < MAX_FIGURES && ranking->headings[i + 1]; i++)
			cells[i] = ranking->figures[i] == STATISTIC_COUNT ||
						   g_str_equal(ranking->value, "@bytes")
					   ? text_of_count(figure(&group, ranking->figures[i]))
					   : text_of_duration(figure(&group, ranking->figures[i]));
		cells[i] = text_of_keys(&group);
		add_row(finding, cells);
	}
	if (finding && !finding->path)
		finding->path = g_strdup_printf("%s/stats/%s/by/%s.txt", ranking->selection,
						ranking->value, ranking->keys);
	if (finding)
		finding->picture = g_strdup(ranking->picture);
}

static void find_frequent_events(struct survey *survey, const struct event_counts *counts)
{
	struct finding *finding =
		add_finding(survey, "These events are the most frequent.", "events/classes.txt");

	finding->picture = g_strdup("events/timeline.svg");
	add_headings(finding, (const char *[]){"events", "name", NULL, NULL});
	for (size_t i = 0; i < MIN(counts->names->len, MAX_ROWS); i++) {
		const struct name_count *count =
			&g_array_index(counts->names, struct name_count, i);
		struct group group = {{cell_of_bytes(bytes_of(trace_set_name(
					      survey->node->session->trace_set, count->name)))},
				      1};

		ADD_ROW(finding, text_of_count(count->events), text_of_keys(&group));
	}
}

static void advise(struct survey *survey)
{
	if (!has_kind(survey, "state"))
		buffer_puts(
			&add_finding(survey,
				     "The trace does not show when threads ran or what they "
				     "waited for. With LTTng on Linux, these commands record that.",
				     "spans/README")
				 ->commands,
			prose_kernel_commands);
}

static void want_kinds(const struct survey *survey)
{
	const struct span_kind *kinds[G_N_ELEMENTS(rankings) + G_N_ELEMENTS(kinds_of_work) + 1] = {
		0};
	size_t count = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(rankings); i++)
		if (has_kind(survey, rankings[i].kind))
			kinds[count++] = span_kind_find(rankings[i].kind);
	for (size_t i = 0; i < G_N_ELEMENTS(kinds_of_work); i++)
		kinds[count++] = span_kind_find(kinds_of_work[i]);
	analyses_want(survey->node->session->analyses, kinds);
}

static GPtrArray *find_all(const struct tree_node *node, GError **error)
{
	g_auto(scoped_event_counts) counts = {0};
	g_autoptr(GPtrArray) findings = findings_new();
	struct survey survey = {node, findings};

	want_kinds(&survey);
	if (!event_nodes_count(node, &counts, error))
		return NULL;
	describe_trace(&survey, &counts);
	find_losses(&survey, counts.events);
	if (!counts.events)
		return g_steal_pointer(&findings);
	for (size_t i = 0; i < G_N_ELEMENTS(kinds_of_work); i++)
		find_outlier(&survey, kinds_of_work[i]);
	for (size_t i = 0; i < G_N_ELEMENTS(rankings); i++)
		if (has_kind(&survey, rankings[i].kind))
			rank(&survey, &rankings[i]);
	find_frequent_events(&survey, &counts);
	advise(&survey);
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

	g_autoptr(GPtrArray) findings = find_all(node, error);

	if (!findings)
		return false;
	findings_put_text(out, findings);
	answer_cache_store(node, source, out);
	return true;
}

bool overview_fill_html(const struct tree_node *node, struct buffer *out, GError **error)
{
	g_autoptr(GPtrArray) findings = find_all(node, error);
	g_auto(scoped_buffer) title = {0};
	struct survey survey = {node};

	if (!findings)
		return false;
	FOR_EACH (struct finding, finding, findings) {
		g_autoptr(scoped_tree_node) picture =
			finding->picture ? resolve(&survey, finding->picture) : NULL;
		GError *failure = NULL;

		finding->svg = picture ? tree_node_fill(picture, &failure) : NULL;
		note_failure(&survey, failure);
	}
	if (survey.error) {
		g_propagate_error(error, survey.error);
		return false;
	}
	buffer_puts(&title, "Overview of a trace");
	prose_put_hosts(&title, node->session->trace_set);
	findings_put_html(out, findings, buffer_string(&title));
	return true;
}
