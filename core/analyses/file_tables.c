#include "core/analyses/file_tables.h"

#define EFFECT_BIT(effect) (1U << (effect))
/* Each architecture has more system calls than this. */
#define FEWEST_CALLS 200

bool file_tables_may_have_lost(const struct file_tables *tables, struct sighting then,
			       const struct fact *fact, bool is_alone)
{
	const struct system *system = tables->system;
	const struct stream_file *file = fact->place.packet->file;
	struct interval times = {then.time, fact->time};

	if (is_alone && then.run && then.run == fact->actor.run && then.cpu == fact->actor.cpu)
		return interval_list_overlaps(
			&loss_map_stream(&system->losses, file->stream)->times, times);
	return interval_list_overlaps(loss_map_trace(&system->losses, file->trace), times) ||
	       interval_list_overlaps(&host_at(&system->hosts, fact->actor.host)->disagreements,
				      times);
}

static void heed_doubts(struct file_tables *tables, struct shared_table *shared,
			enum file_part part, const struct fact *fact)
{
	uint64_t next = shared->doubts_seen;

	shared->doubts_seen = tables->doubt_count;
	if (!shared->may_have_other_users && next >= tables->doubts_until_unknown_thread)
		return;
	if (tables->doubt_count - next > RECENT_DOUBTS)
		descriptor_table_clear(&shared->table, &tables->nodes);
	for (; next < tables->doubt_count && shared->table.root; next++) {
		const struct doubt *doubt = &tables->doubts[next % RECENT_DOUBTS];
		bool may_be_of_user =
			!doubt->knows_thread || (shared->may_have_other_users &&
						 (doubt->is_of_orphan || shared->is_orphan));

		if (may_be_of_user && doubt->host == fact->actor.host && doubt->part == part)
			descriptor_table_forget(&shared->table, &tables->nodes, doubt->first,
						doubt->last);
	}
}

/* A loss may also have hidden the birth of a thread. */
static void check(struct file_tables *tables, struct shared_table *shared, enum file_part part,
		  const struct fact *fact)
{
	bool is_of_user = fact->kind != FACT_DUMPED_FILE && fact->kind != FACT_DUMPED_TABLE;
	bool is_alone = is_of_user && shared->users == 1 && !shared->may_have_other_users;
	bool has_lost = file_tables_may_have_lost(tables, shared->checked, fact, is_alone);

	if (has_lost || (tables->lacks_closes && part == PART_DESCRIPTORS))
		descriptor_table_clear(&shared->table, &tables->nodes);
	shared->may_have_other_users |= has_lost;
	shared->checked = is_of_user ? sighting_of(fact) : (struct sighting){fact->time};
	heed_doubts(tables, shared, part, fact);
}

struct descriptor_table *file_tables_use(struct file_tables *tables, struct thread_files *own,
					 enum file_part part, const struct fact *fact)
{
	if (tables->may_miss)
		check(tables, own->parts[part], part, fact);
	return &own->parts[part]->table;
}

/* What a thread opens was closed before, so only a call that ends a meaning raises a doubt. */
void file_tables_spread_doubt(struct file_tables *tables, struct thread_files *own,
			      const struct fact *fact)
{
	const struct call_fact *call = &fact->call;
	struct doubt doubt = {fact->actor.host, 0, UINT32_MAX, PART_DESCRIPTORS, own != NULL};

	if (own && !tables->has_orphans)
		return;
	if (call->effect == CALL_CLOSES)
		doubt.first = doubt.last = call->fd;
	else if (call->effect == CALL_DUPLICATES && call->other != NO_VALUE)
		doubt.first = doubt.last = call->other;
	else if (call->effect == CALL_CHANGES_DIRECTORY)
		doubt.part = PART_DIRECTORY;
	else if (call->effect != CALL_CLOSES_RANGE && (call->effect != CALL_EXECUTES || own))
		return;
	if (own) {
		const struct descriptor_table *table =
			file_tables_use(tables, own, doubt.part, fact);

		/* What this table has seen opened was closed in the others before. */
		if (!own->parts[doubt.part]->may_have_other_users ||
		    (doubt.first == doubt.last && descriptor_file(table, (int32_t)doubt.first)))
			return;
		doubt.is_of_orphan = own->parts[doubt.part]->is_orphan;
		own->parts[doubt.part]->doubts_seen = tables->doubt_count + 1;
	} else {
		tables->doubts_until_unknown_thread = tables->doubt_count + 1;
	}
	tables->doubts[tables->doubt_count++ % RECENT_DOUBTS] = doubt;
	tables->may_miss = true;
}

