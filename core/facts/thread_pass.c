#include "core/facts/thread_pass.h"

#include "core/facts/fact_reader.h"
#include "core/facts/thread_tracker.h"
#include "core/util/cancellation.h"
#include "core/util/error.h"

static bool check_limits(const struct system *system, GError **error)
{
	if (system->threads.threads->len > MAX_TRACED_THREADS)
		return error_set(error, ERROR_TOO_LARGE,
				 "the trace has more threads than the limit of %d",
				 MAX_TRACED_THREADS);
	if (system->threads.versions->len > MAX_THREAD_VERSIONS)
		return error_set(
			error, ERROR_TOO_LARGE,
			"the threads change their names more often than the limit of %d times",
			MAX_THREAD_VERSIONS);
	if (system->cpus->len > MAX_CPUS)
		return error_set(error, ERROR_TOO_LARGE,
				 "the trace has more CPUs than the limit of %d", MAX_CPUS);
	return true;
}

/* The list of threads cannot spill, so a long one takes the room of rows, which can. */
static void take_room_for_threads(struct system *system)
{
	size_t size = MIN(system->threads.threads->len *
				  (sizeof(struct thread) + sizeof(struct thread_version)),
			  BUDGET_FOR_ROWS);

	if (memory_budget_take(&system->budget, size - system->budget_for_threads, BUDGET_IN_ALL))
		system->budget_for_threads = size;
}

static bool take_facts(void *context, G_GNUC_UNUSED size_t chunk, const struct buffer *facts,
		       GError **error)
{
	struct system *system = context;
	SYSTEM_SCOPE(system, wrlock);

	FOR_EACH_FACT (fact, facts)
		thread_tracker_take(system, fact);
	take_room_for_threads(system);
	if (!check_limits(system, &system->failure))
		g_propagate_error(error, g_error_copy(system->failure));
	return !system->failure;
}

static void begin_round(struct system *system)
{
	nanos first_time = index_first_time(system->index);
	SYSTEM_SCOPE(system, wrlock);

	if (!system->next_chunk)
		system->origin = first_time == NANOS_MAX ? 0 : first_time;
	loss_map_update(&system->losses, system->index, system->origin);
	hosts_update(&system->hosts, system->tracers, system->index, system->origin);
}

static void end_round(struct system *system)
{
	SYSTEM_SCOPE(system, wrlock);

	for (uint32_t number = 1; number < system->cpus->len && !system->failure; number++) {
		struct cpu *cpu = system->cpus->pdata[number];
		struct host *host = host_at(&system->hosts, cpu->host);

		cpu_end_round(cpu, (struct run_input){&system->losses, &host->disagreements},
			      system->round_ends->len, host->end, &system->failure);
	}
	hosts_find_blind_times(&system->hosts, system->tracers, system->index, &system->losses);
	g_array_append_val(system->round_ends, system->next_chunk);
}

static bool run_round(struct system *system, GError **error)
{
	if (!system->failure &&
	    system_round_of(system, index_chunk_count(system->index) - 1) ==
		    system->round_ends->len &&
	    index_chunk_count(system->index)) {
		g_autoptr(scoped_fact_plan) plan = fact_plan_new(system, THREAD_FACTS);

		begin_round(system);
		if (!fact_plan_run(plan, &system->next_chunk, take_facts, system, error))
			return false;
		end_round(system);
	}
	if (system->failure)
		g_propagate_error(error, g_error_copy(system->failure));
	return !system->failure;
}

bool thread_pass_update(struct system *system, GError **error)
{
	uint64_t now = system->index->trace_set->generation + 1;

	if (system->updated_at == now)
		return true;
	if (!index_complete(system->index) || !lock_unless_cancelled(&system->update_lock))
		return error_cancelled(error);

	bool is_updated = system->updated_at == now || run_round(system, error);

	if (is_updated)
		system->updated_at = now;
	pthread_mutex_unlock(&system->update_lock);
	return is_updated;
}
