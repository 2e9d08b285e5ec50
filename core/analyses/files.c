/*
 * Follows the descriptors and the current directory of every thread. It gives each system call its
 * file, in `thread_state.call.file`, and finds the spans of `io`.
 */
#include "core/analyses/analysis.h"
#include "core/analyses/descriptor_table.h"
#include "core/analyses/file_path.h"
#include "core/analyses/span_record.h"

/* Of a range that is to close on exec, the descriptors after this many are forgotten at once. */
#define MAX_MARKED_DESCRIPTORS 1024

enum output {
	IO_SPANS,
	EVENT_FILES
};

enum {
	IO_FILE,
	IO_BYTES,
	IO_SLOT_COUNT
};

/* Threads can share either without the other. The current directory is a table of one entry. */
enum part {
	DESCRIPTORS,
	DIRECTORY,
	PART_COUNT
};

/* When something was last known to hold, and in which run of its thread, if that was whole. */
struct sighting {
	int64_t time;
	uint32_t cpu, run;
};

struct shared_table {
	struct descriptor_table table;
	struct sighting checked;
	uint32_t users;
	int64_t key; /* in `dumped`, or 0 */
};

/* A call between its entry and its exit. Only the first four are set for one that moves data. */
struct open_call {
	int64_t match;
	uint32_t effect, traits;
	struct sighting entered;
	int32_t fd;
	uint32_t file, label;
	int64_t other;
};

struct thread_files {
	struct shared_table *parts[PART_COUNT];
	bool is_in_call;
	uint32_t spans[2]; /* positions among the open spans, or 0 */
	struct open_call call;
};

struct files {
	struct analysis analysis;
	GPtrArray *threads;  /* a struct thread_files for each that lives and has been seen */
	GHashTable *dumped;  /* the tables that the state dump has given an address */
	GArray *blind_until; /* by host: an int64_t for its last change by an unknown thread */
	bool may_miss;	     /* the trace may lack a change */
	size_t nodes;
	uint32_t io_names[CALL_SYNCS + 1];
	struct string_memo memo;
	struct buffer text;
};

static const char *text_of(const struct files *files, uint32_t name)
{
	return (const char *)system_string(files->analysis.system, name).data;
}

static uint32_t add_text(struct files *files)
{
	return string_table_add(files->analysis.system->strings, &files->memo,
				bytes_of_buffer(&files->text));
}

static struct sighting sighting_of(const struct fact *fact)
{
	return (struct sighting){fact->time, fact->actor.cpu, fact->actor.run};
}

/*
 * Returns whether the trace may lack a call from then to now. If only the fact's thread could have
 * made it, and that never left its CPU, then the losses of other CPUs do not matter.
 */
static bool may_have_missed(const struct files *files, struct sighting then,
			    const struct fact *fact, bool is_alone)
{
	const struct system *system = files->analysis.system;
	const struct stream_file *file = fact->place.packet->file;
	struct interval times = {then.time, fact->time};

	if (is_alone && then.run && then.run == fact->actor.run && then.cpu == fact->actor.cpu)
		return interval_list_overlaps(
			&loss_map_stream(&system->losses, file->stream)->times, times);
	return g_array_index(files->blind_until, int64_t, fact->actor.host) > then.time ||
	       interval_list_overlaps(loss_map_trace(&system->losses, file->trace), times) ||
	       interval_list_overlaps(&host_at(&system->hosts, fact->actor.host)->disagreements,
				      times);
}

static void check_table(struct files *files, struct shared_table *shared, const struct fact *fact)
{
	bool is_of_user = fact->kind != FACT_DUMPED_FILE;

	if (may_have_missed(files, shared->checked, fact, is_of_user && shared->users == 1))
		descriptor_table_clear(&shared->table, &files->nodes);
	shared->checked = is_of_user ? sighting_of(fact) : (struct sighting){fact->time};
}

/* Returns a table of the fact's thread, less what a loss may have changed. */
static ALWAYS_INLINE struct descriptor_table *
table_of(struct files *files, struct thread_files *own, enum part part, const struct fact *fact)
{
	if (UNLIKELY(files->may_miss))
		check_table(files, own->parts[part], fact);
	return &own->parts[part]->table;
}