static struct shared_table *new_table(const struct file_tables *tables, const struct fact *fact,
				      bool may_have_other_users)
{
	struct shared_table *shared = g_new0(struct shared_table, 1);

	shared->checked.time = fact->time;
	shared->doubts_seen = tables->doubt_count;
	shared->may_have_other_users = may_have_other_users;
	return shared;
}

static void free_table(struct file_tables *tables, struct shared_table *shared)
{
	descriptor_table_clear(&shared->table, &tables->nodes);
	g_free(shared);
}

/* `shared` may be NULL. */
static void set_part(struct file_tables *tables, struct thread_files *own, enum file_part part,
		     struct shared_table *shared)
{
	struct shared_table *old = own->parts[part];

	own->parts[part] = shared;
	if (shared)
		shared->users++;
	if (!old)
		return;
	old->checked.run = 0; /* a user that remains has not been alone since then */
	if (--old->users)
		return;
	if (old->key)
		g_hash_table_remove(tables->dumped, &old->key);
	free_table(tables, old);
}

static void set_copy(struct file_tables *tables, struct thread_files *own, enum file_part part,
		     struct thread_files *from, const struct fact *fact)
{
	struct shared_table *copy = new_table(tables, fact, false);

	copy->table = descriptor_table_copy(file_tables_use(tables, from, part, fact));
	set_part(tables, own, part, copy);
}

void file_tables_unshare(struct file_tables *tables, struct thread_files *own, enum file_part part,
			 const struct fact *fact)
{
	if (own->parts[part]->users > 1 || own->parts[part]->may_have_other_users)
		set_copy(tables, own, part, own, fact);
}

/* Most programs get their input and output by a duplicate that was made just before. */
void file_tables_execute(struct file_tables *tables, struct thread_files *own,
			 const struct fact *fact)
{
	file_tables_unshare(tables, own, PART_DESCRIPTORS, fact);

	struct descriptor_table *table = &own->parts[PART_DESCRIPTORS]->table;

	table->execs++;
	if (tables->lacks_duplicates)
		descriptor_table_clear(table, &tables->nodes);
}

/* It shares all with `model`, which may be NULL. */
static struct thread_files *new_thread(struct file_tables *tables, const struct thread_files *model,
				       const struct fact *fact)
{
	struct thread_files *own = g_new0(struct thread_files, 1);

	for (enum file_part part = 0; part < FILE_PART_COUNT; part++)
		set_part(tables, own, part,
			 model ? model->parts[part] : new_table(tables, fact, true));
	return own;
}

static void free_thread(struct file_tables *tables, struct thread_files *own)
{
	for (enum file_part part = 0; own && part < FILE_PART_COUNT; part++)
		set_part(tables, own, part, NULL);
	g_free(own);
}

static int64_t key_of(uint32_t host, int64_t number)
{
	return (int64_t)hash_word(hash_word(0, host), number);
}

/* Returns the files that stand for a thread's process, or NULL if those are its own. */
static struct thread_files *find_process(struct file_tables *tables, uint32_t thread,
					 const struct fact *fact)
{
	const struct thread_list *threads = &tables->system->threads;
	uint32_t leader = thread_list_leader(threads, thread);
	int64_t pid = last_version_of(threads, thread)->pid;
	int64_t key = key_of(fact->actor.host, pid);

	if (leader == thread || pid == NO_VALUE)
		return NULL;
	if (leader && !tables->threads[leader])
		tables->threads[leader] = new_thread(tables, NULL, fact);
	if (leader)
		return tables->threads[leader];
	if (!g_hash_table_contains(tables->leaderless, &key))
		g_hash_table_insert(tables->leaderless, g_memdup2(&key, sizeof(key)),
				    new_thread(tables, NULL, fact));
	return g_hash_table_lookup(tables->leaderless, &key);
}

