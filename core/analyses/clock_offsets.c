/*
 * All sightings of segments are sorted by their headers, which pairs them however far apart the
 * clocks are. A line is then fitted between the delays of the two directions of each two hosts, and
 * the shortest paths over those delays give offsets that hold for all hosts at once.
 */
#include "core/analyses/clock_offsets.h"

#include <math.h>

#include "core/facts/fact_reader.h"
#include "core/facts/thread_pass.h"
#include "core/query/external_sort.h"
#include "core/util/cancellation.h"
#include "core/util/error.h"

#define SEGMENT_FACTS (FACT_BIT(FACT_SEGMENT_OUT) | FACT_BIT(FACT_SEGMENT_IN))
/* A host sees a segment once for each bridge or bond. A later sighting is of another copy. */
#define MAX_PASSAGE (NANOS_PER_SECOND / 100)
/* NTP slews a clock by at most 500 ppm, and two clocks may go opposite ways. */
#define MAX_DRIFT 1e-3
/* A copy whose original went unrecorded makes a false pair. So many of a link's may be dropped. */
#define MAX_FALSE_PAIRS 32
#define MAX_FALSE_SHARE 10
#define MAX_SAMPLES_OF_ROUTE 4096
#define MAX_SAMPLES_IN_ALL MIB

/* Holds 64 bits exactly, as the clock of a board may be decades off. */
typedef long double real;

struct sample {
	int64_t sent, received;
};

/* What went from one host to another. */
struct route {
	GArray *samples; /* NULL while there is none */
	uint64_t pairs;
	real best_drift, needed_drift; /* what the receiver's clock must gain on the sender's */
};

struct host_clock {
	int64_t first, last; /* its sightings of the current segment */
	bool has_sent;

	uint64_t pairs;
	int64_t pivot; /* the time of its first pair */
	real drift;    /* what each of its nanoseconds must gain */
};

struct matching {
	struct rank_picker picker;
	struct external_sort *sort;
	uint64_t sighting_count, segment;
	uint8_t witnesses[MAX_CLOCK_HOSTS]; /* the hosts that saw the current segment */
	size_t witness_count, host_count, max_samples, false_pairs;
	struct host_clock hosts[MAX_CLOCK_HOSTS];
	struct route *routes;
	real *slack; /* for each route: how much further the receiver's clock may go back */
};

#define AT(matching, matrix, from, to) ((matching)->matrix[(from) * (matching)->host_count + (to)])
#define FOR_EACH_HOST(host, matching) for (size_t host = 0; host < (matching)->host_count; host++)

/* A sighting has 56 bits of a hash of the header, 8 of the host, 63 of the time and the way. */
static bool take_facts(void *context, G_GNUC_UNUSED size_t chunk, const struct buffer *facts,
		       GError **error)
{
	struct matching *matching = context;

	FOR_EACH_FACT (fact, facts) {
		if (fact->time == NO_VALUE)
			continue;

		uint128 sighting =
			(uint128)(hash_bytes(0, BYTES_OF(fact->segment)) << 8 | fact->actor.host)
				<< 64 |
			(uint64_t)(fact->time + MAX_SYSTEM_TIME) << 1 |
			(fact->kind == FACT_SEGMENT_IN);

		if (!external_sort_add(matching->sort, &sighting, 1, error))
			return false;
		matching->sighting_count++;
	}
	return true;
}

static int by_time(const void *a, const void *b)
{
	return COMPARE(((const struct sample *)a)->sent, ((const struct sample *)b)->sent);
}

static real delay_of(const struct sample *sample, real drift)
{
	return (real)sample->received - sample->sent - drift * sample->sent;
}

static int by_delay(const void *a, const void *b, void *drift)
{
	return COMPARE(delay_of(a, *(real *)drift), delay_of(b, *(real *)drift));
}

/* Keeps the quicker half of each eight neighbours in time, since a slow one bounds nothing. */
static void thin_out(GArray *samples)
{
	g_array_sort(samples, by_time);
	for (size_t i = 0; i < samples->len; i += 8) {
		struct sample *eight = &g_array_index(samples, struct sample, i);

		qsort_r(eight, 8, sizeof(*eight), by_delay, &(real){0});
		memmove(eight - i / 2, eight, 4 * sizeof(*eight));
	}
	g_array_set_size(samples, samples->len / 2);
}

static void count_pair(struct host_clock *host)
{
	host->pivot = host->pairs++ ? MIN(host->pivot, host->first) : host->first;
}

