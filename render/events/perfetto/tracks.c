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

/* The names of the tracks go to their file in batches of about this size. */
#define NAMES_BATCH_BYTES (64 * KIB)

struct track {
	int64_t cpu; /* NO_VALUE if the CPU is unknown, or does not tell tracks apart */
	uint32_t host;
	uint32_t name; /* of the thread, the stream or the kind: its number plus 1, or 0 */
	enum track_role role;
};

static struct track *track_at(const struct track_set *set, uint32_t number)
{
	return (struct track *)(void *)set->tracks.data + number;
}

static struct track_id id_at(const struct track_set *set, uint32_t number)
{
	struct track_id id;

	memcpy(&id, key_set_key(&set->ids, number).data, sizeof(id));
	return id;
}

static struct bytes name_of(const struct track_set *set, const struct track *track)
{
	return track->name ? key_set_key(&set->names, track->name - 1) : bytes_of("");
}

void track_set_clear(struct track_set *set)
{
	key_set_clear(&set->ids);
	key_set_clear(&set->names);
	buffer_clear(&set->tracks);
}

/* Adds a track to the set if it is new. A track keeps the last name that it was given. */
static struct track_id use_track(struct track_set *set, struct track_id id, struct track wanted,
				 struct bytes name)
{
	uint32_t number = key_set_find(&set->ids, BYTES_OF(id));

	if (number == KEY_NOT_FOUND) {
		number = key_set_add(&set->ids, BYTES_OF(id));
		buffer_append(&set->tracks, &wanted, sizeof(wanted));
	}

	struct track *track = track_at(set, number);

	if (name.size && !bytes_equal(name, name_of(set, track)))
		track->name = key_set_add(&set->names, name) + 1;
	return id;
}

/* The numbers come from a trace, so the sum may wrap around. */
static struct track_id id_on_host(uint32_t host, uint64_t pid, uint64_t tid)
{
	uint64_t shift = (uint64_t)host * IDS_PER_HOST;

	return (struct track_id){(int64_t)(pid + shift), (int64_t)(tid + shift)};
}

/* The tracks of one role share a process, whose number is that of none of them. */
static struct track_id made_up_id(uint32_t host, enum track_role role, uint64_t number)
{
	uint64_t pid = FIRST_MADE_UP_ID + role * IDS_PER_ROLE, tid = pid + 1 + number;

	return id_on_host(host, role == TRACK_OF_KIND ? tid : pid, tid);
}

/* Where the CPU is unknown, the stream stands for it. */
static struct track_id track_of_cpu(struct track_set *set, const struct track_owner *owner,
				    enum track_role role, int64_t cpu)
{
	const struct stream *stream = owner->stream;
	struct track_id id = made_up_id(
		owner->host, role,
		cpu == NO_VALUE ? IDS_PER_ROLE / 2 + (stream ? stream->number : 0) : (uint64_t)cpu);

	return use_track(set, id, (struct track){cpu, owner->host, .role = role},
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

	struct track_id id = id_on_host(
		owner->host, thread->pid == NO_VALUE ? thread->tid : thread->pid, thread->tid);

	return use_track(set, id, (struct track){NO_VALUE, owner->host, .role = TRACK_OF_THREAD},
			 thread->comm);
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
	return use_track(set, made_up_id(owner->host, TRACK_OF_KIND, number),
			 (struct track){NO_VALUE, owner->host, .role = TRACK_OF_KIND},
			 bytes_of(kind->name));
}

void track_set_report(const struct track_set *set, struct buffer *report)
{
	for (uint32_t number = 0; number < set->ids.count; number++) {
		const struct track *track = track_at(set, number);
		struct bytes name = name_of(set, track);

		varint_put(report, id_at(set, number).pid);
		varint_put(report, id_at(set, number).tid);
		varint_put(report, track->host);
		varint_put(report, track->role);
		varint_put(report, track->cpu == NO_VALUE ? -1 : track->cpu);
		varint_put_bytes(report, name.data, name.size);
	}
}

static void add_reported_tracks(struct track_set *set, GBytes *report)
{
	struct varint_reader in =
		varint_reader(g_bytes_get_data(report, NULL), g_bytes_get_size(report));

	while (in.at < in.end) {
		struct track_id id;
		struct track track = {0};
		struct bytes name;

		id.pid = (int64_t)varint_get(&in);
		id.tid = (int64_t)varint_get(&in);
		track.host = (uint32_t)varint_get(&in);
		track.role = (enum track_role)varint_get(&in);
		track.cpu = (int64_t)varint_get(&in);
		name.data = (const uint8_t *)varint_get_bytes(&in, &name.size);
		use_track(set, id, track, name);
	}
}

/* A process's main thread comes first, since the process takes its name from its first track. */
static int by_process(const void *first, const void *second, void *set)
{
	struct track_id a = id_at(set, *(const uint32_t *)first),
			b = id_at(set, *(const uint32_t *)second);

	if (a.pid != b.pid)
		return COMPARE(a.pid, b.pid);
	if ((a.tid == a.pid) != (b.tid == b.pid))
		return a.tid == a.pid ? -1 : 1;
	return COMPARE(a.tid, b.tid);
}

static void put_track_name(const struct track_set *set, uint32_t number, struct buffer *out)
{
	const struct track *track = track_at(set, number);

	if (track->name)
		json_put_characters(out, name_of(set, track));
	else if (track->role == TRACK_OF_THREAD)
		buffer_printf(out, "thread %" PRId64,
			      id_at(set, number).tid - (int64_t)track->host * IDS_PER_HOST);
	else
		buffer_printf(out, "CPU %" PRId64, track->cpu);
}

static void put_process_name(const struct system *system, const struct track_set *set,
			     uint32_t number, struct buffer *out)
{
	static const char *const names[] = {
		[TRACK_OF_RUNNING] = "Running threads",
		[TRACK_OF_INTERRUPTS] = "Interrupts",
		[TRACK_OF_IDLE_THREAD] = "Idle threads",
		[TRACK_OF_STREAM] = "Unknown threads",
	};
	const struct track *track = track_at(set, number);

	if (track->role < G_N_ELEMENTS(names))
		buffer_puts(out, names[track->role]);
	else
		put_track_name(set, number, out);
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

bool tracks_put_names(const struct system *system, const struct block_report *blocks,
		      size_t block_count, struct spill_buffer *out, GError **error)
{
	struct track_set set = {0};
	g_auto(scoped_buffer) batch = {0};
	bool is_written = true;

	for (size_t i = 0; i < block_count; i++)
		add_reported_tracks(&set, blocks[i].report);

	uint32_t count = set.ids.count;
	g_autofree uint32_t *order = g_new(uint32_t, count + 1);

	for (uint32_t i = 0; i < count; i++)
		order[i] = i;
	qsort_r(order, count, sizeof(*order), by_process, &set);
	for (uint32_t i = 0; i < count && is_written; i++) {
		struct track_id id = id_at(&set, order[i]);

		if (!i || id_at(&set, order[i - 1]).pid != id.pid) {
			begin_name(&batch, "process_name", id);
			put_process_name(system, &set, order[i], &batch);
			buffer_puts(&batch, "\"}},\n");
		}
		begin_name(&batch, "thread_name", id);
		put_track_name(&set, order[i], &batch);
		buffer_puts(&batch, i + 1 < count ? "\"}},\n" : "\"}}\n");
		if (batch.length >= NAMES_BATCH_BYTES || i + 1 == count) {
			is_written = spill_buffer_append(out, batch.data, batch.length, error);
			batch.length = 0;
		}
	}
	track_set_clear(&set);
	return is_written;
}