static struct shared_table *new_table(const struct fact *fact)
{
	struct shared_table *shared = g_new0(struct shared_table, 1);

	shared->checked.time = fact->time;
	return shared;
}

static void free_table(struct files *files, struct shared_table *shared)
{
	descriptor_table_clear(&shared->table, &files->nodes);
	g_free(shared);
}

/* `shared` may be NULL. */
static void use_table(struct files *files, struct thread_files *own, enum part part,
		      struct shared_table *shared)
{
	struct shared_table *old = own->parts[part];

	own->parts[part] = shared;
	if (shared)
		shared->users++;
	if (!old || --old->users)
		return;
	if (old->key)
		g_hash_table_remove(files->dumped, &old->key);
	free_table(files, old);
}

static void use_copy(struct files *files, struct thread_files *own, enum part part,
		     struct thread_files *from, const struct fact *fact)
{
	struct shared_table *copy = new_table(fact);

	copy->table = descriptor_table_copy(table_of(files, from, part, fact));
	use_table(files, own, part, copy);
}

static void unshare_part(struct files *files, struct thread_files *own, enum part part,
			 const struct fact *fact)
{
	if (own->parts[part]->users > 1)
		use_copy(files, own, part, own, fact);
}

/* A thread whose birth was not seen shares everything with the first thread of its process. */
static COLD struct thread_files *add_thread(struct files *files, uint32_t thread, bool is_first,
					    const struct fact *fact)
{
	uint32_t leader =
		is_first ? 0 : thread_list_leader(&files->analysis.system->threads, thread);
	struct thread_files *first = leader ? files->threads->pdata[leader] : NULL;
	struct thread_files *own = g_new0(struct thread_files, 1);

	if (leader && leader != thread && !first)
		first = add_thread(files, leader, true, fact);
	for (enum part part = 0; part < PART_COUNT; part++)
		use_table(files, own, part, first ? first->parts[part] : new_table(fact));
	return files->threads->pdata[thread] = own;
}

static ALWAYS_INLINE struct thread_files *files_of(struct files *files, uint32_t thread,
						   const struct fact *fact)
{
	struct thread_files *own = files->threads->pdata[thread];

	return LIKELY(own) ? own : add_thread(files, thread, false, fact);
}

/* The spans of a thread that ends in a call are not listed as unfinished. */
static void remove_thread(struct files *files, uint32_t thread)
{
	struct span_writer *writer = files->analysis.outputs[IO_SPANS];
	g_autofree struct thread_files *own = g_steal_pointer(&files->threads->pdata[thread]);

	for (enum part part = 0; own && part < PART_COUNT; part++)
		use_table(files, own, part, NULL);
	for (size_t i = 0; own && i < G_N_ELEMENTS(own->spans) && own->spans[i]; i++)
		span_drop(writer, open_span_at(&writer->open, own->spans[i]));
}

/* LTTng writes an empty path if it could not read the real one. */
static uint32_t resolve_path(struct files *files, struct thread_files *own, const struct fact *fact)
{
	const char *path = text_of(files, fact->other_name);
	bool is_from_cwd = own->call.fd == CURRENT_DIRECTORY;
	uint32_t directory = is_from_cwd ? descriptor_file(table_of(files, own, DIRECTORY, fact), 0)
					 : own->call.file;

	if (!path || !*path || !file_path_resolve(text_of(files, directory), path, &files->text))
		return NO_STRING;
	return bytes_equal(bytes_of_buffer(&files->text), bytes_of(path)) ? fact->other_name
									  : add_text(files);
}

/* Completes the name in `text`. A bare `kind:` gains the thread and the descriptor that made it. */
static uint32_t finish_name(struct files *files, const struct fact *fact, int32_t fd)
{
	if (files->text.data[files->text.length - 1] == ':')
		buffer_printf(&files->text, "%" PRId64 "-%d",
			      version_at(&files->analysis.system->threads, fact->actor.thread)->tid,
			      fd);
	return add_text(files);
}