/* A host that sent the segment before it received it made it, as on the loopback. */
static void end_segment(struct matching *matching)
{
	size_t count = matching->witness_count, senders = 0, from = 0;

	matching->witness_count = 0;
	for (size_t i = 0; i < count; i++) {
		const struct host_clock *host = &matching->hosts[matching->witnesses[i]];

		if (host->last - host->first > MAX_PASSAGE)
			return;
		senders += host->has_sent;
		from = host->has_sent ? matching->witnesses[i] : from;
	}
	for (size_t i = 0; i < count && senders == 1; i++) {
		size_t to = matching->witnesses[i];
		struct route *route = &AT(matching, routes, from, to);
		struct sample sample = {matching->hosts[from].first, matching->hosts[to].first};

		if (to == from)
			continue;
		if (!route->pairs++)
			route->samples = g_array_new(false, false, sizeof(sample));
		if (route->samples->len == matching->max_samples)
			thin_out(route->samples);
		g_array_append_val(route->samples, sample);
		count_pair(&matching->hosts[from]);
		count_pair(&matching->hosts[to]);
	}
}

static void take_sighting(struct rank_picker *picker, uint128 sighting)
{
	struct matching *matching = CONTAINER_OF(picker, struct matching, picker);
	uint8_t number = (uint8_t)(sighting >> 64);
	struct host_clock *host = &matching->hosts[number];

	if (matching->segment != sighting >> 72)
		end_segment(matching);
	matching->segment = sighting >> 72;
	host->last = (int64_t)((uint64_t)sighting >> 1) - MAX_SYSTEM_TIME;
	if (!matching->witness_count ||
	    matching->witnesses[matching->witness_count - 1] != number) {
		matching->witnesses[matching->witness_count++] = number;
		host->first = host->last;
		host->has_sent = !(sighting & 1);
	}
	if (++picker->rank == matching->sighting_count) {
		picker->rank = UINT64_MAX;
		end_segment(matching);
	}
}

static bool match_segments(struct matching *matching, struct system *system, GError **error)
{
	g_autoptr(scoped_fact_plan) plan = fact_plan_new(system, SEGMENT_FACTS);

	matching->sort = external_sort_new(&system->budget, MIN_RUN_KEYS);

	bool is_matched = fact_plan_run(plan, &(size_t){0}, take_facts, matching, error) &&
			  (!matching->sighting_count ||
			   external_sort_pick(matching->sort, &matching->picker, error));

	external_sort_free(matching->sort);
	return is_matched;
}

static real corrected(const struct host_clock *host, int64_t time)
{
	return time + host->drift * ((real)time - host->pivot);
}

static real least_delay(const struct route *route, const struct host_clock *from,
			const struct host_clock *to)
{
	real least = INFINITY;

	for (size_t i = 0; route->samples && i < route->samples->len; i++) {
		const struct sample *sample = &g_array_index(route->samples, struct sample, i);

		least = MIN(least, corrected(to, sample->received) - corrected(from, sample->sent));
	}
	return least;
}

/* The time of the quickest way there and back, if the far clock must gain `drift`. */
static real round_trip(const struct route *out, const struct route *back, real drift)
{
	struct host_clock near = {0}, far = {.drift = drift};

	return least_delay(out, &near, &far) + least_delay(back, &far, &near);
}

/* The round trip is concave in the drift, so a ternary search finds its greatest. */
static real best_drift(const struct route *out, const struct route *back)
{
	real low = -MAX_DRIFT, high = MAX_DRIFT;

	while (high - low > 1e-10) {
		real third = (high - low) / 3;

		if (round_trip(out, back, low + third) < round_trip(out, back, high - third))
			low += third;
		else
			high -= third;
	}
	return low;
}

/* Sorts the quickest first, and returns by how much that is quicker than the median. */
static real lead_of_quickest(GArray *samples, real drift)
{
	g_array_sort_with_data(samples, by_delay, &drift);
	return delay_of(&g_array_index(samples, struct sample, samples->len / 2), drift) -
	       delay_of(&g_array_index(samples, struct sample, 0), drift);
}

/* Finds the drift between two hosts, and drops the few pairs that no drift explains. */
static void fit_link(struct matching *matching, struct route *out, struct route *back)
{
	size_t spare = MIN(MAX_FALSE_PAIRS, (out->pairs + back->pairs) / MAX_FALSE_SHARE);
	real drift = best_drift(out, back);

	for (; spare && round_trip(out, back, drift) < 0; spare--) {
		bool is_out = lead_of_quickest(out->samples, -drift) >
			      lead_of_quickest(back->samples, drift);
		GArray *samples = (is_out ? out : back)->samples;

		if (samples->len == 1)
			break;
		g_array_remove_index_fast(samples, 0);
		matching->false_pairs++;
		drift = best_drift(out, back);
	}
	out->best_drift = drift;
	out->needed_drift = round_trip(out, back, 0) < 0 ? drift : 0;
	back->best_drift = 1 / (1 + out->best_drift) - 1;
	back->needed_drift = 1 / (1 + out->needed_drift) - 1;
}

