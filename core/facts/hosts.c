#include "core/facts/hosts.h"

#include "core/facts/moment.h"

/* What the traces of one group declare and hold. */
struct group_facts {
	uint64_t declared, held;
	struct time_range events;
	nanos first_timed; /* no event of a class that is not timeless is earlier */
};

static void host_free(void *data)
{
	struct host *host = data;

	interval_list_clear(&host->blind_times);
	interval_list_clear(&host->disagreements);
	g_free((char *)host->name);
	g_free((char *)host->clock);
	g_free(host);
}

void hosts_init(struct hosts *hosts)
{
	hosts->all = g_ptr_array_new_with_free_func(host_free);
	hosts->by_trace = g_array_new(false, true, sizeof(uint32_t));
}

void hosts_clear(struct hosts *hosts)
{
	g_ptr_array_unref(hosts->all);
	g_array_unref(hosts->by_trace);
}

static void add_classes(struct group_facts *group, const struct schema *schema,
			struct tracers *tracers, const struct event_index *index)
{
	FOR_EACH (const struct stream_class, stream, schema->streams) {
		FOR_EACH (const struct event_class, class, stream->events) {
			struct index_counter counter =
				index_size_counter(index, SIZE_COUNTER_OF_NAME(class->name_number));

			group->declared |= tracers_class_facts(tracers, class);
			group->held |= counter.events ? tracers_class_facts(tracers, class) : 0;
			if (counter.events && !tracers_class_is_timeless(class))
				group->first_timed =
					MIN(group->first_timed, counter.time_range.first);
		}
	}
}

static struct group_facts *find_group_facts(struct tracers *tracers,
					    const struct event_index *index)
{
	const struct trace_set *trace_set = index->trace_set;
	struct group_facts *groups = g_new(struct group_facts, trace_set->traces->len);

	for (size_t i = 0; i < trace_set->traces->len; i++)
		groups[i] =
			(struct group_facts){.events = TIME_RANGE_EMPTY, .first_timed = NANOS_MAX};
	FOR_EACH (const struct trace, trace, trace_set->traces)
		if (trace_schema(trace))
			add_classes(&groups[trace->group], trace_schema(trace), tracers, index);
	FOR_EACH (const struct stream_file, file, trace_set->files) {
		struct index_counter counter =
			index_size_counter(index, SIZE_COUNTER_OF_FILE(file->number));

		if (counter.events)
			time_range_join(&groups[file->trace->group].events, counter.time_range);
	}
	return groups;
}

static const char *clock_identity(const struct schema *schema)
{
	return schema->clocks->len
		       ? ((const struct clock_class *)schema->clocks->pdata[0])->identity
		       : NULL;
}

/* LTTng 2.0 names no host, but its clock's identity is that of the boot. */
static bool may_be_on(const struct host *host, const struct schema *schema)
{
	const char *name = tracers_host_name(schema);

	if (name && host->name)
		return g_str_equal(name, host->name);
	return host->clock && !g_strcmp0(host->clock, clock_identity(schema)) &&
	       host->kernel != NO_INDEX;
}

/* Among the hosts that a trace may be on, this takes the one whose kernel it overlaps longest. */
static uint32_t choose_host(struct hosts *hosts, const struct trace *trace,
			    const struct group_facts *groups)
{
	const struct schema *schema = trace_schema(trace);
	const struct group_facts *own = &groups[trace->group];
	uint32_t chosen = hosts->all->len;
	nanos longest = 0;

	FOR_EACH (const struct host, host, hosts->all) {
		struct time_range other =
			groups[host->kernel == NO_INDEX ? host->trace : host->kernel].events;
		nanos overlap =
			MIN(own->events.last, other.last) - MAX(own->events.first, other.first);

		if (may_be_on(host, schema) &&
		    !(own->declared & FACT_BIT(FACT_SWITCH) && host->kernel != NO_INDEX) &&
		    (chosen == hosts->all->len || overlap > longest)) {
			chosen = host_index;
			longest = overlap;
		}
	}
	if (chosen == hosts->all->len) {
		struct host host = {g_strdup(tracers_host_name(schema)),
				    g_strdup(clock_identity(schema)), NO_INDEX, trace->group,
				    .latest_change = NO_VALUE};

		g_ptr_array_add(hosts->all, g_memdup2(&host, sizeof(host)));
	}
	return chosen;
}