static uint32_t name_object(struct files *files, const char *label, const struct fact *fact,
			    int32_t fd)
{
	if (!label || fd < 0)
		return NO_STRING;
	files->text.length = 0;
	buffer_puts(&files->text, label);
	return finish_name(files, fact, fd);
}

/* Returns the `kind:` that a socket's name starts with, or else `socket:`. */
static const char *kind_of_socket(const struct files *files, uint32_t file)
{
	static const char *const kinds[] = {"tcp:", "udp:", "unix:"};

	for (size_t i = 0; file && i < G_N_ELEMENTS(kinds); i++)
		if (g_str_has_prefix(text_of(files, file), kinds[i]))
			return kinds[i];
	return "socket:";
}

static uint32_t name_connection(struct files *files, const struct open_call *call,
				const struct fact *fact)
{
	const char *kind = kind_of_socket(files, call->file);

	if (!g_str_equal(kind, "tcp:") && !g_str_equal(kind, "udp:"))
		return call->file;
	files->text.length = 0;
	buffer_printf(&files->text, "%s%s", kind, call->label ? text_of(files, call->label) : "");
	return finish_name(files, fact, call->fd);
}

static int32_t descriptor_of(int64_t number)
{
	return number == NO_VALUE ? NO_DESCRIPTOR : (int32_t)number;
}

static void execute(struct files *files, struct thread_files *own, const struct fact *fact)
{
	unshare_part(files, own, DESCRIPTORS, fact);
	own->parts[DESCRIPTORS]->table.execs++;
}

static void change_range(struct files *files, struct descriptor_table *table,
			 const struct open_call *call, bool only_marks)
{
	uint64_t fd = call->other == NO_VALUE ? 0 : (uint32_t)call->fd, last = UINT32_MAX;

	if (call->other != NO_VALUE)
		last = (uint32_t)call->other;
	for (size_t i = 0; only_marks && i < MAX_MARKED_DESCRIPTORS && fd <= last; i++, fd++)
		descriptor_table_set(table, &files->nodes, (int32_t)fd,
				     descriptor_file(table, (int32_t)fd), EXEC_CLOSES);
	if (fd <= last)
		descriptor_table_forget(table, &files->nodes, fd, last);
}

/*
 * Makes the change of a call that has not failed. If `result` is NO_VALUE it may or may not have
 * happened, so what it would change becomes unknown. `fact` is its exit otherwise.
 */
static void apply_call(struct files *files, struct thread_files *own, const struct fact *fact,
		       int64_t result)
{
	struct open_call *call = &own->call;
	bool is_sure = result != NO_VALUE;
	enum on_exec on_exec =
		is_sure && call->traits & CALL_OUTLIVES_EXEC ? EXEC_KEEPS : EXEC_CLOSES;
	int32_t fd = result > INT32_MAX ? NO_DESCRIPTOR : descriptor_of(result);
	uint32_t file = is_sure ? call->file : NO_STRING;

	if (call->effect != CALL_CLONES && call->traits & CALL_OWNS_DESCRIPTORS)
		unshare_part(files, own, DESCRIPTORS, fact);
	if (call->effect != CALL_CLONES && call->traits & CALL_OWNS_DIRECTORY)
		unshare_part(files, own, DIRECTORY, fact);

	struct descriptor_table *table = table_of(files, own, DESCRIPTORS, fact);

	switch (call->effect) {
	case CALL_OPENS:
		break;
	case CALL_CREATES:
		file = call->file = name_object(files, text_of(files, call->label), fact, fd);
		break;
	case CALL_CREATES_PAIR:
		if (!is_sure)
			return;
		fd = descriptor_of(fact->call.other);
		file = call->file = name_object(files, text_of(files, call->label), fact, fd);
		descriptor_table_set(table, &files->nodes, descriptor_of(fact->call.argument), file,
				     on_exec);
		break;
	case CALL_ACCEPTS:
		file = name_object(files,
				   fact->other_name ? text_of(files, fact->other_name)
						    : kind_of_socket(files, call->file),
				   fact, fd);
		break;
	case CALL_DUPLICATES:
		fd = is_sure ? fd : descriptor_of(call->other);
		if (fd == call->fd)
			return;
		break;
	case CALL_CONNECTS:
	case CALL_MARKS:
		/* Another thread may have closed it meanwhile. */
		if (descriptor_file(table, call->fd) != call->label)
			return;
		fd = call->fd;
		on_exec = call->effect == CALL_MARKS ? on_exec : EXEC_AS_BEFORE;
		break;
	case CALL_CLOSES_RANGE:
	case CALL_MARKS_RANGE:
		change_range(files, table, call, call->effect == CALL_MARKS_RANGE);
		return;
	case CALL_CHANGES_DIRECTORY:
		descriptor_table_set(table_of(files, own, DIRECTORY, fact), &files->nodes, 0, file,
				     EXEC_KEEPS);
		return;
	case CALL_EXECUTES:
		execute(files, own, fact);
		return;
	default:
		return;
	}
	descriptor_table_set(table, &files->nodes, fd, file, on_exec);
}

