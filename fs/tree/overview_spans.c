/*
 * The findings on spans: those whose slowest stand out, and those that take the most.
 */
#include "core/query/statistics.h"
#include "core/tracers/background.h"
#include "fs/tree/answers.h"
#include "fs/tree/overview_survey.h"
#include "render/reports/path_causes.h"
#include "render/reports/prose.h"

#define MAX_FIGURES 3
#define MAX_KEYS 2

/* A name's slowest span stands out if it is this many times the median, and this much longer. */
#define OUTLIER_FACTOR 5
#define OUTLIER_NANOS 1000000
#define OUTLIER_MIN_COUNT 5

#define SYNCS "spans/io/where/name=sync"

/* A row of a table of statistics. */
struct group {
	struct cell cells[MAX_KEYS + STATISTICS_IN_ALL];
	size_t key_count;
};

/* A finding that is the top of `SELECTION/stats/VALUE/by/KEYS.txt`. */
static const struct ranking {
	const char *sentence, *selection, *value, *keys;
	const char *headings; /* one for each figure, and then that of the keys */
	enum statistic figures[MAX_FIGURES];
	const char *picture;
	double least_share;	      /* of the trace's duration, that a row's sum must be */
	const char *keys_among_hosts; /* if each host has its own things of these names */
} rankings[] = {
	{"This memory was still allocated when the trace ended, and may have leaked.",
	 "spans/heap/unfinished",
	 "@bytes",
	 "@func,name",
	 "bytes\tblocks\tallocated in, by",
	 {STATISTIC_SUM, STATISTIC_COUNT},
	 "spans/heap/in-use.svg"},
	{"Messages took this long from their publication to a callback.",
	 "spans/message",
	 "@duration",
	 "name",
	 "messages\tmedian\tlongest\ttopic",
	 {STATISTIC_COUNT, STATISTIC_P50, STATISTIC_MAX},
	 "spans/message/stats/@duration/over-time.svg"},
	{"These callbacks took the most time.",
	 "spans/callback",
	 "@duration",
	 "@node,@topic",
	 "in all\tcalls\tlongest\tnode, topic",
	 {STATISTIC_SUM, STATISTIC_COUNT, STATISTIC_MAX}},
	{"These functions took the most time, without that of the ones they called.",
	 "spans/function",
	 "@self",
	 "name",
	 "in all\tcalls\tfunction",
	 {STATISTIC_SUM, STATISTIC_COUNT},
	 "spans/function/flame.svg"},
	{"These pairs of events took the most time.",
	 "spans/paired",
	 "@duration",
	 "name",
	 "in all\tspans\tlongest\tname",
	 {STATISTIC_SUM, STATISTIC_COUNT, STATISTIC_MAX}},
	{"The disks took this long over a request.",
	 "spans/block",
	 "@duration",
	 "name",
	 "requests\tmedian\tlongest\tdevice",
	 {STATISTIC_COUNT, STATISTIC_P50, STATISTIC_MAX},
	 .least_share = 0.01,
	 .keys_among_hosts = "name,@host"},
};

/* These spans are work that was asked for. Any other long system call is mostly idleness. */
static const char *const selections_of_work[] = {"spans/paired", "spans/callback", "spans/function",
						 SYNCS};