static void place_trace(struct hosts *hosts, const struct trace *trace,
			const struct group_facts *groups, nanos origin)
{
	uint32_t *host_plus_one = &g_array_index(hosts->by_trace, uint32_t, trace->group);
	const struct group_facts *own = &groups[trace->group];

	if (!*host_plus_one)
		*host_plus_one = choose_host(hosts, trace, groups) + 1;

	struct host *host = host_at(hosts, *host_plus_one - 1);

	if (own->declared & FACT_BIT(FACT_SWITCH) && host->kernel == NO_INDEX)
		host->kernel = trace->group;
	if (host->kernel != trace->group)
		return;
	host->held_facts = own->held;
	host->begin = time_from_origin(MAX(own->events.first, own->first_timed), origin, NO_VALUE);
	host->end = time_from_origin(own->events.last, origin, NO_VALUE);
}

void hosts_update(struct hosts *hosts, struct tracers *tracers, struct event_index *index,
		  nanos origin)
{
	const GPtrArray *traces = index->trace_set->traces;
	g_autofree struct group_facts *groups = find_group_facts(tracers, index);

	g_array_set_size(hosts->by_trace, traces->len);
	/* The kernels come first, so that the other traces can choose among them. */
	FOR_EACH (const struct trace, trace, traces)
		if (trace_schema(trace) && groups[trace->group].declared & FACT_BIT(FACT_SWITCH))
			place_trace(hosts, trace, groups, origin);
	FOR_EACH (const struct trace, trace, traces)
		if (trace_schema(trace))
			place_trace(hosts, trace, groups, origin);
}

/* Returns a class by which a stream can tell of a change of state, or NULL. */
static const struct event_class *find_scheduling_class(const struct stream *stream,
						       struct tracers *tracers)
{
	if (!stream->file->first)
		return NULL;
	FOR_EACH (const struct event_class, class, packet_class(stream->file->first)->events)
		if (tracers_class_facts(tracers, class) & (FACT_BIT(FACT_SWITCH) | WAKE_FACTS))
			return class;
	return NULL;
}

void hosts_find_blind_times(struct hosts *hosts, struct tracers *tracers,
			    const struct event_index *index, const struct loss_map *losses)
{
	const struct trace_set *trace_set = index->trace_set;
	/* A live session holds back its events until every stream has caught up. Files do not. */
	bool may_lag = trace_set->options.follow && index->time_limit == NANOS_MAX;

	FOR_EACH (struct host, host, hosts->all) {
		interval_list_merge(&host->disagreements);
		host->blind_times.intervals.length = 0;
		buffer_append(&host->blind_times.intervals, host->disagreements.intervals.data,
			      host->disagreements.intervals.length);
	}
	FOR_EACH (const struct stream, stream, trace_set->streams) {
		const struct event_class *class = find_scheduling_class(stream, tracers);
		const struct stream_losses *own = loss_map_stream(losses, stream);
		struct host *host =
			class ? host_at(hosts, host_of_trace(hosts, stream->file->trace)) : NULL;

		if (!host || host->kernel != stream->file->trace->group)
			continue;
		buffer_append(&host->blind_times.intervals, own->times.intervals.data,
			      own->times.intervals.length);
		/*
		 * perf records all CPUs from the start, though its packets begin with their events.
		 */
		if (!class_is_from_perf(class) && own->begin > host->begin)
			interval_list_add(&host->blind_times,
					  (struct interval){-MAX_SYSTEM_TIME, own->begin});
		if (may_lag && own->end < host->end)
			interval_list_add(&host->blind_times,
					  (struct interval){own->end, host->end});
	}
	FOR_EACH (struct host, host, hosts->all)
		interval_list_merge(&host->blind_times);
}

double hosts_share_of_disagreement(const struct hosts *hosts)
{
	double greatest = 0;

	FOR_EACH (const struct host, host, hosts->all) {
		const struct buffer *list = &host->disagreements.intervals;
		const struct interval *intervals = (const void *)list->data;
		double time = 0;

		for (size_t i = 0; i < list->length / sizeof(*intervals); i++)
			time += (double)intervals[i].to - (double)intervals[i].from;
		if (time > 0 && host->begin < host->end)
			greatest = MAX(greatest, time / ((double)host->end - (double)host->begin));
	}
	return MIN(greatest, 1);
}
