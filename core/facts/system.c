#include "core/facts/system.h"

struct system *system_new(struct event_index *index, struct symbols *symbols)
{
	struct system *system = g_new0(struct system, 1);

	system->index = index;
	system->symbols = symbols;
	memory_budget_init(&system->budget, index->trace_set->options.source.spool_directory);
	system->strings = string_table_new();
	system->tracers = tracers_new(index->trace_set, system->strings);
	hosts_init(&system->hosts);
	thread_list_init(&system->threads);
	system->cpus = g_ptr_array_new_with_free_func(cpu_free);
	g_ptr_array_add(system->cpus, NULL);
	system->round_ends = g_array_new(false, false, sizeof(size_t));
	pthread_rwlock_init(&system->lock, NULL);
	pthread_mutex_init(&system->update_lock, NULL);
	return system;
}

void system_free(struct system *system)
{
	g_clear_error(&system->failure);
	pthread_mutex_destroy(&system->update_lock);
	pthread_rwlock_destroy(&system->lock);
	g_array_unref(system->round_ends);
	key_set_clear(&system->cpu_keys);
	g_ptr_array_unref(system->cpus);
	thread_list_clear(&system->threads);
	hosts_clear(&system->hosts);
	loss_map_clear(&system->losses);
	tracers_free(system->tracers);
	string_table_free(system->strings);
	memory_budget_clear(&system->budget);
	g_free(system);
}

uint32_t system_round_of(const struct system *system, size_t chunk)
{
	uint32_t low = 0, high = system->round_ends->len;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (g_array_index(system->round_ends, size_t, middle) <= chunk)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