/* A thread whose birth was not seen shares everything with its process. */
struct thread_files *file_tables_thread(struct file_tables *tables, uint32_t thread,
					const struct fact *fact)
{
	if (tables->threads[thread])
		return tables->threads[thread];

	struct thread_files *own = new_thread(tables, find_process(tables, thread, fact), fact);

	if (last_version_of(&tables->system->threads, thread)->pid == NO_VALUE) {
		own->parts[PART_DESCRIPTORS]->is_orphan = own->parts[PART_DIRECTORY]->is_orphan =
			true;
		tables->has_orphans = true;
	}
	return tables->threads[thread] = own;
}

void file_tables_remove_thread(struct file_tables *tables, uint32_t thread)
{
	free_thread(tables, g_steal_pointer(&tables->threads[thread]));
}

/* Without the flags of the clone, a thread shares everything and a process nothing. */
void file_tables_take_fork(struct file_tables *tables, const struct fact *fact)
{
	const struct thread_list *threads = &tables->system->threads;
	const struct thread_version *version = version_at(threads, fact->subject);
	uint32_t thread = version->thread, maker = thread_at(threads, thread)->parent;

	if (!maker || maker == thread)
		return;

	struct thread_files *parent = file_tables_thread(tables, maker, fact);
	bool knows_call = parent->is_in_call &&
			  !file_tables_may_have_lost(tables, parent->call.entered, fact, true);
	bool may_be_clone = !knows_call || parent->call.effect == CALL_CLONES;
	uint32_t traits = knows_call && may_be_clone ? parent->call.traits : 0;
	bool is_told = traits & CALL_TELLS_SHARING;

	if (!is_told && may_be_clone && version->pid == NO_VALUE) {
		for (enum file_part part = 0; part < FILE_PART_COUNT; part++)
			parent->parts[part]->may_have_other_users = true;
		return;
	}
	if (!is_told && (version->pid == NO_VALUE || version->pid == version->tid))
		traits = CALL_OWNS_DESCRIPTORS | CALL_OWNS_DIRECTORY;
	if (!tables->threads[thread])
		tables->threads[thread] = g_new0(struct thread_files, 1);
	for (enum file_part part = 0; part < FILE_PART_COUNT; part++) {
		if (traits & (part == PART_DIRECTORY ? CALL_OWNS_DIRECTORY : CALL_OWNS_DESCRIPTORS))
			set_copy(tables, tables->threads[thread], part, parent, fact);
		else
			set_part(tables, tables->threads[thread], part, parent->parts[part]);
	}
}

/* Returns the table at the address that a fact tells, and makes it that of `own`, if any. */
static struct shared_table *find_dumped(struct file_tables *tables, struct thread_files *own,
					const struct fact *fact)
{
	struct shared_table *present = own ? own->parts[PART_DESCRIPTORS] : NULL;
	int64_t key = key_of(fact->actor.host, fact->call.match);

	if (fact->call.match == NO_VALUE || !fact->call.match || !key)
		return present;

	struct shared_table *shared = g_hash_table_lookup(tables->dumped, &key);

	if (!shared && g_hash_table_size(tables->dumped) < MAX_DESCRIPTOR_NODES) {
		shared = present && !present->key ? present : new_table(tables, fact, false);
		shared->key = key;
		g_hash_table_insert(tables->dumped, &shared->key, shared);
	}
	if (own && shared)
		set_part(tables, own, PART_DESCRIPTORS, shared);
	return shared;
}

void file_tables_take_dump(struct file_tables *tables, const struct fact *fact)
{
	const struct thread_list *threads = &tables->system->threads;
	const struct call_fact *call = &fact->call;
	struct moment moment = moment_at(tables->round, fact->time, fact->place);
	struct thread_key tid = thread_key_of_tid(fact->actor.host, call->other, 0);
	uint32_t version = thread_list_version(threads, thread_list_find(threads, &tid), &moment);
	uint32_t thread = version_at(threads, version)->thread;
	struct thread_files *own = thread ? file_tables_thread(tables, thread, fact) : NULL;
	struct shared_table *shared = find_dumped(tables, own, fact);

	if (fact->kind == FACT_DUMPED_TABLE) {
		/* The dump lists every thread. */
		for (enum file_part part = 0; own && part < FILE_PART_COUNT; part++) {
			file_tables_use(tables, own, part, fact);
			own->parts[part]->may_have_other_users = false;
		}
	} else if (shared && call->fd != NO_VALUE) {
		check(tables, shared, PART_DESCRIPTORS, fact);
		descriptor_table_set(&shared->table, &tables->nodes, (int32_t)call->fd,
				     system_string(tables->system, fact->name).size ? fact->name
										    : NO_STRING,
				     call->traits & CALL_OUTLIVES_EXEC ? EXEC_KEEPS : EXEC_CLOSES);
	}
}

