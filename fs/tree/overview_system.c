/*
 * The findings on threads and files. They leave out the tracer's own threads, which no expression
 * can name, and they need only sums. So they add up the spans themselves, which also saves the
 * pass in which threads/ counts events.
 */
#include "core/analyses/span_record.h"
#include "core/facts/thread_pass.h"
#include "core/query/projection.h"
#include "core/tracers/background.h"
#include "core/util/key_set.h"
#include "fs/tree/overview_survey.h"
#include "render/reports/prose.h"

/* A wait for a CPU is a finding if it takes this share of the trace. */
#define LEAST_WAIT_SHARE 0.05
/* Every program reads a few bytes of its libraries and settings. */
#define LEAST_FILE_BYTES 4096

struct tally_row {
	struct bytes name;
	const char *host; /* NULL if it is not to be told */
	nanos weight, sums[2];
};

/* Two sums for each name on each host. The names are the system's own strings, which stay in place.
 */
struct tally {
	struct key_set keys;
	GArray *rows;
};

struct thread_sums {
	int64_t running, runnable;
	bool is_tracer;
};

struct sums {
	const struct system *system;
	GPtrArray *fields;
	struct thread_sums *threads;
	struct tally programs, waits, files;
	nanos tracer_time, busy_time, idle_time;
	bool has_hosts, has_processes, has_syncs;
};

static struct tally_row *row_of(const struct sums *sums, struct tally *tally, uint32_t name,
				uint32_t thread)
{
	const struct system *system = sums->system;
	uint32_t host =
		sums->has_hosts && thread ? thread_at(&system->threads, thread)->host : NO_INDEX;
	uint32_t key[] = {name, host}, number = key_set_add(&tally->keys, BYTES_OF(key));

	if (number == tally->rows->len) {
		struct tally_row row = {system_string(system, name),
					host == NO_INDEX ? NULL
							 : host_at(&system->hosts, host)->name};

		g_array_append_val(tally->rows, row);
	}
	return &g_array_index(tally->rows, struct tally_row, number);
}

static void add(struct tally_row *row, nanos weight, nanos first, nanos second)
{
	row->weight += weight;
	row->sums[0] += first;
	row->sums[1] += second;
}

static int by_weight(const void *first, const void *second)
{
	return COMPARE(((const struct tally_row *)second)->weight,
		       ((const struct tally_row *)first)->weight);
}

/* `names` are those of the fields that `take` reads. */
static bool sum_up(struct survey *survey, struct sums *sums, const char *path, const char *names,
		   record_visitor *take)
{
	g_autoptr(scoped_tree_node) node = survey_resolve(survey, path);
	g_autoptr(scoped_record_source) source = node ? selection_source(node->selection) : NULL;
	GError *error = NULL;
	g_autoptr(GPtrArray) fields = sums->fields =
		source ? projection_new(source, names, &error) : NULL;
	bool is_summed = fields && record_source_visit(source, take, sums, NULL, &error);

	survey_note_failure(survey, error);
	return is_summed;
}

static int64_t read_number(const struct sums *sums, size_t field, const struct record *record)
{
	const struct record_field *own = sums->fields->pdata[field];

	return own->number(&own->bound, record);
}

static struct thread_sums *thread_of(const struct sums *sums, const struct record *record)
{
	return &sums->threads[span_version(record, SPAN_THREAD)->thread];
}

static void take_run(void *sums, const struct record *record)
{
	thread_of(sums, record)->running += read_number(sums, 0, record);
}

static void take_state(void *sums, const struct record *record)
{
	int64_t runnable = read_number(sums, 0, record);

	if (runnable > 0)
		thread_of(sums, record)->runnable += runnable;
}

static void add_thread(struct sums *sums, uint32_t thread)
{
	const struct system *system = sums->system;
	const struct thread_list *list = &system->threads;
	uint32_t comm = last_version_of(list, thread)->comm,
		 process = last_version_of(list, thread_list_leader(list, thread))->comm;
	struct thread_sums *own = &sums->threads[thread];

	if (thread_at(list, thread)->is_idle) {
		sums->idle_time += own->running;
		return;
	}
	sums->busy_time += own->running;
	own->is_tracer = background_has_thread((const char *)system_string(system, comm).data,
					       (const char *)system_string(system, process).data);
	if (own->is_tracer) {
		sums->tracer_time += own->running;
	} else if (own->running || own->runnable) {
		sums->has_processes |= process != NO_STRING;
		add(row_of(sums, &sums->programs, process ? process : comm, thread), own->running,
		    own->running, 1);
		add(row_of(sums, &sums->waits, comm, thread), own->runnable, own->runnable,
		    own->running);
	}
}

#define IO_FIELDS "@file,name,@bytes"

static void take_io(void *context, const struct record *record)
{
	struct sums *sums = context;

	if (thread_of(sums, record)->is_tracer)
		return;

	/* The names are read, write and sync. */
	char action = (char)*system_string(sums->system, read_number(sums, 1, record)).data;
	int64_t bytes = read_number(sums, 2, record);

	sums->has_syncs |= action == 's';
	if (bytes > 0)
		add(row_of(sums, &sums->files, read_number(sums, 0, record),
			   span_version(record, SPAN_THREAD)->thread),
		    bytes, action == 'r' ? bytes : 0, action == 'r' ? 0 : bytes);
}

static void put_count(struct buffer *out, nanos count)
{
	prose_put_count(out, count, NULL);
}

