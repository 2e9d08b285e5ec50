#include "core/symbols/address_map.h"

#define NEVER (NANOS_MAX + 1)
/* A query looks at no more than this many base addresses below its own. */
#define MAX_BASES_SEARCHED 4096

struct base_history {
	uint64_t base;
	/* The mappings are in the order of loading, and only the last may be open. */
	GPtrArray *mappings;
	/* From this round on, two unidentified processes are known to have different files here. */
	uint32_t ambiguous_round;
};

struct process {
	struct process_id id;
	GTree *bases; /* a set of struct base_history */
	GPtrArray *loaded_since_dump;
	nanos dump_time; /* NANOS_MIN until a state dump has replaced an earlier one */
	uint64_t largest_size;
	uint64_t last_first_address; /* of the last load event that had a bias */
};

static guint process_hash(const void *key)
{
	const struct process_id *id = key;

	return (guint)(id->pid ^ id->pid >> 32) * 31 + (guint)id->trace;
}

static gboolean process_equal(const void *a, const void *b)
{
	return !memcmp(a, b, sizeof(struct process_id));
}

static void process_free(void *data)
{
	struct process *process = data;

	g_tree_unref(process->bases);
	g_ptr_array_unref(process->loaded_since_dump);
	g_free(process);
}

static int by_base(const void *a, const void *b, G_GNUC_UNUSED void *data)
{
	return COMPARE(((const struct base_history *)a)->base,
		       ((const struct base_history *)b)->base);
}

static void base_history_free(void *data)
{
	struct base_history *history = data;

	g_ptr_array_unref(history->mappings);
	g_free(history);
}

struct address_map *address_map_new(void)
{
	struct address_map *map = g_new(struct address_map, 1);

	map->processes = g_hash_table_new_full(process_hash, process_equal, NULL, process_free);
	map->mappings = g_ptr_array_new_with_free_func(g_free);
	return map;
}

void address_map_free(struct address_map *map)
{
	g_hash_table_unref(map->processes);
	g_ptr_array_unref(map->mappings);
	g_free(map);
}

static struct process *get_process(struct address_map *map, struct process_id id)
{
	struct process *process = g_hash_table_lookup(map->processes, &id);

	if (!process) {
		process = g_new(struct process, 1);
		*process = (struct process){id,
					    g_tree_new_full(by_base, NULL, NULL, base_history_free),
					    g_ptr_array_new(), NANOS_MIN};
		g_hash_table_insert(map->processes, &process->id, process);
	}
	return process;
}

static struct base_history *find_history(const struct process *process, uint64_t base)
{
	return g_tree_lookup(process->bases, &(struct base_history){base});
}

static struct mapping *last_mapping(const struct base_history *history)
{
	return history ? history->mappings->pdata[history->mappings->len - 1] : NULL;
}

static struct mapping *open_mapping(const struct process *process, uint64_t base)
{
	struct mapping *mapping = last_mapping(find_history(process, base));

	return mapping && mapping->unload_time == NEVER ? mapping : NULL;
}

/* An event that arrives in a later round may be older than the mapping, and then leaves it open. */
static void unload(struct mapping *mapping, nanos time, uint32_t round)
{
	if (mapping && mapping->unload_time == NEVER && mapping->load_time <= time) {
		mapping->unload_time = time;
		mapping->unload_round = round;
	}
}

/* A process dumps its state again after exec(), and so does a new process with the same PID. */
static void start_dump(struct process *process, nanos time, uint32_t round)
{
	if (process->id.pid == UNKNOWN_PROCESS || !process->loaded_since_dump->len)
		return;
	FOR_EACH (struct mapping, mapping, process->loaded_since_dump)
		unload(mapping, time, round);
	g_ptr_array_set_size(process->loaded_since_dump, 0);
	process->dump_time = time;
}

static void load(struct address_map *map, struct process *process, const struct load_event *event,
		 uint64_t base, uint32_t round)
{
	struct base_history *history = find_history(process, base);
	struct mapping *previous = last_mapping(history);

	if (previous && previous->unload_time == NEVER) {
		/* Both dlopen() and the dynamic linker report a library, by its resolved path. */
		if (previous->size == event->size && !strcmp(previous->id.path, event->text))
			return;
		if (process->id.pid == UNKNOWN_PROCESS)
			history->ambiguous_round = MIN(history->ambiguous_round, round);
		unload(previous, event->time, round);
	}
	if (previous && event->time < previous->unload_time)
		return;
	if (!history) {
		history = g_new(struct base_history, 1);
		*history = (struct base_history){base, g_ptr_array_new(), UINT32_MAX};
		g_tree_insert(process->bases, history, history);
	}

	struct mapping *mapping = g_new(struct mapping, 1);

	*mapping = (struct mapping){
		.assumed_from = MIN(process->dump_time, event->time),
		.load_time = event->time,
		.unload_time = NEVER,
		.trace = (uint32_t)process->id.trace,
		.base = base,
		.bias = event->base,
		.has_bias = event->has_bias,
		.size = event->size,
		.load_ip = event->ip,
		.id.path = event->text,
		.load_round = round,
		.is_pic = event->is_pic,
		.is_from_state_dump = event->is_from_state_dump,
	};
	g_ptr_array_add(map->mappings, mapping);
	g_ptr_array_add(history->mappings, mapping);
	g_ptr_array_add(process->loaded_since_dump, mapping);
	process->largest_size = MAX(process->largest_size, event->size);
}

