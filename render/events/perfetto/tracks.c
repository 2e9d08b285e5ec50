#include "render/events/perfetto/tracks.h"

#include "render/value/json_value.h"

#define IDS_PER_HOST 10000000
/* Linux gives out no number above 4,194,304. */
#define FIRST_MADE_UP_ID 5000000
#define IDS_PER_ROLE 500000

enum track_role {
	TRACK_OF_RUNNING,
	TRACK_OF_INTERRUPTS,
	TRACK_OF_IDLE_THREAD,
	TRACK_OF_STREAM,
	TRACK_OF_KIND, /* It holds the asynchronous spans of one kind, and is a process of its own.
			*/
	TRACK_OF_THREAD,
};

struct track {
	struct track_id id;
	uint32_t host;
	enum track_role role;
	int64_t cpu; /* `cpu` is NO_VALUE if the CPU is unknown, or does not tell tracks apart. */
	/* This is the name of the thread, of the stream or of the kind. It may be empty. */
	struct buffer name;
};

static guint track_hash(const void *key)
{
	const struct track_id *id = key;

	return (guint)id->pid * 31 + (guint)id->tid;
}

static gboolean track_equal(const void *a, const void *b)
{
	return !memcmp(a, b, sizeof(struct track_id));
}

static void track_free(void *data)
{
	struct track *track = data;

	buffer_clear(&track->name);
	g_free(track);
}

void track_set_clear(struct track_set *set)
{
	g_clear_pointer(&set->tracks, g_hash_table_unref);
	set->last_used = NULL;
}

/* Adds a track to the set if it is new. A track keeps the last name that it was given. */
static struct track_id use_track(struct track_set *set, const struct track *wanted,
				 struct bytes name)
{
	struct track *track = set->last_used;

	if (!set->tracks)
		set->tracks = g_hash_table_new_full(track_hash, track_equal, NULL, track_free);
	if (!track || !track_equal(&track->id, &wanted->id))
		track = g_hash_table_lookup(set->tracks, &wanted->id);
	if (!track) {
		track = g_memdup2(wanted, sizeof(*wanted));
		g_hash_table_insert(set->tracks, &track->id, track);
	}
	if (name.size) {
		track->name.length = 0;
		buffer_append(&track->name, name.data, name.size);
	}
	set->last_used = track;
	return track->id;
}

/* The numbers come from a trace, so the sum may wrap around. */
static struct track track_on_host(uint32_t host, enum track_role role, uint64_t pid, uint64_t tid)
{
	uint64_t shift = (uint64_t)host * IDS_PER_HOST;

	return (struct track){
		{(int64_t)(pid + shift), (int64_t)(tid + shift)}, host, role, NO_VALUE};
}

/* The tracks of one role share a process, whose number is that of none of them. */
static struct track made_up_track(uint32_t host, enum track_role role, uint64_t number)
{
	uint64_t pid = FIRST_MADE_UP_ID + role * IDS_PER_ROLE, tid = pid + 1 + number;

	return track_on_host(host, role, role == TRACK_OF_KIND ? tid : pid, tid);
}

/* Where the CPU is unknown, the stream stands for it. */
static struct track_id track_of_cpu(struct track_set *set, const struct track_owner *owner,
				    enum track_role role, int64_t cpu)
{
	const struct stream *stream = owner->stream;
	struct track track = made_up_track(
		owner->host, role,
		cpu == NO_VALUE ? IDS_PER_ROLE / 2 + (stream ? stream->number : 0) : (uint64_t)cpu);

	track.cpu = cpu;
	return use_track(set, &track,
			 cpu == NO_VALUE && stream ? bytes_of(stream->file->name)
						   : (struct bytes){0});
}

struct track_id track_of_thread(struct track_set *set, const struct track_owner *owner)
{
	const struct event_thread *thread = &owner->thread;

	if (thread->tid == NO_VALUE)
		return track_of_cpu(set, owner, TRACK_OF_STREAM, NO_VALUE);
	/* Each CPU has an idle thread, and all of those have the number 0. */
	if (!thread->tid)
		return track_of_cpu(set, owner, TRACK_OF_IDLE_THREAD, thread->cpu);

	struct track track =
		track_on_host(owner->host, TRACK_OF_THREAD,
			      thread->pid == NO_VALUE ? thread->tid : thread->pid, thread->tid);

	return use_track(set, &track, thread->comm);
}

