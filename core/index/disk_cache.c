#include "core/index/disk_cache.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>
#include <zlib.h>

#include "core/trace/stream_file.h"

#define SUFFIX ".ctffs-cache"
#define MAX_BYTES_IN_ALL GIB
#define KEY_BYTES 32
/* A change within one tick of the kernel's clock leaves a file's times as they were. */
#define CLOCK_TICK_MICROSECONDS 11000
#define COARSE_TICK_MICROSECONDS (2 * G_TIME_SPAN_SECOND)

struct disk_cache {
	const struct trace_set *trace_set;
	char *directory;
	char *stem;
	uint8_t key[KEY_BYTES];
	uint64_t allowance; /* All entries of the trace may take this many bytes. */
};

/* An entry starts with this. Its integers are little-endian, and the checksum covers the data. */
struct preamble {
	char magic[8];
	uint32_t version;
	uint32_t checksum;
	uint8_t key[KEY_BYTES];
};

/* Returns how long it will be until a further change to a file must show in the file's times. */
static int64_t microseconds_until_stable(struct timespec last_change)
{
	int64_t age = g_get_real_time() -
		      (last_change.tv_sec * G_TIME_SPAN_SECOND + last_change.tv_nsec / 1000);
	int64_t tick = last_change.tv_nsec ? CLOCK_TICK_MICROSECONDS : COARSE_TICK_MICROSECONDS;

	return age < 0 ? 0 : MAX(tick - age, 0);
}

static bool lies_in_trace(const char *directory, const struct trace_set *trace_set)
{
	g_autofree char *real = realpath(directory, NULL);

	return trace_set_contains_path(trace_set, real ? real : directory);
}

/* The stem stays the same when the files change, so that a new entry replaces a stale one. */
static char *compute_stem(const struct trace_set *trace_set, const char *settings)
{
	g_auto(scoped_buffer) identity = {0};

	trace_set_describe_inputs(trace_set, &identity);
	buffer_printf(&identity, "\n%s", settings);
	return g_compute_checksum_for_data(G_CHECKSUM_SHA1, (const uint8_t *)identity.data,
					   identity.length);
}

static void compute_key(const struct trace_set *trace_set, const char *settings, uint8_t *key)
{
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
	g_auto(scoped_buffer) state = {0};

	buffer_printf(&state, "%s\n%s\n", PACKAGE_VERSION, settings);
	trace_set_describe(trace_set, &state);
	g_checksum_update(checksum, (const uint8_t *)state.data, (gssize)state.length);
	g_checksum_get_digest(checksum, key, &(gsize){KEY_BYTES});
}

struct disk_cache *disk_cache_open(const char *directory, const struct trace_set *trace_set,
				   const char *settings)
{
	int64_t wait = microseconds_until_stable(trace_set_last_change(trace_set));
	uint64_t trace_bytes = 0;

	if (!trace_set_is_cacheable(trace_set) || lies_in_trace(directory, trace_set) ||
	    wait > CLOCK_TICK_MICROSECONDS)
		return NULL;
	if (wait)
		g_usleep(wait);
	FOR_EACH (const struct stream_file, file, trace_set->files)
		trace_bytes += stream_file_size(file);

	struct disk_cache *cache = g_new0(struct disk_cache, 1);

	cache->trace_set = trace_set;
	cache->directory = g_strdup(directory);
	cache->stem = compute_stem(trace_set, settings);
	cache->allowance = trace_bytes / 100 + 1000000;
	compute_key(trace_set, settings, cache->key);
	return cache;
}

void disk_cache_free(struct disk_cache *cache)
{
	if (!cache)
		return;
	g_free(cache->directory);
	g_free(cache->stem);
	g_free(cache);
}

static char *slot_path(const struct disk_cache *cache, const char *slot)
{
	return g_strdup_printf("%s/%s-%s" SUFFIX, cache->directory, cache->stem, slot);
}

static struct preamble preamble_for(const struct disk_cache *cache, const void *data, size_t size)
{
	struct preamble preamble = {"ctffs\n",
				    GUINT32_TO_LE(CACHE_VERSION),
				    GUINT32_TO_LE(crc32_z(0, data, size)),
				    {0}};

	memcpy(preamble.key, cache->key, KEY_BYTES);
	return preamble;
}

