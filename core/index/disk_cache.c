#include "core/index/disk_cache.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>
#include <zlib.h>

#include "core/trace/loader.h"
#include "core/io/source.h"

/* Raise it with any change to what is stored, to where chunks end, or to the length of a line. */
#define CACHE_VERSION 1
#define SUFFIX ".ctffs-cache"
#define MOST_BYTES_IN_ALL GIB
#define KEY_BYTES 32
/* A change within one tick of the kernel's clock leaves a file's times as they were. */
#define CLOCK_TICK_MICROSECONDS 11000
#define COARSE_TICK_MICROSECONDS (2 * G_TIME_SPAN_SECOND)

struct cache {
	const struct catalog *catalog;
	char *directory;
	char *stem;
	uint8_t key[KEY_BYTES];
	uint64_t allowance;
};

/* All little-endian. The checksum covers what follows. */
struct preamble {
	char magic[8];
	uint32_t version;
	uint32_t checksum;
	uint8_t key[KEY_BYTES];
};

static void describe_file(struct buffer *out, const char *name, const struct stat *state)
{
	varint_put_bytes(out, name, strlen(name));
	varint_put(out, state->st_dev);
	varint_put(out, state->st_ino);
	varint_put(out, state->st_size);
	varint_put(out, (int128)state->st_mtim.tv_sec * NANOS_PER_SECOND + state->st_mtim.tv_nsec);
	varint_put(out, (int128)state->st_ctim.tv_sec * NANOS_PER_SECOND + state->st_ctim.tv_nsec);
}

/* How long until a further change to the file would show in its state. */
static int64_t microseconds_to_settle(const struct stat *state)
{
	int64_t changed =
		state->st_ctim.tv_sec * G_TIME_SPAN_SECOND + state->st_ctim.tv_nsec / 1000;
	int64_t age = g_get_real_time() - changed;

	return age < 0 ? 0
		       : (state->st_ctim.tv_nsec ? CLOCK_TICK_MICROSECONDS
						 : COARSE_TICK_MICROSECONDS) -
				 age;
}

static bool lies_in_trace(const char *directory, const struct catalog *catalog)
{
	g_autofree char *inside = g_build_filename(catalog->options.path, "/", NULL);
	g_autofree char *real = realpath(directory, NULL);
	g_autofree char *path = g_build_filename(real ? real : directory, "/", NULL);

	return g_str_has_prefix(path, inside);
}

struct cache *cache_open(const char *directory, const struct catalog *catalog, const char *settings)
{
	g_autoptr(GChecksum) key = g_checksum_new(G_CHECKSUM_SHA256);
	g_autofree char *identity = g_strconcat(catalog->options.path, "\n", settings, NULL);
	g_auto(scoped_buffer) state = {0};
	uint64_t trace_bytes = 0;
	int64_t wait = 0;

	if (catalog->has_encryption || catalog->options.follow ||
	    problems_have(catalog->problems, PROBLEM_IO) || lies_in_trace(directory, catalog))
		return NULL;
	buffer_printf(&state, "%s\n%s\n", PACKAGE_VERSION, identity);
	FOR_EACH (const struct trace, trace, catalog->traces) {
		describe_file(&state, trace->name, &trace->metadata_state);
		wait = MAX(wait, microseconds_to_settle(&trace->metadata_state));
	}
	FOR_EACH (const struct stream_file, file, catalog->candidates) {
		describe_file(&state, file->name, &file->state);
		wait = MAX(wait, microseconds_to_settle(&file->state));
		trace_bytes += file_size(file);
	}
	if (wait > CLOCK_TICK_MICROSECONDS)
		return NULL;
	g_usleep(wait);

	struct cache *cache = g_new0(struct cache, 1);

	cache->catalog = catalog;
	cache->directory = g_strdup(directory);
	cache->stem = g_compute_checksum_for_string(G_CHECKSUM_SHA1, identity, -1);
	cache->allowance = trace_bytes / 100 + 1000000;
	g_checksum_update(key, (const uint8_t *)state.data, (gssize)state.length);
	g_checksum_get_digest(key, cache->key, &(gsize){KEY_BYTES});
	return cache;
}

void cache_free(struct cache *cache)
{
	if (!cache)
		return;
	g_free(cache->directory);
	g_free(cache->stem);
	g_free(cache);
}

static char *slot_path(const struct cache *cache, const char *slot)
{
	return g_strdup_printf("%s/%s-%s" SUFFIX, cache->directory, cache->stem, slot);
}

static struct preamble preamble_for(const struct cache *cache, const void *data, size_t size)
{
	struct preamble preamble = {"ctffs\n",
				    GUINT32_TO_LE(CACHE_VERSION),
				    GUINT32_TO_LE(crc32_z(0, data, size)),
				    {0}};

	memcpy(preamble.key, cache->key, KEY_BYTES);
	return preamble;
}

GBytes *cache_load(const struct cache *cache, const char *slot)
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
		/* What is in use is the last to be pruned. */
		futimens(descriptor, NULL);
	}
	close(descriptor);
	if (!is_read)
		return NULL;

	struct preamble expected = preamble_for(cache, data.data, data.length);

	return memcmp(&stored, &expected, sizeof(stored)) ? NULL : buffer_steal(&data);
}

static bool files_are_unchanged(const struct catalog *catalog)
{
	struct stat state;

	FOR_EACH (const struct stream_file, file, catalog->files)
		if (stat(file->path, &state) || !same_state(&state, &file->state))
			return false;
	return true;
}

/* No fsync: what a crash leaves half written fails its checksum. */
void cache_store(const struct cache *cache, const char *slot, const struct buffer *data,
		 unsigned share)
{
	struct preamble preamble = preamble_for(cache, data->data, data->length);
	g_autofree char *path = slot_path(cache, slot);
	g_autofree char *draft = g_strdup_printf("%s/draft-XXXXXX" SUFFIX, cache->directory);

	if (sizeof(preamble) + data->length > cache->allowance / 100 * share ||
	    !files_are_unchanged(cache->catalog) || g_mkdir_with_parents(cache->directory, 0700))
		return;

	int descriptor = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, 0600);

	if (descriptor < 0)
		return;

	bool is_written = write(descriptor, &preamble, sizeof(preamble)) == sizeof(preamble) &&
			  write(descriptor, data->data, data->length) == (ssize_t)data->length;

	if (close(descriptor) || !is_written || rename(draft, path))
		unlink(draft);
	cache_prune(cache->directory, MOST_BYTES_IN_ALL);
}

struct entry {
	time_t used;
	uint64_t size;
	char path[];
};

static int by_age(const void *a, const void *b)
{
	return COMPARE((*(struct entry *const *)a)->used, (*(struct entry *const *)b)->used);
}

void cache_prune(const char *directory, uint64_t most_bytes)
{
	g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
	g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(g_free);
	uint64_t total = 0;
	struct stat state;

	for (const char *name; listing && (name = g_dir_read_name(listing));) {
		g_autofree char *path = g_build_filename(directory, name, NULL);

		if (!g_str_has_suffix(name, SUFFIX) || lstat(path, &state))
			continue;

		struct entry *entry = g_malloc(sizeof(*entry) + strlen(path) + 1);

		*entry = (struct entry){state.st_mtime, state.st_size};
		memcpy(entry->path, path, strlen(path) + 1);
		g_ptr_array_add(entries, entry);
		total += entry->size;
	}
	g_ptr_array_sort(entries, by_age);
	FOR_EACH (const struct entry, entry, entries)
		if (total > most_bytes && !unlink(entry->path))
			total -= entry->size;
}
