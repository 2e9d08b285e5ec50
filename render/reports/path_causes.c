#include "render/reports/path_causes.h"

#include "core/analyses/span_table.h"
#include "core/analyses/state_columns.h"
#include "core/util/key_set.h"
#include "core/util/number_format.h"
#include "render/reports/prose.h"

#define MAX_LINKS 5
/* The page should explain this share of the time. */
#define WANTED_SHARE 0.9
/* Once it does, a lesser cause than this is not worth its line. */
#define LEAST_SHARE 0.02

/* How much of a chain a sentence names: the number of threads at its start and at its end. */
static const struct detail {
	size_t first, last;
} details[] = {{2, MAX_LINKS - 2}, {1, 2}, {1, 1}, {0, 1}, {0, 0}};

/*
 * Boyer and Moore's majority vote, by time. The candidate has had at least `lead`, so one that is
 * said to dominate really does. It takes the same room however many candidates there are.
 */
struct vote {
	uint32_t candidate, place;
	nanos lead;
};

/* The place of a file is the depth of its call, and in a merged chain the name of that call. */
struct votes {
	struct vote file, behind;
	bool is_idle; /* the last thread is the one that stands for an idle CPU */
};

struct observer {
	const struct system *system;
	struct path_causes *causes;
	bool is_of_threads;
	GArray *votes;	 /* by chain */
	GArray *cursors; /* by CPU */
	GError *error;
};

/* A chain with fewer links. It has no padding, since its bytes are a key. */
struct short_chain {
	struct frame links[MAX_LINKS]; /* whose parent is 1 if threads are left out before it */
	uint32_t count;
	uint32_t end; /* NO_STRING if the CPU was idle */
};

struct merged_chain {
	struct short_chain chain;
	struct votes votes;
	struct chain_sum sum;
	double share; /* of all the time or of the slow spans', whichever is greater */
};

static void add_vote(struct vote *vote, struct vote other)
{
	if (vote->candidate == other.candidate && vote->place == other.place)
		vote->lead += other.lead;
	else if (vote->lead >= other.lead)
		vote->lead -= other.lead;
	else
		*vote = (struct vote){other.candidate, other.place, other.lead - vote->lead};
}

static void *element_at(GArray *array, size_t number)
{
	if (number >= array->len)
		g_array_set_size(array, number + 1);
	return array->data + number * g_array_get_element_size(array);
}

static void observe(void *context, const struct path_piece *piece)
{
	struct observer *observer = context;
	struct votes *votes = element_at(observer->votes, piece->chain);
	nanos time = piece->end - piece->begin;
	uint32_t cpu = piece->state == STATE_RUNNABLE
			       ? row_block_get(piece->block, piece->row, STATE_CPU)
			       : 0;
	const struct thread_list *threads = &observer->system->threads;

	if (!piece->block) {
		const struct thread *thread = thread_of_version(threads, piece->thread);

		votes->is_idle = thread->is_idle;
		observer->causes->lacks_kernel |=
			!thread->is_idle && !thread_has_states(observer->system, thread);
	}
	if (observer->is_of_threads && !piece->depth)
		observer->causes->has_earlier_names |=
			version_at(threads, piece->thread)->comm !=
			version_at(threads, piece->subject->thread)->comm;
	for (uint32_t depth = piece->depth + 1; depth--;) {
		if (prose_is_named_file(system_string(observer->system, piece->files[depth]))) {
			add_vote(&votes->file, (struct vote){piece->files[depth], depth, time});
			break;
		}
	}
	if (!cpu || observer->error)
		return;

	uint32_t behind =
		state_find_behind(observer->system, element_at(observer->cursors, cpu), cpu,
				  row_block_get(piece->block, piece->row, STATE_ROUND),
				  (struct interval){piece->begin, piece->end}, &observer->error);

	add_vote(&votes->behind, (struct vote){behind, 0, time});
}

static struct short_chain shorten(const struct path_summary *summary, uint32_t number,
				  struct detail detail, struct vote *file)
{
	struct frame frames[MAX_CHAIN_DEPTH + 1], end = frame_at(summary->frames, number);
	struct short_chain chain = {.end = end.name};
	size_t count = 0;
	bool skips = false;

	for (uint32_t at = end.parent; at; at = frames[count++].parent)
		frames[count] = frame_at(summary->frames, at);
	file->place = file->place < count ? frames[count - 1 - file->place].detail : NO_STRING;
	for (size_t depth = 0; depth < count; depth++) {
		struct frame frame = frames[count - 1 - depth];
		bool is_named = depth < detail.first || count - depth <= detail.last;

		if (is_named)
			chain.links[chain.count++] =
				(struct frame){skips && detail.first, frame.name, frame.detail};
		skips = !is_named;
	}
	return chain;
}