static uint64_t pairs_each_way(const struct matching *matching, size_t a, size_t b)
{
	return MIN(AT(matching, routes, a, b).pairs, AT(matching, routes, b, a).pairs);
}

/* Hands the drifts on from host to host, along the links with the most pairs. */
static void spread_drifts(struct matching *matching, bool takes_best)
{
	bool is_done[MAX_CLOCK_HOSTS] = {0};

	FOR_EACH_HOST (round, matching) {
		size_t from = 0, to = SIZE_MAX;
		uint64_t most = 0;

		FOR_EACH_HOST (b, matching) {
			to = to == SIZE_MAX && !is_done[b] ? b : to;
			FOR_EACH_HOST (a, matching) {
				if (is_done[a] && !is_done[b] &&
				    pairs_each_way(matching, a, b) > most) {
					most = pairs_each_way(matching, a, b);
					from = a;
					to = b;
				}
			}
		}

		const struct route *route = &AT(matching, routes, from, to);
		real drift = takes_best ? route->best_drift : route->needed_drift;

		matching->hosts[to].drift =
			most ? (1 + matching->hosts[from].drift) * (1 + drift) - 1 : 0;
		is_done[to] = true;
	}
}

/* This is Floyd and Warshall's method. It returns false if no offsets satisfy all the pairs. */
static bool find_slack(struct matching *matching, bool takes_best_drifts)
{
	spread_drifts(matching, takes_best_drifts);
	FOR_EACH_HOST (a, matching)
		FOR_EACH_HOST (b, matching)
			AT(matching, slack, a, b) =
				a == b ? 0
				       : least_delay(&AT(matching, routes, a, b),
						     &matching->hosts[a], &matching->hosts[b]);
	FOR_EACH_HOST (via, matching) {
		if (AT(matching, slack, via, via) < 0)
			return false;
		FOR_EACH_HOST (a, matching) {
			real first = AT(matching, slack, a, via);

			FOR_EACH_HOST (b, matching)
				if (isfinite(first) && isfinite(AT(matching, slack, via, b)))
					AT(matching, slack, a, b) =
						MIN(AT(matching, slack, a, b),
						    first + AT(matching, slack, via, b));
		}
	}
	return true;
}

static void add_shifts(struct clock_offsets *offsets, const struct system *system, size_t host,
		       struct clock_shift shift)
{
	FOR_EACH (const struct trace, trace, system->index->trace_set->traces) {
		if (trace->group < system->hosts.by_trace->len &&
		    host_of_trace(&system->hosts, trace) == host) {
			shift.trace = arena_strdup(&offsets->table->names, trace->name);
			g_array_append_val(offsets->shifts, shift);
		}
	}
}

/* A host's offset is the middle of what the first host with ways to it and back allows. */
static void add_host(struct clock_offsets *offsets, const struct matching *matching,
		     const struct system *system, size_t number, bool is_solved)
{
	const struct host_clock *host = &matching->hosts[number];
	const char *name = host_at(&system->hosts, number)->name;
	struct cell cells[] = {name ? cell_of_bytes(bytes_of(name)) : ABSENT_CELL, ABSENT_CELL,
			       ABSENT_CELL, ABSENT_CELL, cell_of_integer(host->pairs)};
	size_t other = 0;

	while (is_solved && other < matching->host_count &&
	       (other == number ||
		isinf(AT(matching, slack, number, other) + AT(matching, slack, other, number))))
		other++;
	if (is_solved && other < matching->host_count) {
		real forth = AT(matching, slack, number, MIN(other, number));
		real back = AT(matching, slack, MIN(other, number), number);
		nanos offset = (nanos)roundl((forth - back) / 2);

		cells[1] = cell_of_integer(offset);
		cells[2] = cell_of_double((double)roundl(host->drift * 1e9) / 1e3 + 0.0);
		cells[3] = cell_of_integer((int128)ceill((forth + back) / 2));
		if (other < number)
			add_shifts(offsets, system, number,
				   (struct clock_shift){
					   .duration = offset,
					   .drift = {system->origin + host->pivot + offset,
						     (double)host->drift}});
		else if (offsets->shifts->len)
			buffer_printf(&offsets->doubts,
				      "%s is the reference of a further group of hosts, which "
				      "nothing ties to the first.\n",
				      name ? name : "A host");
	} else if (is_solved) {
		buffer_printf(&offsets->doubts,
			      "The clock of %s is unknown and stays as it is: %s.\n",
			      name ? name : "a host",
			      host->pairs ? "its TCP segments go in one direction only"
					  : "no other host recorded a TCP segment of its");
	}
	result_table_add_row(offsets->table, (struct bytes){0}, cells, G_N_ELEMENTS(cells));
}

