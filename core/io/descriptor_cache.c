#include "core/io/descriptor_cache.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_CACHED_DESCRIPTORS 65536
/* Left to the rest of the process, which gets half of all descriptors if it has few. */
#define RESERVED_DESCRIPTORS 512
/* The kernel starts a process with a table of so many descriptors. */
#define INITIAL_TABLE_SIZE 64
/* `tail -f` looks for new lines once a second. */
#define DELETED_SECONDS 2

static struct {
	pthread_mutex_t lock;
	struct lru_cache files;
	/*
	 * A merge reads its files in turn. If they do not all fit, plain LRU closes each just
	 * before it is needed again. So the first files stay pinned, and the rest compete.
	 */
	size_t max_pinned, pinned, max_idle;
} cache = {.lock = PTHREAD_MUTEX_INITIALIZER};

static struct cached_descriptor *descriptor_of(struct lru_entry *entry)
{
	return CONTAINER_OF(entry, struct cached_descriptor, entry);
}

static void close_entry(struct lru_entry *entry, G_GNUC_UNUSED void *owner)
{
	cache.pinned -= descriptor_of(entry)->stays_open;
	close(descriptor_of(entry)->descriptor);
	g_free(descriptor_of(entry));
}

/* Raises the process's limit on descriptors as far as is useful, and returns that limit. */
static size_t raise_limit(void)
{
	struct rlimit limit = {0};

	getrlimit(RLIMIT_NOFILE, &limit);

	struct rlimit raised = {MIN(limit.rlim_max, MAX_CACHED_DESCRIPTORS + RESERVED_DESCRIPTORS),
				limit.rlim_max};

	return raised.rlim_cur <= limit.rlim_cur || !setrlimit(RLIMIT_NOFILE, &raised)
		       ? raised.rlim_cur
		       : limit.rlim_cur;
}

/* The caller holds the lock. */
static void set_up(void)
{
	if (cache.files.entries)
		return;

	size_t limit = raise_limit(), usable = limit - MIN(limit / 2, RESERVED_DESCRIPTORS);

	cache.max_idle = usable / 16;
	cache.max_pinned = usable - cache.max_idle;
	lru_init(&cache.files, NULL, NULL, close_entry, NULL);
}

static struct lru_entry *find(const void *key)
{
	set_up();
	return lru_find(&cache.files, key);
}

static struct cached_descriptor *pin_if_open(const void *key)
{
	LOCK_SCOPE(&cache.lock);
	struct lru_entry *entry = find(key);

	if (!entry)
		return NULL;
	lru_pin(&cache.files, entry);
	return descriptor_of(entry);
}

static struct cached_descriptor *insert(const void *key, int descriptor)
{
	LOCK_SCOPE(&cache.lock);
	struct lru_entry *entry = find(key);

	/* Another thread may have opened the same file meanwhile. */
	if (entry) {
		close(descriptor);
		lru_pin(&cache.files, entry);
		return descriptor_of(entry);
	}

	struct cached_descriptor *cached = g_new0(struct cached_descriptor, 1);

	cached->descriptor = descriptor;
	cached->stays_open = cache.pinned < cache.max_pinned;
	lru_insert(&cache.files, &cached->entry, key, 0);
	if (cached->stays_open) {
		cache.pinned++;
		lru_pin(&cache.files, &cached->entry);
	}
	return cached;
}

struct cached_descriptor *descriptor_cache_borrow(const void *key, descriptor_opener *open_file,
						  GError **error)
{
	struct cached_descriptor *cached = pin_if_open(key);

	if (cached)
		return cached;

	int descriptor = open_file(key, error);

	return descriptor < 0 ? NULL : insert(key, descriptor);
}

void descriptor_cache_return(struct cached_descriptor *cached)
{
	LOCK_SCOPE(&cache.lock);

	lru_unpin(&cache.files, &cached->entry);
	lru_trim(&cache.files, cache.max_idle, UINT64_MAX);
}

void descriptor_cache_expect(size_t count)
{
	LOCK_SCOPE(&cache.lock);

	set_up();
	count = MIN(count, cache.max_pinned + cache.max_idle);
	if (count < INITIAL_TABLE_SIZE)
		return;

	int highest = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, (int)count + INITIAL_TABLE_SIZE);

	if (highest >= 0)
		close(highest);
}

void descriptor_cache_close_deleted(void)
{
	LOCK_SCOPE(&cache.lock);

	set_up();

	g_autoptr(GList) entries = g_hash_table_get_values(cache.files.entries);
	int64_t now = g_get_monotonic_time();
	struct stat state;

	for (GList *link = entries; link; link = link->next) {
		struct cached_descriptor *cached = descriptor_of(link->data);
		bool is_borrowed = cached->entry.pins > cached->stays_open;

		if (!cached->deleted_at && !fstat(cached->descriptor, &state) && !state.st_nlink)
			cached->deleted_at = now;
		if (cached->deleted_at && !is_borrowed &&
		    now - cached->deleted_at >= DELETED_SECONDS * G_TIME_SPAN_SECOND)
			lru_evict(&cache.files, &cached->entry);
	}
}

void descriptor_cache_forget(const void *key)
{
	LOCK_SCOPE(&cache.lock);
	struct lru_entry *entry = find(key);

	if (entry)
		lru_evict(&cache.files, entry);
}