/* How a tally is shown. It leaves out the rows that weigh no more than `least`. */
struct tally_style {
	enum finding_rank rank;
	const char *sentence, *headings, *path;
	void (*put[2])(struct buffer *out, nanos sum);
	nanos least;
	bool (*shows)(struct bytes name); /* may be NULL */
};

/* Sorts the rows. Returns NULL if none is worth showing. */
static struct finding *show(struct survey *survey, struct tally *tally, struct tally_style style)
{
	struct finding *finding = NULL;
	g_auto(scoped_buffer) cells = {0};

	g_array_sort(tally->rows, by_weight);
	for (size_t i = 0; i < tally->rows->len; i++) {
		const struct tally_row *row = &g_array_index(tally->rows, struct tally_row, i);

		if (row->weight <= style.least ||
		    (finding && finding->rows->len > MAX_FINDING_ROWS))
			break;
		if (style.shows && !style.shows(row->name))
			continue;
		if (!finding) {
			finding = findings_add(survey->findings[style.rank], style.sentence,
					       style.path);
			finding_add_row(finding, style.headings);
		}
		cells.length = 0;
		for (size_t column = 0; column < 2; column++) {
			style.put[column](&cells, row->sums[column]);
			buffer_putc(&cells, '\t');
		}
		prose_put_name(&cells, row->name.size ? row->name : bytes_of("(unnamed)"));
		if (row->host) {
			buffer_puts(&cells, " on ");
			prose_put_name(&cells, bytes_of(row->host));
		}
		finding_add_row(finding, buffer_string(&cells));
	}
	return finding;
}

static void show_waits(struct survey *survey, struct sums *sums)
{
	struct finding *finding = show(
		survey, &sums->waits,
		(struct tally_style){RANK_CPU_WAIT,
				     "These threads were ready to run, but had to wait for a CPU.",
				     "waited\tran\tname",
				     "threads.txt",
				     {prose_put_duration, prose_put_duration},
				     (nanos)(LEAST_WAIT_SHARE * (double)survey->duration)});

	if (!finding)
		return;

	const struct tally_row *first = &g_array_index(sums->waits.rows, struct tally_row, 0);
	g_autofree char *of_host =
		first->host ? survey_path_where("threads", "host", bytes_of(first->host)) : NULL;
	g_autofree char *path =
		survey_path_where(of_host ? of_host : "threads", "comm", first->name);

	if (path) {
		g_free(finding->path);
		finding->path = g_strconcat(path, "/why.txt", NULL);
	}
}

static void show_programs(struct survey *survey, struct sums *sums)
{
	struct finding *finding = show(survey, &sums->programs,
				       (struct tally_style){RANK_SYSTEM,
							    "",
							    "CPU time\tthreads\tname",
							    "threads.txt",
							    {prose_put_duration, put_count}});

	if (!finding)
		return;

	struct buffer *out = &finding->sentence;

	finding->pictures[0] = g_strdup("spans/running/timeline.svg");
	if (sums->idle_time) {
		buffer_puts(out, "The CPUs were ");
		prose_put_share(out, (double)sums->busy_time,
				(double)(sums->busy_time + sums->idle_time));
		buffer_puts(out, " busy. ");
	}
	buffer_printf(out, "These %s ran the longest",
		      sums->has_processes ? "processes" : "threads");
	if (sums->tracer_time) {
		buffer_puts(out, ", apart from the tracer's own ");
		prose_put_duration(out, sums->tracer_time);
	}
	buffer_putc(out, '.');
}

void survey_system(struct survey *survey)
{
	struct system *system = survey->session->analyses->system;
	GError *error = NULL;

	if ((!survey_has_kind(survey, "running") && !survey_has_kind(survey, "io")) ||
	    !thread_pass_update(system, &error)) {
		survey_note_failure(survey, error);
		return;
	}

	g_autofree struct thread_sums *threads =
		g_new0(struct thread_sums, system->threads.threads->len);
	struct sums sums = {system, .threads = threads, .has_hosts = survey_has_hosts(survey)};
	struct tally *tallies[] = {&sums.programs, &sums.waits, &sums.files};
	bool has_runs = sum_up(survey, &sums, "spans/running", "@duration", take_run);
	/* With no wake-ups, only a part of the waiting shows. */
	bool has_waits = survey_has_kind(survey, "wakeup") &&
			 sum_up(survey, &sums, "spans/state", "@runnable", take_state);

	for (size_t i = 0; i < G_N_ELEMENTS(tallies); i++)
		tallies[i]->rows = g_array_new(false, false, sizeof(struct tally_row));
	for (uint32_t thread = 1; thread < system->threads.threads->len; thread++)
		add_thread(&sums, thread);
	if (has_waits)
		show_waits(survey, &sums);
	if (has_runs)
		show_programs(survey, &sums);
	if (sum_up(survey, &sums, "spans/io", IO_FIELDS, take_io))
		show(survey, &sums.files,
		     (struct tally_style){
			     RANK_SYSTEM,
			     sums.tracer_time ? "These files moved the most bytes, "
						"apart from the tracer's own."
					      : "These files moved the most bytes.",
			     "read\twritten\tfile",
			     sums.has_hosts ? "spans/io/stats/@bytes/by/@host,@file,name,@comm.txt"
					    : "spans/io/stats/@bytes/by/@file,name,@comm.txt",
			     {put_count, put_count},
			     LEAST_FILE_BYTES,
			     prose_is_named_file});
	survey->has_syncs = sums.has_syncs;
	for (size_t i = 0; i < G_N_ELEMENTS(tallies); i++) {
		key_set_clear(&tallies[i]->keys);
		g_array_unref(tallies[i]->rows);
	}
}
