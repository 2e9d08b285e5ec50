#include "core/analyses/thread_states.h"

bool thread_has_states(const struct system *system, const struct thread *thread)
{
	if (!thread->versions.count || thread->is_idle || thread->is_of_user_space)
		return false;

	const struct host *host = host_at(&system->hosts, thread->host);

	return host->held_facts & FACT_BIT(FACT_SWITCH) && host->begin != NO_VALUE;
}

static size_t add_piece(struct state_piece *pieces, size_t count, enum state state, int64_t begin,
			int64_t end)
{
	if (begin >= end)
		return count;
	if (count && pieces[count - 1].state == STATE_UNKNOWN && state == STATE_UNKNOWN) {
		pieces[count - 1].end = end;
		return count;
	}
	pieces[count] = (struct state_piece){state, begin, end};
	return count + 1;
}

size_t thread_states_split(const struct thread_states *states, uint32_t version, int64_t until,
			   bool is_woken, struct state_piece pieces[MAX_STATE_PIECES])
{
	const struct thread *thread = thread_of_version(&states->system->threads, version);
	const struct host *host = host_at(&states->system->hosts, thread->host);
	const struct thread_state *own = thread_state_of(states, version);
	int64_t since = own->sign != SIGN_NONE ? own->since : MAX(thread->born, host->begin);
	enum state first = own->sign == SIGN_RUNNABLE	? STATE_RUNNABLE
			   : own->sign == SIGN_SLEEPING ? STATE_SLEEPING
							: STATE_UNKNOWN;
	struct interval blind;

	if (own->sign == SIGN_GONE)
		return 0;
	/* A whole run is known from its own CPU, whatever the others have lost. */
	if (own->sign == SIGN_RUNNING)
		return add_piece(pieces, 0, STATE_RUNNING, since, until);
	if (!interval_list_search(&host->blind_times, (struct interval){since, until}, &blind))
		return add_piece(pieces, 0,
				 is_woken && (own->sign == SIGN_NONE || own->sign == SIGN_OFF_CPU)
					 ? STATE_SLEEPING
					 : first,
				 since, until);

	size_t count = add_piece(pieces, 0, first, since, blind.from);

	count = add_piece(pieces, count, STATE_UNKNOWN, blind.from, blind.to);
	return add_piece(pieces, count, is_woken ? STATE_SLEEPING : STATE_UNKNOWN, blind.to, until);
}

bool thread_states_totals_slowly(const struct thread_states *states, uint32_t version,
				 int64_t until, int64_t totals[STATE_UNKNOWN])
{
	struct state_piece pieces[MAX_STATE_PIECES];

	if (!thread_has_states(states->system,
			       thread_of_version(&states->system->threads, version)))
		return false;
	for (size_t i = thread_states_split(states, version, until, false, pieces); i--;)
		if (pieces[i].state != STATE_UNKNOWN)
			totals[pieces[i].state] += pieces[i].end - pieces[i].begin;
	return true;
}