static double share_of(nanos part, nanos whole)
{
	return whole ? (double)part / (double)whole : 0;
}

static int by_share(const void *a, const void *b)
{
	return COMPARE(((const struct merged_chain *)b)->share,
		       ((const struct merged_chain *)a)->share);
}

static GArray *merge(const struct path_causes *causes, GArray *all_votes, struct detail detail)
{
	const struct path_summary *summary = &causes->summary;
	GArray *all = g_array_new(false, true, sizeof(struct merged_chain));
	struct key_set keys = {0};

	for (size_t i = 0; i < summary->chains->len; i++) {
		const struct chain_sum *own = &g_array_index(summary->chains, struct chain_sum, i);
		struct votes votes = g_array_index(all_votes, struct votes, own->chain);
		struct short_chain chain = shorten(summary, own->chain, detail, &votes.file);

		if (votes.is_idle)
			chain = (struct short_chain){0};

		struct merged_chain *merged = element_at(all, key_set_add(&keys, BYTES_OF(chain)));

		merged->chain = chain;
		add_vote(&merged->votes.file, votes.file);
		add_vote(&merged->votes.behind, votes.behind);
		merged->sum.sum += own->sum;
		for (enum span_speed speed = 0; speed < SPEED_COUNT; speed++)
			merged->sum.sums[speed] += own->sums[speed];
		merged->share = share_of(merged->sum.sum, causes->sum);
		if (causes->contrasts)
			merged->share = MAX(merged->share, share_of(merged->sum.sums[SPEED_SLOW],
								    summary->sums[SPEED_SLOW]));
	}
	key_set_clear(&keys);
	g_array_sort(all, by_share);
	return all;
}

static bool dominates(struct vote vote, const struct merged_chain *merged)
{
	return vote.candidate && 2 * vote.lead > merged->sum.sum;
}

static void put_name(struct buffer *out, const struct system *system, const char *before,
		     uint32_t name)
{
	buffer_puts(out, before);
	prose_put_name(out, name ? system_string(system, name) : bytes_of("an unnamed thread"));
}

/* The frame that ends a chain, and what is said of the last thread before and after its call. */
static const struct ending {
	const char *frame, *verb, *object;
	bool is_unknown;
} endings[] = {
	{"[running]", "runs", ""},
	{"[runnable]", "waits", " for a CPU"},
	{"[disk]", "waits", " for the disk"},
	{"[timer]", "waits", " for a timer"},
	{"[network]", "waits", " for the network"},
	{"[irq]", "waits", " for an interrupt"},
	{"[thread]", "waits", " for another thread"},
	{"[sleeping]", "waits", " for something unknown", true},
	{NULL, "is in an unknown state", "", true},
};

static struct path_cause describe(const struct path_summary *summary,
				  const struct merged_chain *merged)
{
	const struct system *system = summary->system;
	const struct short_chain *chain = &merged->chain;
	const struct ending *ending = endings;
	struct buffer out = {0};
	size_t file_link = MAX_LINKS;
	struct path_cause cause = {NULL,
				   merged->sum.sum,
				   {chain_mean(summary, &merged->sum, SPEED_TYPICAL),
				    chain_mean(summary, &merged->sum, SPEED_SLOW)}};

	if (!chain->end) {
		cause.sentence = g_strdup("the CPU has no thread to run");
		return cause;
	}
	while (ending->frame &&
	       g_strcmp0(ending->frame, (const char *)system_string(system, chain->end).data))
		ending++;
	for (size_t i = 0; i < chain->count && dominates(merged->votes.file, merged); i++)
		if (chain->links[i].detail == merged->votes.file.place)
			file_link = i;
	if (!chain->count)
		buffer_printf(&out, "some thread %s", ending->verb);
	for (size_t i = 0; i < chain->count; i++) {
		struct frame link = chain->links[i];

		buffer_puts(&out, link.parent ? ", through others," : "");
		put_name(&out, system, i ? " for " : "", link.name);
		buffer_printf(&out, "%s %s", i ? ", which" : "",
			      i + 1 < chain->count ? "waits" : ending->verb);
		if (link.detail)
			put_name(&out, system, " in ", link.detail);
		if (link.detail && i == file_link)
			put_name(&out, system, " of ", merged->votes.file.candidate);
	}
	buffer_puts(&out, ending->object);
	if (dominates(merged->votes.behind, merged))
		put_name(&out, system, ", mostly taken by ", merged->votes.behind.candidate);
	cause.sentence = (char *)buffer_string(&out);
	cause.is_unknown = ending->is_unknown;
	return cause;
}