static COLD void abandon_call(struct files *files, struct thread_files *own,
			      const struct fact *fact)
{
	struct span_writer *writer = files->analysis.outputs[IO_SPANS];

	for (size_t i = 0; i < G_N_ELEMENTS(own->spans) && own->spans[i]; i++)
		span_abandon(writer, open_span_at(&writer->open, own->spans[i]), fact->time);
	own->spans[0] = own->spans[1] = 0;
	if (own->call.effect > CALL_COPIES)
		apply_call(files, own, fact, NO_VALUE);
}

static uint32_t begin_span(struct files *files, const struct fact *fact, enum call_effect effect,
			   uint32_t file)
{
	struct span_writer *writer = files->analysis.outputs[IO_SPANS];
	struct open_span *span =
		span_begin(writer, fact, files->io_names[effect], fact->actor.thread);

	span->own[IO_FILE] = file;
	span->own[IO_BYTES] = NO_VALUE;
	return open_span_position(&writer->open, span);
}

static NEVER_INLINE void begin_spans(struct files *files, struct thread_files *own,
				     const struct fact *fact)
{
	bool copies = own->call.effect == CALL_COPIES;

	own->spans[0] =
		begin_span(files, fact, copies ? CALL_READS : own->call.effect, own->call.file);
	if (copies)
		own->spans[1] = begin_span(files, fact, CALL_WRITES,
					   descriptor_file(&own->parts[DESCRIPTORS]->table,
							   descriptor_of(fact->call.other)));
}

static NEVER_INLINE void end_spans(struct files *files, struct thread_files *own,
				   const struct fact *fact)
{
	struct span_writer *writer = files->analysis.outputs[IO_SPANS];
	bool has_bytes = fact->call.result != NO_VALUE && own->call.effect != CALL_SYNCS &&
			 !(own->call.traits & CALL_COUNTS_MESSAGES);

	for (size_t i = 0; i < G_N_ELEMENTS(own->spans) && own->spans[i]; i++) {
		struct open_span *span = open_span_at(&writer->open, own->spans[i]);

		span->own[IO_BYTES] = has_bytes ? MAX(fact->call.result, 0) : NO_VALUE;
		span_end(writer, span, fact);
		own->spans[i] = 0;
	}
}

/* A descriptor is free before the exit of its close(), so another thread may open it by then. */
static NEVER_INLINE void begin_change(struct files *files, struct thread_files *own,
				      const struct fact *fact)
{
	struct open_call *call = &own->call;
	uint32_t before = call->file;

	call->fd = (int32_t)fact->call.fd;
	call->other = fact->call.other;
	call->label = fact->other_name;
	if (call->effect == CALL_CLOSES)
		descriptor_table_set(&own->parts[DESCRIPTORS]->table, &files->nodes, call->fd,
				     NO_STRING, EXEC_KEEPS);
	else if (call->effect == CALL_OPENS || call->effect == CALL_CHANGES_DIRECTORY)
		call->file = resolve_path(files, own, fact);
	else if (call->effect == CALL_CONNECTS)
		call->file = name_connection(files, call, fact);
	else if (call->effect == CALL_CLOSES_RANGE || call->effect == CALL_MARKS_RANGE)
		call->file = NO_STRING;
	if (call->effect == CALL_CONNECTS || call->effect == CALL_MARKS)
		call->label = before;
}