struct track_id track_of_span(struct track_set *set, const struct track_owner *owner,
			      const struct span_kind *kind, enum span_track placement)
{
	size_t number = 0;

	if (placement == TRACK_THREAD)
		return track_of_thread(set, owner);
	if (placement == TRACK_CPU)
		return track_of_cpu(set, owner,
				    kind->occupies_time ? TRACK_OF_RUNNING : TRACK_OF_INTERRUPTS,
				    owner->thread.cpu);
	while (span_kinds[number] && span_kinds[number] != kind)
		number++;

	struct track track = made_up_track(owner->host, TRACK_OF_KIND, number);

	return use_track(set, &track, bytes_of(kind->name));
}

void track_set_report(const struct track_set *set, struct buffer *report)
{
	if (!set->tracks)
		return;
	FOR_EACH_VALUE (const struct track, track, set->tracks) {
		varint_put(report, track->id.pid);
		varint_put(report, track->id.tid);
		varint_put(report, track->host);
		varint_put(report, track->role);
		varint_put(report, track->cpu == NO_VALUE ? -1 : track->cpu);
		varint_put_bytes(report, track->name.data, track->name.length);
	}
}

static void add_reported_tracks(struct track_set *set, GBytes *report)
{
	struct varint_reader in =
		varint_reader(g_bytes_get_data(report, NULL), g_bytes_get_size(report));

	while (in.at < in.end) {
		struct track track = {0};
		struct bytes name;

		track.id.pid = (int64_t)varint_get(&in);
		track.id.tid = (int64_t)varint_get(&in);
		track.host = (uint32_t)varint_get(&in);
		track.role = (enum track_role)varint_get(&in);
		track.cpu = (int64_t)varint_get(&in);
		name.data = (const uint8_t *)varint_get_bytes(&in, &name.size);
		use_track(set, &track, name);
	}
}

/* A process's main thread comes first, since the process takes its name from its first track. */
static int by_process(const void *first, const void *second)
{
	const struct track_id *a = &((const struct track *)first)->id,
			      *b = &((const struct track *)second)->id;

	if (a->pid != b->pid)
		return COMPARE(a->pid, b->pid);
	if ((a->tid == a->pid) != (b->tid == b->pid))
		return a->tid == a->pid ? -1 : 1;
	return COMPARE(a->tid, b->tid);
}

static void put_track_name(const struct track *track, struct buffer *out)
{
	if (track->name.length)
		json_put_characters(out, bytes_of_buffer(&track->name));
	else if (track->role == TRACK_OF_THREAD)
		buffer_printf(out, "thread %" PRId64,
			      track->id.tid - (int64_t)track->host * IDS_PER_HOST);
	else
		buffer_printf(out, "CPU %" PRId64, track->cpu);
}

static void put_process_name(const struct system *system, const struct track *track,
			     struct buffer *out)
{
	static const char *const names[] = {
		[TRACK_OF_RUNNING] = "Running threads",
		[TRACK_OF_INTERRUPTS] = "Interrupts",
		[TRACK_OF_IDLE_THREAD] = "Idle threads",
		[TRACK_OF_STREAM] = "Unknown threads",
	};

	if (track->role < G_N_ELEMENTS(names))
		buffer_puts(out, names[track->role]);
	else
		put_track_name(track, out);
	if (system->hosts.all->len > 1) {
		const struct host *host = host_at(&system->hosts, track->host);
		const struct trace *trace = system->index->trace_set->traces->pdata[host->trace];

		buffer_puts(out, " on ");
		json_put_characters(out, bytes_of(host->name ? host->name : trace->name));
	}
}

static void begin_name(struct buffer *out, const char *what, struct track_id id)
{
	buffer_printf(out,
		      "{\"name\":\"%s\",\"ph\":\"M\",\"pid\":%" PRId64 ",\"tid\":%" PRId64
		      ",\"args\":{\"name\":\"",
		      what, id.pid, id.tid);
}

void tracks_put_names(const struct system *system, const struct block_report *blocks,
		      size_t block_count, struct buffer *out)
{
	struct track_set set = {0};

	for (size_t i = 0; i < block_count; i++)
		add_reported_tracks(&set, blocks[i].report);

	g_autoptr(GList) tracks =
		set.tracks ? g_list_sort(g_hash_table_get_values(set.tracks), by_process) : NULL;

	for (const GList *link = tracks; link; link = link->next) {
		const struct track *track = link->data,
				   *previous = link->prev ? link->prev->data : NULL;

		if (!previous || previous->id.pid != track->id.pid) {
			begin_name(out, "process_name", track->id);
			put_process_name(system, track, out);
			buffer_puts(out, "\"}},\n");
		}
		begin_name(out, "thread_name", track->id);
		put_track_name(track, out);
		buffer_puts(out, link->next ? "\"}},\n" : "\"}}\n");
	}
	track_set_clear(&set);
}