static struct result_table *ask(struct survey *survey, const char *selection, const char *value,
				const char *keys)
{
	if ((g_str_equal(selection, "spans/paired") && !g_hash_table_size(survey->program_pairs)) ||
	    (g_str_equal(selection, SYNCS) && !survey->has_syncs))
		return NULL;

	g_autoptr(scoped_tree_node) node = survey_resolve(survey, selection);
	GError *error = NULL;
	struct result_table *table =
		node ? answers_group(node->selection, (struct table_question){keys, value}, &error)
		     : NULL;

	survey_note_failure(survey, error);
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

static bool is_background(const struct survey *survey, const char *selection,
			  const struct group *group)
{
	bool is_paired = g_str_equal(selection, "spans/paired");
	struct bytes name = group->cells[0].text;

	if (!is_paired && !g_str_equal(selection, "spans/function"))
		return false;

	g_autofree char *text = g_strndup((const char *)name.data, name.size);

	return background_has_name(name) ||
	       (is_paired && !g_hash_table_contains(survey->program_pairs, text));
}

static void put_keys(struct buffer *out, const struct group *group)
{
	size_t start = out->length;

	for (size_t i = 0; i < group->key_count; i++) {
		if (group->cells[i].kind == CELL_TEXT) {
			buffer_puts(out, out->length > start ? ", " : "");
			prose_put_name(out, group->cells[i].text);
		}
	}
	buffer_puts(out, out->length > start ? "" : "(unknown)");
}

static bool explain_outlier(struct survey *survey, struct finding *finding, const char *path)
{
	g_autoptr(scoped_tree_node) node =
		survey_has_kind(survey, "state") ? survey_resolve(survey, path) : NULL;
	g_auto(scoped_path_causes) causes = {0};
	g_auto(scoped_buffer) text = {0};
	GError *error = NULL;

	if (!node ||
	    !path_causes_compute(&causes, survey->session->analyses, node->selection, &error) ||
	    !causes.contrasts) {
		survey_note_failure(survey, error);
		return false;
	}
	finding_add_row(finding, "slow\ttypical\twhere the slow ones lose their time");
	for (size_t i = 0; i < causes.all->len; i++) {
		const struct path_cause *cause = &g_array_index(causes.all, struct path_cause, i);

		text.length = 0;
		prose_put_duration(&text, cause->means[SPEED_SLOW]);
		buffer_putc(&text, '\t');
		prose_put_duration(&text, cause->means[SPEED_TYPICAL]);
		buffer_printf(&text, "\t%s", cause->sentence);
		if (!i || cause->means[SPEED_SLOW] > cause->means[SPEED_TYPICAL])
			finding_add_row(finding, buffer_string(&text));
	}
	text.length = 0;
	path_causes_put_slowest(&text, &causes, node->selection);
	finding->path = g_strconcat(path, "/why.txt", NULL);
	finding->pictures[0] = g_strconcat(path, buffer_string(&text), "/why/timeline.svg", NULL);
	finding->pictures[1] = g_strconcat(path, "/why/flame.svg", NULL);
	return true;
}

/* Of the names whose slowest span stands out, it takes the one that loses the most time so. */
static void find_outlier(struct survey *survey, const char *selection)
{
	bool is_of_syncs = g_str_equal(selection, SYNCS);
	g_autoptr(scoped_result_table) names =
		ask(survey, selection, "@duration", is_of_syncs ? "@file" : "name");
	struct group group, worst;
	nanos most_lost = 0;

	for (size_t row = 0; read_group(names, row, &group); row++) {
		nanos count = figure(&group, STATISTIC_COUNT);

		if (count < OUTLIER_MIN_COUNT || group.cells[0].kind != CELL_TEXT)
			continue;

		nanos median = figure(&group, STATISTIC_P50), max = figure(&group, STATISTIC_MAX),
		      lost = MAX(figure(&group, STATISTIC_SUM) - count * median, max - median);

		if (max >= OUTLIER_FACTOR * median && max >= median + OUTLIER_NANOS &&
		    lost > most_lost && !is_background(survey, selection, &group)) {
			worst = group;
			most_lost = lost;
		}
	}
	if (!most_lost)
		return;

	g_autofree char *path =
		survey_path_where(selection, is_of_syncs ? "@file" : "name", worst.cells[0].text);
	struct finding *finding =
		findings_add(survey->findings[RANK_OUTLIER], is_of_syncs ? "A sync of " : "", NULL);
	struct buffer *out = &finding->sentence;

	put_keys(out, &worst);
	buffer_puts(out, " usually takes ");
	prose_put_duration(out, figure(&worst, STATISTIC_P50));
	buffer_puts(out, ", but the slowest of ");
	prose_put_count(out, figure(&worst, STATISTIC_COUNT), NULL);
	buffer_puts(out, " took ");
	prose_put_duration(out, figure(&worst, STATISTIC_MAX));
	buffer_putc(out, '.');
	/* A ranking of the only name would add nothing. */
	if (g_str_equal(selection, "spans/paired") && g_hash_table_size(survey->program_pairs) == 1)
		g_hash_table_remove_all(survey->program_pairs);
	if (!explain_outlier(survey, finding, path)) {
		finding->path = g_strconcat(path ? path : selection, "/slowest.txt", NULL);
		finding->pictures[0] =
			path ? g_strconcat(path, "/stats/@duration/over-time.svg", NULL) : NULL;
	}
}

static void add_ranked_row(struct finding *finding, const struct ranking *ranking,
			   const struct group *group)
{
	g_auto(scoped_buffer) cells = {0};

	for (size_t i = 0; i + 1 < g_strv_length(finding->rows->pdata[0]); i++) {
		int128 number = figure(group, ranking->figures[i]);

		if (ranking->figures[i] == STATISTIC_COUNT || g_str_equal(ranking->value, "@bytes"))
			prose_put_count(&cells, number, NULL);
		else
			prose_put_duration(&cells, number);
		buffer_putc(&cells, '\t');
	}
	put_keys(&cells, group);
	finding_add_row(finding, buffer_string(&cells));
}

static void rank(struct survey *survey, const struct ranking *ranking)
{
	const char *keys = ranking->keys_among_hosts && survey_has_hosts(survey)
				   ? ranking->keys_among_hosts
				   : ranking->keys;
	g_autoptr(scoped_result_table) table =
		ask(survey, ranking->selection, ranking->value, keys);
	g_autofree char *path =
		g_strdup_printf("%s/stats/%s/by/%s.txt", ranking->selection, ranking->value, keys);
	struct finding *finding = NULL;
	struct group group;

	for (size_t row = 0;
	     read_group(table, row, &group) && (!finding || finding->rows->len <= MAX_FINDING_ROWS);
	     row++) {
		if ((double)figure(&group, STATISTIC_SUM) <=
			    ranking->least_share * (double)survey->duration ||
		    is_background(survey, ranking->selection, &group))
			continue;
		if (!finding) {
			finding = findings_add(
				survey->findings[ranking->least_share > 0 ? RANK_SYSTEM
									  : RANK_PROGRAM],
				ranking->sentence, path);
			finding->pictures[0] = g_strdup(ranking->picture);
			finding_add_row(finding, ranking->headings);
			if (group.cells[0].kind == CELL_TEXT && group.cells[0].text.size > 2 &&
			    !memcmp(group.cells[0].text.data, "0x", 2))
				buffer_puts(&finding->sentence, " For their names, mount with -o "
								"symbols=FILE or -o sysroot=DIR.");
		}
		add_ranked_row(finding, ranking, &group);
	}
}

void survey_spans(struct survey *survey)
{
	for (size_t i = 0; i < G_N_ELEMENTS(selections_of_work); i++)
		find_outlier(survey, selections_of_work[i]);
	for (size_t i = 0; i < G_N_ELEMENTS(rankings); i++)
		rank(survey, &rankings[i]);
}