static ALWAYS_INLINE void take_entry(struct files *files, struct thread_files *own,
				     const struct fact *fact)
{
	struct open_call *call = &own->call;

	if (UNLIKELY(own->is_in_call))
		abandon_call(files, own, fact);
	own->is_in_call = true;
	call->match = fact->call.match;
	call->effect = fact->call.effect;
	call->traits = fact->call.traits;
	call->entered = sighting_of(fact);
	call->file =
		descriptor_file(table_of(files, own, DESCRIPTORS, fact), (int32_t)fact->call.fd);
	if (call->effect > CALL_COPIES)
		begin_change(files, own, fact);
	else if (call->effect != CALL_USES && files->analysis.outputs[IO_SPANS])
		begin_spans(files, own, fact);
}

/* All that is known of the call is what its exit tells. */
static COLD void lose_entry(struct files *files, struct thread_files *own, const struct fact *fact)
{
	struct span_writer *writer = files->analysis.outputs[IO_SPANS];

	if (own->is_in_call)
		abandon_call(files, own, fact);
	own->call = (struct open_call){
		.effect = fact->call.effect, .fd = NO_DESCRIPTOR, .other = NO_VALUE};
	if (writer && fact->call.effect != CALL_USES && fact->call.effect <= CALL_COPIES)
		writer->rows->passed_over[PASSED_NO_BEGIN]++;
}

/* Returns false if the exit is not known to be that of the thread's call. */
static ALWAYS_INLINE bool take_exit(struct files *files, struct thread_files *own,
				    const struct fact *fact)
{
	bool matches = own->is_in_call &&
		       (fact->call.match == own->call.match || fact->call.match == NO_VALUE);

	if (own->spans[0] && matches)
		end_spans(files, own, fact);
	if (UNLIKELY(files->may_miss) && matches)
		matches = !may_have_missed(files, own->call.entered, fact, true);
	if (UNLIKELY(!matches))
		lose_entry(files, own, fact);
	own->is_in_call = false;
	if (own->call.effect > CALL_CLOSES &&
	    (fact->call.result >= 0 || fact->call.result == NO_VALUE))
		apply_call(files, own, fact, fact->call.result);
	return matches;
}

static NEVER_INLINE void store_event(struct files *files, const struct fact *fact, uint32_t file)
{
	int64_t *row = span_writer_add_row(files->analysis.outputs[EVENT_FILES]);

	row[ROW_BEGIN] = row[ROW_END] = (int64_t)files->analysis.states->chunk;
	row[SPAN_NAME] = file;
	row[SPAN_BEGIN_EVENT + EVENT_PACKET] = fact->place.packet->number;
	row[SPAN_BEGIN_EVENT + EVENT_POSITION] = (int64_t)fact->place.position;
}

/* An unknown thread may be any thread. What it opens was closed before, and so is not known. */
static COLD void pass_over(struct files *files, const struct fact *fact)
{
	struct span_writer *writer = files->analysis.outputs[IO_SPANS];
	enum call_effect effect = fact->call.effect;

	if (writer && effect != CALL_USES && effect <= CALL_COPIES &&
	    span_writer_accepts(writer, fact))
		writer->rows->passed_over[PASSED_NO_THREAD]++;
	if (fact->time != NO_VALUE && (effect == CALL_CLOSES || effect >= CALL_DUPLICATES)) {
		g_array_index(files->blind_until, int64_t, fact->actor.host) = fact->time + 1;
		files->may_miss = true;
	}
}

static ALWAYS_INLINE void take_call(struct files *files, const struct fact *fact)
{
	const struct thread_version *version =
		version_at(&files->analysis.system->threads, fact->actor.thread);

	if (UNLIKELY(fact->call.traits & (CALL_IS_NUMBERED | CALL_ENDS_THREAD))) {
		if (fact->call.traits & CALL_ENDS_THREAD)
			remove_thread(files, version->thread);
		return;
	}
	if (UNLIKELY(version->tid == NO_VALUE || fact->time == NO_VALUE)) {
		pass_over(files, fact);
		return;
	}

	struct thread_files *own = files_of(files, version->thread, fact);

	if (fact->kind == FACT_CALL_ENTRY)
		take_entry(files, own, fact);
	else if (!take_exit(files, own, fact))
		return;
	g_array_index(files->analysis.states->all, struct thread_state, version->thread).call.file =
		own->call.file;
	if (UNLIKELY(files->analysis.outputs[EVENT_FILES]) && own->call.file)
		store_event(files, fact, own->call.file);
}

