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
	int64_t cpu; /* `cpu` is NO_ID if the CPU is unknown, or does not tell tracks apart. */
	/* This is the name of the thread, of the stream or of the kind. It may be empty. */
	struct buffer name;
};

static GBytes *host_key(const struct trace *trace)
{
	const struct schema *schema = trace_schema(trace);

	if (schema && schema->hostname)
		return g_bytes_new(schema->hostname, strlen(schema->hostname));
	if (schema && schema->has_uuid)
		return g_bytes_new(schema->uuid, UUID_BYTES);
	return g_bytes_new(&trace->number, sizeof(trace->number));
}

/* A trace that names no host is taken for a host of its own. */
struct hosts hosts_find(const struct trace_set *trace_set)
{
	struct hosts hosts = {g_array_new(false, false, sizeof(uint32_t)), g_ptr_array_new()};
	g_autoptr(GHashTable) numbers = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
							      (GDestroyNotify)g_bytes_unref, NULL);

	FOR_EACH (const struct trace, trace, trace_set->traces) {
		const struct schema *schema = trace_schema(trace);
		g_autoptr(GBytes) key = host_key(trace);

		if (schema && !g_hash_table_contains(numbers, key)) {
			g_hash_table_insert(numbers, g_bytes_ref(key),
					    GUINT_TO_POINTER(hosts.names->len));
			g_ptr_array_add(hosts.names,
					schema->hostname ? (char *)schema->hostname : trace->name);
		}

		uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, key));

		g_array_append_val(hosts.numbers, number);
	}
	return hosts;
}

void hosts_clear(struct hosts *hosts)
{
	g_clear_pointer(&hosts->numbers, g_array_unref);
	g_clear_pointer(&hosts->names, g_ptr_array_unref);
}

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
static struct track track_on_host(const struct hosts *hosts, const struct packet *packet,
				  enum track_role role, uint64_t pid, uint64_t tid)
{
	uint32_t host = g_array_index(hosts->numbers, uint32_t, packet->file->trace->number);
	uint64_t shift = (uint64_t)host * IDS_PER_HOST;

	return (struct track){{(int64_t)(pid + shift), (int64_t)(tid + shift)}, host, role, NO_ID};
}

/* The tracks of one role share a process, whose number is that of none of them. */
static struct track made_up_track(const struct hosts *hosts, const struct packet *packet,
				  enum track_role role, uint64_t number)
{
	uint64_t pid = FIRST_MADE_UP_ID + role * IDS_PER_ROLE, tid = pid + 1 + number;

	return track_on_host(hosts, packet, role, role == TRACK_OF_KIND ? tid : pid, tid);
}

/* Where the CPU is unknown, the stream stands for it. */
static struct track_id track_of_cpu(struct track_set *set, const struct hosts *hosts,
				    enum track_role role, int64_t cpu, const struct packet *packet)
{
	const struct stream *stream = packet->file->stream;
	struct track track =
		made_up_track(hosts, packet, role,
			      cpu == NO_ID ? IDS_PER_ROLE / 2 + stream->number : (uint64_t)cpu);

	track.cpu = cpu;
	return use_track(set, &track,
			 cpu == NO_ID ? bytes_of(stream->file->name) : (struct bytes){0});
}

struct track_id track_of_thread(struct track_set *set, const struct hosts *hosts,
				const struct event_thread *thread, const struct packet *packet)
{
	if (thread->tid == NO_ID)
		return track_of_cpu(set, hosts, TRACK_OF_STREAM, NO_ID, packet);
	/* Each CPU has an idle thread, and all of those have the number 0. */
	if (!thread->tid)
		return track_of_cpu(set, hosts, TRACK_OF_IDLE_THREAD, thread->cpu, packet);

	struct track track =
		track_on_host(hosts, packet, TRACK_OF_THREAD,
			      (uint64_t)(thread->pid == NO_ID ? thread->tid : thread->pid),
			      (uint64_t)thread->tid);

	return use_track(set, &track, thread->comm);
}

struct track_id track_of_span(struct track_set *set, const struct hosts *hosts,
			      const struct span_kind *kind, enum span_track placement,
			      const struct span *span)
{
	const struct packet *packet = span->begin.packet;

	if (placement == TRACK_THREAD)
		return track_of_thread(set, hosts, &span->thread, packet);
	if (placement == TRACK_CPU)
		return track_of_cpu(set, hosts,
				    strcmp(kind->name, "running") ? TRACK_OF_INTERRUPTS
								  : TRACK_OF_RUNNING,
				    span->thread.cpu, packet);

	struct track track =
		made_up_track(hosts, packet, TRACK_OF_KIND, (uint64_t)(kind - span_kinds));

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
		varint_put(report, track->cpu == NO_ID ? -1 : track->cpu);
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

static void put_process_name(const struct hosts *hosts, const struct track *track,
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
	if (hosts->names->len > 1) {
		buffer_puts(out, " on ");
		json_put_characters(out, bytes_of(hosts->names->pdata[track->host]));
	}
}

static void begin_name(struct buffer *out, const char *what, struct track_id id)
{
	buffer_printf(out,
		      "{\"name\":\"%s\",\"ph\":\"M\",\"pid\":%" PRId64 ",\"tid\":%" PRId64
		      ",\"args\":{\"name\":\"",
		      what, id.pid, id.tid);
}

void tracks_put_names(const struct hosts *hosts, const struct block_report *blocks,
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
			put_process_name(hosts, track, out);
			buffer_puts(out, "\"}},\n");
		}
		begin_name(out, "thread_name", track->id);
		put_track_name(track, out);
		buffer_puts(out, link->next ? "\"}},\n" : "\"}}\n");
	}
	track_set_clear(&set);
}