/* Describes the greatest chains, as far as they fit. Returns whether they hold enough of the time.
 */
static bool describe_greatest(struct path_causes *causes, const GArray *chains)
{
	g_auto(scoped_buffer) page = {0};
	nanos sum = 0, slow_sum = 0;
	bool is_enough = false;

	g_array_set_size(causes->all, 0);
	for (size_t i = 0; i < chains->len; i++) {
		const struct merged_chain *merged = &g_array_index(chains, struct merged_chain, i);
		struct path_cause cause = describe(&causes->summary, merged);

		buffer_printf(&page, "%*s", CAUSE_INDENT, "");
		prose_put_wrapped(&page, cause.sentence, CAUSE_INDENT + 2);
		if ((is_enough && merged->share < LEAST_SHARE) ||
		    prose_count_lines(&page) > CAUSE_LINES) {
			g_free(cause.sentence);
			break;
		}
		g_array_append_val(causes->all, cause);
		sum += merged->sum.sum;
		slow_sum += merged->sum.sums[SPEED_SLOW];
		is_enough = share_of(sum, causes->sum) >= WANTED_SHARE &&
			    (!causes->contrasts ||
			     share_of(slow_sum, causes->summary.sums[SPEED_SLOW]) >= WANTED_SHARE);
	}
	return is_enough;
}

static int by_difference(const void *first, const void *second)
{
	const struct path_cause *a = first, *b = second;
	int order = COMPARE(MAX(b->means[SPEED_SLOW] - b->means[SPEED_TYPICAL], 0),
			    MAX(a->means[SPEED_SLOW] - a->means[SPEED_TYPICAL], 0));

	return order ? order : COMPARE(b->sum, a->sum);
}

static void clear_cause(void *cause)
{
	g_free(((struct path_cause *)cause)->sentence);
}

bool path_causes_compute(struct path_causes *causes, struct analyses *analyses,
			 struct selection *selection, GError **error)
{
	const struct path_summary *summary = &causes->summary;
	g_autoptr(GArray) votes = g_array_new(false, true, sizeof(struct votes));
	g_autoptr(GArray) cursors = g_array_new(false, true, sizeof(struct run_cursor));
	struct observer observer = {analyses->system, causes, !span_table_of(selection->table),
				    votes, cursors};

	*causes = (struct path_causes){.all = g_array_new(false, false, sizeof(struct path_cause))};
	g_array_set_clear_func(causes->all, clear_cause);

	bool is_computed = path_summary_compute(&causes->summary, analyses, selection, observe,
						&observer, error);

	for (size_t i = 0; i < cursors->len; i++)
		row_block_clear(&g_array_index(cursors, struct run_cursor, i).block);
	if (observer.error)
		g_propagate_error(is_computed ? error : NULL, observer.error);
	if (!is_computed || observer.error)
		return false;
	for (size_t i = 0; i < summary->chains->len; i++)
		causes->sum += g_array_index(summary->chains, struct chain_sum, i).sum;
	for (enum span_speed speed = 0; speed < SPEED_COUNT && summary->count; speed++)
		causes->means[speed] = summary->sums[speed] / summary->counts[speed];
	causes->contrasts = span_table_of(selection->table) &&
			    4 * causes->means[SPEED_SLOW] > 5 * causes->means[SPEED_TYPICAL];
	for (size_t i = 0; i < G_N_ELEMENTS(details); i++) {
		g_autoptr(GArray) chains = merge(causes, votes, details[i]);

		causes->omits_waiters = !details[i].first;
		if (describe_greatest(causes, chains))
			break;
	}
	if (causes->contrasts)
		g_array_sort(causes->all, by_difference);
	return true;
}

void path_causes_clear(struct path_causes *causes)
{
	path_summary_clear(&causes->summary);
	g_clear_pointer(&causes->all, g_array_unref);
}

void path_causes_put_slowest(struct buffer *out, const struct path_causes *causes,
			     const struct selection *selection)
{
	const struct path_summary *summary = &causes->summary;
	const struct span_table *spans = span_table_of(selection->table);
	int64_t tid = version_at(&summary->system->threads, summary->slowest.thread)->tid;

	if (!spans || summary->count <= 1)
		return;
	buffer_puts(out, "/where/@time=");
	buffer_put_integer(out, summary->system->origin + summary->slowest.begin);
	if (spans->kind->has_subject && tid != NO_VALUE)
		buffer_printf(out, ",@tid=%" PRId64, tid);
}
