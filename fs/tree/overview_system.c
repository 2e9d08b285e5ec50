/*
 * The findings on threads and files. They leave out the tracer's own threads, which no expression
 * can name, and need only sums. So they add up the rows themselves.
 */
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
	nanos weight, sums[2];
};

/* Two sums for each name. The names are the system's own strings, which stay in place. */
struct tally {
	struct key_set keys;
	GArray *rows;
};

struct sums {
	const struct system *system;
	GPtrArray *fields;
	GArray *is_tracer; /* a bool for each thread */
	struct tally programs, waits, files;
	nanos tracer_time, busy_time, idle_time;
	bool has_processes, has_syncs;
};

static struct tally_row *row_of(struct tally *tally, uint32_t name, const struct system *system)
{
	uint32_t number = key_set_add(&tally->keys, BYTES_OF(name));

	if (number == tally->rows->len)
		g_array_append_val(tally->rows, (struct tally_row){system_string(system, name)});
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

#define THREAD_FIELDS "thread,cpu_ns,runnable_ns"

static nanos read_integer(const struct sums *sums, size_t field, const struct record *record)
{
	struct value value = record_field_read(sums->fields->pdata[field], record, NULL);

	return value.kind == VALUE_INTEGER ? value.integer : 0;
}

static void take_thread(void *context, const struct record *record)
{
	struct sums *sums = context;
	const struct system *system = sums->system;
	const struct thread_list *threads = &system->threads;
	uint32_t thread = read_integer(sums, 0, record),
		 comm = last_version_of(threads, thread)->comm,
		 process = last_version_of(threads, thread_list_leader(threads, thread))->comm;
	nanos running = read_integer(sums, 1, record), runnable = read_integer(sums, 2, record);

	if (thread_at(threads, thread)->is_idle) {
		sums->idle_time += running;
		return;
	}
	sums->busy_time += running;
	sums->has_processes |= process != NO_STRING;
	if (background_has_thread((const char *)system_string(system, comm).data,
				  (const char *)system_string(system, process).data)) {
		g_array_set_size(sums->is_tracer, threads->threads->len);
		g_array_index(sums->is_tracer, bool, thread) = true;
		sums->tracer_time += running;
		return;
	}
	add(row_of(&sums->programs, process ? process : comm, system), running, running,
	    running > 0);
	add(row_of(&sums->waits, comm, system), runnable, runnable, running);
}

#define IO_FIELDS "@thread,@file,name,@bytes"

static int64_t read_number(const struct sums *sums, size_t field, const struct record *record)
{
	const struct record_field *own = sums->fields->pdata[field];

	return own->number(&own->bound, record);
}

static void take_io(void *context, const struct record *record)
{
	struct sums *sums = context;
	uint64_t thread = read_number(sums, 0, record);

	if (thread < sums->is_tracer->len && g_array_index(sums->is_tracer, bool, thread))
		return;

	/* The names are read, write and sync. */
	char action = (char)*system_string(sums->system, read_number(sums, 2, record)).data;
	int64_t bytes = read_number(sums, 3, record);

	sums->has_syncs |= action == 's';
	if (bytes > 0)
		add(row_of(&sums->files, read_number(sums, 1, record), sums->system), bytes,
		    action == 'r' ? bytes : 0, action == 'r' ? 0 : bytes);
}

static void put_count(struct buffer *out, nanos count)
{
	prose_put_count(out, (uint64_t)MIN(count, UINT64_MAX), NULL);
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
	g_autofree char *path =
		finding ? survey_path_where(
				  "threads", "comm",
				  g_array_index(sums->waits.rows, struct tally_row, 0).name)
			: NULL;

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
	g_autoptr(GArray) is_tracer = g_array_new(false, true, sizeof(bool));
	struct sums sums = {survey->session->analyses->system, .is_tracer = is_tracer};
	struct tally *tallies[] = {&sums.programs, &sums.waits, &sums.files};

	for (size_t i = 0; i < G_N_ELEMENTS(tallies); i++)
		tallies[i]->rows = g_array_new(false, false, sizeof(struct tally_row));
	if ((survey_has_kind(survey, "running") || survey_has_kind(survey, "io")) &&
	    sum_up(survey, &sums, "threads", THREAD_FIELDS, take_thread)) {
		show_waits(survey, &sums);
		show_programs(survey, &sums);
	}
	if (sum_up(survey, &sums, "spans/io", IO_FIELDS, take_io))
		show(survey, &sums.files,
		     (struct tally_style){RANK_SYSTEM,
					  sums.tracer_time ? "These files moved the most bytes, "
							     "apart from the tracer's own."
							   : "These files moved the most bytes.",
					  "read\twritten\tfile",
					  "spans/io/stats/@bytes/by/@file,name,@comm.txt",
					  {put_count, put_count},
					  LEAST_FILE_BYTES,
					  prose_is_named_file});
	survey->has_syncs = sums.has_syncs;
	for (size_t i = 0; i < G_N_ELEMENTS(tallies); i++) {
		key_set_clear(&tallies[i]->keys);
		g_array_unref(tallies[i]->rows);
	}
}