/* A drift changes every duration, so it is applied only where the pairs leave no choice. */
static bool solve(struct clock_offsets *offsets, struct matching *matching)
{
	uint64_t pairs = 0;

	FOR_EACH_HOST (a, matching) {
		FOR_EACH_HOST (b, matching) {
			struct route *route = &AT(matching, routes, a, b);

			if (a < b && pairs_each_way(matching, a, b) && !operation_is_cancelled())
				fit_link(matching, route, &AT(matching, routes, b, a));
			if (route->pairs)
				offsets->disagreement =
					MAX(offsets->disagreement,
					    -(nanos)least_delay(route, &matching->hosts[a],
								&matching->hosts[b]));
			pairs += route->pairs;
		}
	}
	if (matching->host_count == 1) {
		buffer_puts(
			&offsets->doubts,
			"There is one host, so there are no clocks to compare. Give the traces of "
			"the others too, as with `-o add=TRACE`.\n");
		return false;
	}
	if (!pairs) {
		buffer_puts(&offsets->doubts,
			    "No TCP segment was recorded by two hosts, so no clock is shifted. On "
			    "each host, run `lttng enable-event -k "
			    "net_dev_queue,net_if_receive_skb`.\n");
		return false;
	}
	if (!find_slack(matching, false) && !find_slack(matching, true)) {
		buffer_puts(&offsets->doubts,
			    "No offset and steady drift fit all TCP segments, so no clock is "
			    "shifted. A clock may have been set during the trace.\n");
		return false;
	}
	if (matching->false_pairs)
		buffer_printf(&offsets->doubts,
			      "Pairs that contradict the others were left out: %zu.\n",
			      matching->false_pairs);
	return true;
}

static void clock_offsets_free(void *object)
{
	struct clock_offsets *offsets = object;

	shared_unref(offsets->table);
	g_array_unref(offsets->shifts);
	buffer_clear(&offsets->doubts);
	g_free(offsets);
}

static bool measure(struct clock_offsets *offsets, struct system *system, GError **error)
{
	bool has_segments = tracers_declared_facts(system->tracers) & SEGMENT_FACTS;

	if (has_segments && !thread_pass_update(system, error))
		return false;

	size_t count = has_segments ? system->hosts.all->len : 0;

	if (count > MAX_CLOCK_HOSTS)
		return error_set(error, ERROR_TOO_LARGE,
				 "the clocks of more than %d hosts cannot be compared",
				 MAX_CLOCK_HOSTS);

	g_autofree struct route *routes = g_new0(struct route, count * count);
	g_autofree real *slack = g_new0(real, count * count);
	struct matching matching = {{.take = take_sighting},
				    .host_count = count,
				    .max_samples = MIN(MAX_SAMPLES_OF_ROUTE,
						       MAX_SAMPLES_IN_ALL / MAX(1, count * count)) /
						   8 * 8,
				    .routes = routes,
				    .slack = slack};
	bool is_matched = count < 2 || match_segments(&matching, system, error);
	bool is_solved = is_matched && solve(offsets, &matching);

	FOR_EACH_HOST (host, &matching)
		add_host(offsets, &matching, system, host, is_solved);
	for (size_t i = 0; i < count * count; i++)
		g_clear_pointer(&routes[i].samples, g_array_unref);
	return is_matched && (!operation_is_cancelled() || error_cancelled(error));
}

struct clock_offsets *clock_offsets_find(struct analyses *analyses, GError **error)
{
	struct system *system = analyses->system;
	g_autofree char *key =
		g_strdup_printf("clocks %" PRIu64, system->index->trace_set->generation);
	g_autoptr(scoped_clock_offsets) offsets = analyses_recall(analyses, key);

	if (offsets)
		return g_steal_pointer(&offsets);
	offsets = g_new0(struct clock_offsets, 1);
	shared_init(&offsets->shared, clock_offsets_free);
	offsets->shifts = g_array_new(false, false, sizeof(struct clock_shift));
	offsets->table = result_table_new(system->index);
	result_table_add_key(offsets->table, "host", UNIT_NONE);
	result_table_add_column(offsets->table, "offset_ns", UNIT_NONE);
	result_table_add_column(offsets->table, "drift_ppm", UNIT_NONE);
	result_table_add_column(offsets->table, "error_ns", UNIT_NONE);
	result_table_add_column(offsets->table, "pairs", UNIT_NONE);
	if (!measure(offsets, system, error))
		return NULL;
	analyses_remember(analyses, key, offsets, offsets->table->cells.length);
	return g_steal_pointer(&offsets);
}