/* Adds a build ID or a debug link to a mapping that no query can have seen yet. */
static void identify(struct mapping *mapping, const struct load_event *event, uint32_t round)
{
	if (!mapping || mapping->load_round != round)
		return;
	if (event->kind == LOAD_EVENT_BUILD_ID) {
		mapping->id.build_id = event->text;
	} else {
		mapping->id.debug_link = event->text;
		mapping->id.debug_link_crc = (uint32_t)event->size;
	}
}

void address_map_add(struct address_map *map, const GArray *events, uint32_t round)
{
	for (size_t i = 0; i < events->len; i++) {
		const struct load_event *event = &g_array_index(events, struct load_event, i);
		struct process *process = get_process(map, event->process);

		/* The events that identify a library follow its load event, and name no path. */
		if (event->has_bias && event->kind == LOAD_EVENT_LOAD)
			process->last_first_address = event->first_address;

		uint64_t base = event->base + (event->has_bias ? process->last_first_address : 0);

		if (event->kind == LOAD_EVENT_DUMP_START)
			start_dump(process, event->time, round);
		else if (event->kind == LOAD_EVENT_LOAD)
			load(map, process, event, base, round);
		else if (event->kind == LOAD_EVENT_UNLOAD)
			unload(open_mapping(process, base), event->time, round);
		else
			identify(open_mapping(process, base), event, round);
	}
}

/* Returns whether `time` is before `boundary`, and keeps `range` on the same side of it. */
static bool is_before(nanos time, nanos boundary, struct time_range *range)
{
	if (time < boundary)
		range->last = MIN(range->last, boundary - 1);
	else
		range->first = MAX(range->first, boundary);
	return time < boundary;
}

/* Returns the first mapping of a history that has not ended at the query's time, or NULL. */
static const struct mapping *first_not_ended(const struct base_history *history,
					     const struct address_query *query,
					     struct time_range *same_answer)
{
	size_t low = 0, high = history->mappings->len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const struct mapping *mapping = history->mappings->pdata[middle];

		if (mapping->load_round > query->round || mapping->unload_round > query->round ||
		    is_before(query->time, mapping->unload_time, same_answer))
			high = middle;
		else
			low = middle + 1;
	}

	const struct mapping *found =
		low < history->mappings->len ? history->mappings->pdata[low] : NULL;

	return found && found->load_round <= query->round ? found : NULL;
}

/*
 * Returns whether `mapping` is a better answer than `best`, whose base is nearer to the address.
 * The binaries of one state dump were in memory together, so one lies in a hole of the other, and
 * the nearer wins. Otherwise the last to be loaded wins, since an unload may have gone unrecorded.
 * Among those still to be loaded, the first wins.
 */
static bool is_better(const struct mapping *mapping, const struct mapping *best, nanos time)
{
	if (!best)
		return true;
	if (mapping->is_from_state_dump && best->is_from_state_dump &&
	    mapping->assumed_from == best->assumed_from)
		return false;
	if (mapping->load_time <= time)
		return best->load_time > time || mapping->load_time > best->load_time;
	return mapping->load_time < best->load_time;
}

const struct mapping *address_map_find(const struct address_map *map,
				       const struct address_query *query,
				       struct time_range *same_answer)
{
	const struct process *process = g_hash_table_lookup(map->processes, &query->process);

	if (!process)
		return NULL;

	GTreeNode *above =
		g_tree_upper_bound(process->bases, &(struct base_history){query->address});
	GTreeNode *node = above ? g_tree_node_previous(above) : g_tree_node_last(process->bases);
	const struct mapping *best = NULL;

	for (size_t i = 0; node && i < MAX_BASES_SEARCHED; node = g_tree_node_previous(node), i++) {
		const struct base_history *history = g_tree_node_value(node);
		uint64_t offset = query->address - history->base;

		if (offset >= process->largest_size)
			break;

		const struct mapping *mapping = first_not_ended(history, query, same_answer);

		if (!mapping || offset >= mapping->size || query->round >= history->ambiguous_round)
			continue;
		if (is_before(query->time, mapping->load_time, same_answer) &&
		    (query->needs_load_event ||
		     is_before(query->time, mapping->assumed_from, same_answer)))
			continue;
		if (is_better(mapping, best, query->time))
			best = mapping;
	}
	return best;
}