/* What a trace declares, or what it holds. */
struct census {
	uint64_t facts;
	uint32_t effects, calls;
};

static void count_class(struct census *census, const GPtrArray *bindings)
{
	FOR_EACH (const struct fact_binding, binding, bindings) {
		const struct fact *fact = &binding->initial;

		census->facts |= FACT_BIT(fact->kind);
		census->calls += fact->kind == FACT_CALL_ENTRY;
		if (fact->kind == FACT_CALL_ENTRY || fact->kind == FACT_CALL_EXIT)
			census->effects |= EFFECT_BIT(fact->call.effect);
	}
}

/*
 * LTTng may declare every call, whichever it records. But an exec with no call that made it shows
 * that calls were left out. So does a state dump with no close(), since LTTng's daemon closes a
 * socket after each command. A kind of call that the trace never holds is then taken to be among
 * them.
 */
static void find_calls_left_out(struct file_tables *tables)
{
	const struct system *system = tables->system;
	g_autoptr(GPtrArray) classes = trace_set_event_classes(system->index->trace_set);
	struct census declared = {0}, held = {0};

	FOR_EACH (const struct event_class, class, classes) {
		const GPtrArray *bindings = tracers_bindings(system->tracers, class);

		if (!bindings)
			continue;
		count_class(&declared, bindings);
		if (index_size_counter(system->index, SIZE_COUNTER_OF_NAME(class->name_number))
			    .events)
			count_class(&held, bindings);
	}

	bool declares_all = declared.calls >= FEWEST_CALLS;
	bool lacks_exec =
		held.facts & FACT_BIT(FACT_EXEC) && !(held.effects & EFFECT_BIT(CALL_EXECUTES));
	bool has_dump = declares_all && held.facts & FACT_BIT(FACT_DUMPED_FILE);

	tables->may_lack_closes =
		!((declares_all ? held : declared).effects & EFFECT_BIT(CALL_CLOSES));
	tables->lacks_closes = !(held.effects & EFFECT_BIT(CALL_CLOSES)) &&
			       (lacks_exec || has_dump || tables->has_reopened);
	tables->lacks_duplicates = lacks_exec && !(held.effects & EFFECT_BIT(CALL_DUPLICATES));
}

void file_tables_check_is_free(struct file_tables *tables, const struct descriptor_table *table,
			       int32_t fd)
{
	if (tables->may_lack_closes && descriptor_file(table, fd))
		tables->has_reopened = tables->lacks_closes = tables->may_miss = true;
}

void file_tables_begin_round(struct file_tables *tables, const struct system *system,
			     uint32_t round)
{
	size_t count = system->threads.threads->len;

	if (!tables->system) {
		tables->system = system;
		tables->dumped = g_hash_table_new(g_int64_hash, g_int64_equal);
		tables->leaderless =
			g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	}
	tables->round = round;
	tables->threads = g_renew(struct thread_files *, tables->threads, count);
	while (tables->thread_count < count)
		tables->threads[tables->thread_count++] = NULL;
	find_calls_left_out(tables);
	tables->may_miss |= system->losses.has_losses || tables->lacks_closes;
	FOR_EACH (const struct host, host, system->hosts.all)
		tables->may_miss |= host->disagreements.intervals.length > 0;
}

void file_tables_clear(struct file_tables *tables)
{
	if (!tables->system)
		return;
	for (size_t thread = 0; thread < tables->thread_count; thread++)
		free_thread(tables, tables->threads[thread]);
	FOR_EACH_VALUE (struct thread_files, process, tables->leaderless)
		free_thread(tables, process);
	FOR_EACH_VALUE (struct shared_table, shared, tables->dumped)
		free_table(tables, shared);
	g_hash_table_unref(tables->leaderless);
	g_hash_table_unref(tables->dumped);
	g_free(tables->threads);
}