/* Without the flags of the clone, a thread shares everything and a process nothing. */
static void take_fork(struct files *files, const struct fact *fact, uint32_t thread)
{
	const struct thread_list *threads = &files->analysis.system->threads;
	const struct thread_version *version = version_at(threads, fact->subject);
	uint32_t maker = thread_at(threads, thread)->parent;

	if (!maker || maker == thread)
		return;

	struct thread_files *parent = files_of(files, maker, fact);
	bool is_cloning = parent->is_in_call && parent->call.effect == CALL_CLONES &&
			  !may_have_missed(files, parent->call.entered, fact, true);
	uint32_t traits = is_cloning ? parent->call.traits : 0;

	if (!(traits & CALL_TELLS_SHARING)) {
		if (is_cloning && version->pid == NO_VALUE)
			return;
		if (version->pid == NO_VALUE || version->pid == version->tid)
			traits = CALL_OWNS_DESCRIPTORS | CALL_OWNS_DIRECTORY;
	}

	struct thread_files *child = files_of(files, thread, fact);

	for (enum part part = 0; part < PART_COUNT; part++) {
		if (traits & (part == DESCRIPTORS ? CALL_OWNS_DESCRIPTORS : CALL_OWNS_DIRECTORY))
			use_copy(files, child, part, parent, fact);
		else
			use_table(files, child, part, parent->parts[part]);
	}
}

/* Returns the table that a fact of the state dump is about, by its address or by its thread. */
static struct shared_table *find_dumped(struct files *files, const struct fact *fact)
{
	const struct thread_list *threads = &files->analysis.system->threads;
	struct moment moment = moment_at(files->analysis.round, fact->time, fact->place);
	struct thread_key tid = thread_key_of_tid(fact->actor.host, fact->call.other, 0);
	uint32_t thread =
		version_at(threads,
			   thread_list_version(threads, thread_list_find(threads, &tid), &moment))
			->thread;
	struct thread_files *own = thread ? files_of(files, thread, fact) : NULL;
	int64_t key = (int64_t)hash_word(hash_word(0, fact->actor.host), fact->call.match);

	if (fact->call.match == NO_VALUE || !fact->call.match || !key)
		return own ? own->parts[DESCRIPTORS] : NULL;

	struct shared_table *shared = g_hash_table_lookup(files->dumped, &key);

	if (!shared && g_hash_table_size(files->dumped) < MAX_DESCRIPTOR_NODES) {
		shared = own && !own->parts[DESCRIPTORS]->key ? own->parts[DESCRIPTORS]
							      : new_table(fact);
		shared->key = key;
		g_hash_table_insert(files->dumped, &shared->key, shared);
	}
	if (own && shared)
		use_table(files, own, DESCRIPTORS, shared);
	return shared;
}

static NEVER_INLINE void take_other(struct files *files, const struct fact *fact)
{
	uint32_t thread = version_at(&files->analysis.system->threads, fact->subject)->thread;

	if (fact->time == NO_VALUE)
		return;
	if (fact->kind == FACT_DUMPED_TABLE || fact->kind == FACT_DUMPED_FILE) {
		struct shared_table *shared = find_dumped(files, fact);

		if (!shared || fact->kind == FACT_DUMPED_TABLE)
			return;
		check_table(files, shared, fact);
		descriptor_table_set(
			&shared->table, &files->nodes, descriptor_of(fact->call.fd),
			fact->name && *text_of(files, fact->name) ? fact->name : NO_STRING,
			fact->call.traits & CALL_OUTLIVES_EXEC ? EXEC_KEEPS : EXEC_CLOSES);
	} else if (thread && fact->kind == FACT_FORK) {
		take_fork(files, fact, thread);
	} else if (thread && fact->kind == FACT_EXEC) {
		execute(files, files_of(files, thread, fact), fact);
	} else {
		remove_thread(files, thread);
	}
}