GBytes *disk_cache_load(const struct disk_cache *cache, const char *slot)
{
	g_autofree char *path = slot_path(cache, slot);
	int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	g_auto(scoped_buffer) data = {0};
	struct preamble stored;
	struct stat state;

	if (descriptor < 0)
		return NULL;

	bool is_read = !fstat(descriptor, &state) && state.st_uid == geteuid() &&
		       (uint64_t)state.st_size - sizeof(stored) <= cache->allowance &&
		       read(descriptor, &stored, sizeof(stored)) == sizeof(stored);

	if (is_read) {
		size_t size = state.st_size - sizeof(stored);

		is_read = read(descriptor, buffer_reserve(&data, size), size) == (ssize_t)size;
		data.length = size;
		/* Touching the entry makes it the last to be pruned. */
		futimens(descriptor, NULL);
	}
	close(descriptor);
	if (!is_read)
		return NULL;

	struct preamble expected = preamble_for(cache, data.data, data.length);

	return memcmp(&stored, &expected, sizeof(stored)) ? NULL : buffer_steal(&data);
}

struct cache_file {
	int128 used; /* the time of its last use, in nanoseconds */
	uint64_t size;
	char *path;
};

static void clear_cache_file(void *file)
{
	g_free(((struct cache_file *)file)->path);
}

static int by_last_use(const void *a, const void *b)
{
	return COMPARE(((const struct cache_file *)a)->used, ((const struct cache_file *)b)->used);
}

/*
 * Removes the least recently used entries whose names start with `prefix`, until those entries take
 * at most `max_bytes`. The entries at the paths in `kept`, which ends with NULL, are never removed.
 */
static void prune(const char *directory, const char *prefix, const char *const *kept,
		  uint64_t max_bytes)
{
	g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
	g_autoptr(GArray) files = g_array_new(false, false, sizeof(struct cache_file));
	uint64_t total = 0;
	struct stat state;

	g_array_set_clear_func(files, clear_cache_file);
	for (const char *name; listing && (name = g_dir_read_name(listing));) {
		g_autofree char *path = g_strdup_printf("%s/%s", directory, name);

		if (!g_str_has_prefix(name, prefix) || !g_str_has_suffix(name, SUFFIX) ||
		    lstat(path, &state))
			continue;

		struct cache_file file = {(int128)state.st_mtim.tv_sec * NANOS_PER_SECOND +
						  state.st_mtim.tv_nsec,
					  state.st_size, g_steal_pointer(&path)};

		g_array_append_val(files, file);
		total += file.size;
	}
	g_array_sort(files, by_last_use);
	for (size_t i = 0; i < files->len && total > max_bytes; i++) {
		const struct cache_file *file = &g_array_index(files, struct cache_file, i);

		if (!g_strv_contains(kept, file->path) && !unlink(file->path))
			total -= file->size;
	}
}

void disk_cache_prune(const char *directory, uint64_t max_bytes)
{
	prune(directory, "", (const char *[]){NULL}, max_bytes);
}

/* The file is not synced, because an entry that a crash leaves half written fails its checksum. */
void disk_cache_store(const struct disk_cache *cache, const char *slot, const struct buffer *data,
		      unsigned share)
{
	struct preamble preamble = preamble_for(cache, data->data, data->length);
	g_autofree char *path = slot_path(cache, slot);
	g_autofree char *index_path = slot_path(cache, DISK_CACHE_INDEX_SLOT);
	g_autofree char *draft = g_strdup_printf("%s/draft-XXXXXX" SUFFIX, cache->directory);

	if (sizeof(preamble) + data->length > cache->allowance / 100 * share ||
	    !trace_set_is_unchanged(cache->trace_set) ||
	    g_mkdir_with_parents(cache->directory, 0700))
		return;

	int descriptor = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, 0600);

	if (descriptor < 0)
		return;

	bool is_written = write(descriptor, &preamble, sizeof(preamble)) == sizeof(preamble) &&
			  write(descriptor, data->data, data->length) == (ssize_t)data->length;

	if (close(descriptor) || !is_written || rename(draft, path))
		unlink(draft);
	/* File times are coarse, so the new entry may look no newer than the others. */
	prune(cache->directory, cache->stem, (const char *[]){index_path, path, NULL},
	      cache->allowance);
	prune(cache->directory, cache->stem, (const char *[]){index_path, NULL}, cache->allowance);
	disk_cache_prune(cache->directory, MAX_BYTES_IN_ALL);
}
