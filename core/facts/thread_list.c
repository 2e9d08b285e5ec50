#include "core/facts/thread_list.h"

void thread_list_init(struct thread_list *list)
{
	list->threads = g_array_set_size(g_array_new(false, true, sizeof(struct thread)), 1);
	list->versions =
		g_array_set_size(g_array_new(false, true, sizeof(struct thread_version)), 1);
	list->by_key = g_array_new(false, true, sizeof(struct version_list));
	*thread_at(list, 0) = (struct thread){
		.born = NO_VALUE, .ppid = NO_VALUE, .vtid = NO_VALUE, .pid_namespace = NO_VALUE};
	*version_at(list, 0) = (struct thread_version){.tid = NO_VALUE, .pid = NO_VALUE};
}

void thread_list_clear(struct thread_list *list)
{
	for (uint32_t i = 0; i < list->threads->len; i++)
		g_free(thread_at(list, i)->versions.all);
	for (uint32_t i = 0; i < list->by_key->len; i++)
		g_free(g_array_index(list->by_key, struct version_list, i).all);
	g_array_unref(list->threads);
	g_array_unref(list->versions);
	g_array_unref(list->by_key);
	key_set_clear(&list->keys);
}

/* Most keys are a kernel's tids, which are stored in half the room. */
static struct bytes bytes_of_key(const struct thread_key *key)
{
	bool is_tid = key->pid_namespace == NO_VALUE && key->process == NO_VALUE;

	return (struct bytes){(const uint8_t *)key,
			      is_tid ? offsetof(struct thread_key, pid_namespace) : sizeof(*key)};
}

const struct version_list *thread_list_find(const struct thread_list *list,
					    const struct thread_key *key)
{
	uint32_t number = key_set_find(&list->keys, bytes_of_key(key));

	return number == KEY_NOT_FOUND ? NULL
				       : &g_array_index(list->by_key, struct version_list, number);
}

uint32_t thread_list_version(const struct thread_list *list, const struct version_list *versions,
			     const struct moment *moment)
{
	if (!versions)
		return 0;

	uint32_t low = 0, high = versions->count, found = versions->last;

	if (high > 1 && moment_compare(moment, &version_at(list, found)->since) < 0) {
		while (high - low > 1) {
			uint32_t middle = low + (high - low) / 2;

			if (moment_compare(&version_at(list, versions->all[middle])->since,
					   moment) <= 0)
				low = middle;
			else
				high = middle;
		}
		found = versions->all[low];
	}
	return version_at(list, found)->since.round <= moment->round ? found : 0;
}

uint32_t thread_list_leader(const struct thread_list *list, uint32_t number)
{
	const struct thread *thread = thread_at(list, number);
	const struct thread_version *last = last_version_of(list, number);
	struct thread_key key = thread_key_of_tid(thread->host, last->pid, 0);

	if (last->pid == last->tid)
		return number;
	if (thread->is_of_user_space) {
		key.pid_namespace = thread->pid_namespace;
		key.process = last->pid;
	}

	return last->pid == NO_VALUE
		       ? 0
		       : version_at(list, thread_list_version(list, thread_list_find(list, &key),
							      &last->since))
				 ->thread;
}

/* Outside a container, a thread's id in its namespace is its tid. */
bool thread_matches_context(const struct thread_list *list, const struct thread_version *version,
			    const struct thread_fact *ids)
{
	const struct thread *thread = thread_at(list, version->thread);

	if (thread->pid_namespace != NO_VALUE && ids->pid_namespace != NO_VALUE &&
	    thread->pid_namespace != ids->pid_namespace)
		return false;
	return ids->vtid == (thread->vtid == NO_VALUE ? version->tid : thread->vtid);
}

static void append(struct version_list *versions, uint32_t version)
{
	if (is_power_of_two(versions->count)) {
		versions->all = g_renew(uint32_t, versions->all, 2 * (size_t)versions->count);
		versions->all[versions->count - 1] = versions->last;
	}
	if (versions->count)
		versions->all[versions->count] = version;
	versions->last = version;
	versions->count++;
}

void thread_list_add_key(struct thread_list *list, const struct thread_key *key, uint32_t version)
{
	uint32_t number = key_set_add(&list->keys, bytes_of_key(key));

	g_array_set_size(list->by_key, list->keys.count);
	append(&g_array_index(list->by_key, struct version_list, number), version);
}

struct thread_version *thread_list_revise(struct thread_list *list, uint32_t thread,
					  const struct thread_key *key, const struct moment *moment)
{
	struct thread_version version = *last_version_of(list, thread);
	uint32_t number = list->versions->len;

	version.thread = thread;
	version.tid = key->id;
	/* An event that comes late cannot go before what is known already. */
	if (!thread_at(list, thread)->versions.count || moment_compare(moment, &version.since) > 0)
		version.since = *moment;
	g_array_append_val(list->versions, version);
	thread_list_add_key(list, key, number);
	append(&thread_at(list, thread)->versions, number);
	return version_at(list, number);
}

uint32_t thread_list_begin(struct thread_list *list, const struct thread_key *key,
			   const struct moment *moment)
{
	struct thread thread = *thread_at(list, 0);

	thread.host = key->host;
	thread.trace = moment->packet->file->trace->group;
	thread.is_only_described = true;
	g_array_append_val(list->threads, thread);
	thread_list_revise(list, list->threads->len - 1, key, moment);
	return list->threads->len - 1;
}