static void take(struct analysis *analysis, const struct fact *fact)
{
	struct files *files = CONTAINER_OF(analysis, struct files, analysis);

	if (LIKELY(fact->kind == FACT_CALL_ENTRY || fact->kind == FACT_CALL_EXIT))
		take_call(files, fact);
	else
		take_other(files, fact);
}

static void begin_round(struct analysis *analysis)
{
	static const char *const names[] = {
		[CALL_READS] = "read", [CALL_WRITES] = "write", [CALL_SYNCS] = "sync"};
	struct files *files = CONTAINER_OF(analysis, struct files, analysis);
	const struct system *system = analysis->system;

	if (!files->threads) {
		files->threads = g_ptr_array_new();
		files->dumped = g_hash_table_new(g_int64_hash, g_int64_equal);
		files->blind_until = g_array_new(false, false, sizeof(int64_t));
		for (size_t i = CALL_READS; i <= CALL_SYNCS; i++)
			files->io_names[i] =
				string_table_add(system->strings, NULL, bytes_of(names[i]));
	}
	g_ptr_array_set_size(files->threads, (int)system->threads.threads->len);
	while (files->blind_until->len < system->hosts.all->len)
		g_array_append_vals(files->blind_until, &(int64_t){NO_VALUE}, 1);
	files->may_miss |= system->losses.has_losses;
	FOR_EACH (const struct host, host, system->hosts.all)
		files->may_miss |= host->disagreements.intervals.length > 0;
}

static void clear(struct analysis *analysis)
{
	struct files *files = CONTAINER_OF(analysis, struct files, analysis);

	if (!files->threads)
		return;
	for (uint32_t thread = 0; thread < files->threads->len; thread++)
		remove_thread(files, thread);
	FOR_EACH_VALUE (struct shared_table, shared, files->dumped)
		free_table(files, shared);
	g_hash_table_unref(files->dumped);
	g_ptr_array_unref(files->threads);
	g_array_unref(files->blind_until);
	buffer_clear(&files->text);
}

const struct analysis_type file_analysis = {
	.version = 1,
	.facts = FACT_BIT(FACT_CALL_ENTRY) | FACT_BIT(FACT_CALL_EXIT) | FACT_BIT(FACT_FORK) |
		 FACT_BIT(FACT_EXEC) | FACT_BIT(FACT_EXIT) | FACT_BIT(FACT_DUMPED_TABLE) |
		 FACT_BIT(FACT_DUMPED_FILE),
	.size = sizeof(struct files),
	.take = take,
	.begin_round = begin_round,
	.clear = clear,
};

static const struct column columns[] = {
	SPAN_TEXT_COLUMN("@file", "file", SPAN_OWN_SLOTS + IO_FILE, "the file, pipe or socket"),
	SPAN_NUMBER_COLUMN("@bytes", "bytes", UNIT_NONE, SPAN_OWN_SLOTS + IO_BYTES,
			   "how many bytes it moved"),
};

const struct span_kind io_kind = {
	.name = "io",
	.description = "A span is a system call that reads, writes or syncs, with its @file and "
		       "@bytes. A call that copies is both a read and a write.",
	.events_to_record = "Record all system calls, and what was open before: lttng enable-event "
			    "-k --syscall -a, and lttng enable-event -k "
			    "'sched_switch,sched_process_*,lttng_statedump_*'.",
	.begin_facts = FACT_BIT(FACT_CALL_ENTRY),
	.end_facts = FACT_BIT(FACT_CALL_EXIT),
	.analysis = &file_analysis,
	.output = IO_SPANS,
	.columns = columns,
	.column_count = G_N_ELEMENTS(columns),
	.slot_count = IO_SLOT_COUNT,
	.track = TRACK_THREAD,
	.shows_own_columns = true,
};

const struct span_kind event_file_kind = {
	.name = "event file",
	.begin_facts = FACT_BIT(FACT_CALL_ENTRY),
	.end_facts = FACT_BIT(FACT_CALL_ENTRY),
	.analysis = &file_analysis,
	.output = EVENT_FILES,
};
