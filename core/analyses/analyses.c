#include "core/analyses/analyses.h"

#include "core/analyses/analysis.h"
#include "core/analyses/pass.h"

#define MAX_REMEMBERED 16
#define MAX_REMEMBERED_BYTES (32 * MIB)
/* Raise this with any change to the facts, or to how threads are found. */
#define FACTS_VERSION 2

struct remembered {
	struct lru_entry entry;
	void *object;
	char key[];
};

static void forget(struct lru_entry *entry, G_GNUC_UNUSED void *owner)
{
	struct remembered *remembered = CONTAINER_OF(entry, struct remembered, entry);

	shared_unref(remembered->object);
	g_free(remembered);
}

struct analyses *analyses_new(struct event_index *index, struct symbols *symbols)
{
	struct analyses *analyses = g_new0(struct analyses, 1);

	analyses->system = system_new(index, symbols);
	analyses->passes = g_hash_table_new_full(NULL, NULL, NULL, shared_unref);
	pthread_mutex_init(&analyses->lock, NULL);
	lru_init(&analyses->remembered, g_str_hash, g_str_equal, forget, NULL);
	return analyses;
}

void analyses_free(struct analyses *analyses)
{
	lru_clear(&analyses->remembered);
	g_hash_table_unref(analyses->passes);
	shared_unref(analyses->events);
	system_free(analyses->system);
	pthread_mutex_destroy(&analyses->lock);
	g_free(analyses);
}

void *analyses_recall(struct analyses *analyses, const char *key)
{
	LOCK_SCOPE(&analyses->lock);
	struct lru_entry *entry = lru_find(&analyses->remembered, key);

	if (!entry)
		return NULL;
	lru_pin(&analyses->remembered, entry);
	lru_unpin(&analyses->remembered, entry);
	return shared_ref(CONTAINER_OF(entry, struct remembered, entry)->object);
}

/* The newest stays, however large it is, since its next use is likely to follow at once. */
void analyses_remember(struct analyses *analyses, const char *key, void *object, size_t size)
{
	struct remembered *remembered = g_malloc0(sizeof(*remembered) + strlen(key) + 1);
	LOCK_SCOPE(&analyses->lock);
	struct lru_entry *old = lru_find(&analyses->remembered, key);

	remembered->object = shared_ref(object);
	memcpy(remembered->key, key, strlen(key));
	if (old)
		lru_evict(&analyses->remembered, old);
	lru_insert(&analyses->remembered, &remembered->entry, remembered->key,
		   MIN(size, MAX_REMEMBERED_BYTES));
	lru_unpin(&analyses->remembered, &remembered->entry);
	lru_trim(&analyses->remembered, MAX_REMEMBERED, MAX_REMEMBERED_BYTES);
}

/* Symbols can take long to load, so a kind that needs them waits until it is asked for. */
static bool is_found_unasked(const struct analyses *analyses, const struct span_kind *kind)
{
	return analyses->expects_more_questions && !kind->uses_symbols;
}

static void add_kind(struct analyses *analyses, GPtrArray *kinds, const struct span_kind *kind)
{
	if (!g_hash_table_contains(analyses->passes, kind) &&
	    !g_ptr_array_find(kinds, kind, NULL) &&
	    span_kind_is_declared(kind, analyses->system->tracers))
		g_ptr_array_add(kinds, (void *)kind);
}

void analyses_want(struct analyses *analyses, const struct span_kind *const *wanted)
{
	g_autoptr(GPtrArray) kinds = g_ptr_array_new();

	tracers_declared_facts(
		analyses->system->tracers); /* so that none is bound under the lock */

	LOCK_SCOPE(&analyses->lock);

	for (; *wanted; wanted++)
		add_kind(analyses, kinds, *wanted);
	if (!kinds->len)
		return;
	for (const struct span_kind *const *kind = span_kinds; *kind; kind++)
		if (is_found_unasked(analyses, *kind))
			add_kind(analyses, kinds, *kind);

	struct pass *pass = pass_new(analyses->system, analyses->events, kinds, NULL);

	FOR_EACH (struct span_kind, kind, kinds)
		g_hash_table_insert(analyses->passes, kind, shared_ref(pass));
	shared_unref(pass);
}

static struct pass *find_pass(struct analyses *analyses, const struct span_kind *kind)
{
	LOCK_SCOPE(&analyses->lock);
	struct pass *pass = g_hash_table_lookup(analyses->passes, kind);

	return pass ? shared_ref(pass) : NULL;
}

bool analyses_will_have(struct analyses *analyses, const struct span_kind *kind)
{
	LOCK_SCOPE(&analyses->lock);

	return is_found_unasked(analyses, kind) || g_hash_table_contains(analyses->passes, kind);
}

const struct span_kind *analyses_kind_without_files(struct analyses *analyses,
						    const struct span_kind *kind)
{
	return kind->without_files && !analyses_will_have(analyses, kind) ? kind->without_files
									  : kind;
}

/* A temporary file that could not be written may work the next time. */
static void drop_pass(struct analyses *analyses, const struct span_kind *kind, const char *key)
{
	LOCK_SCOPE(&analyses->lock);
	struct lru_entry *entry = lru_find(&analyses->remembered, key);

	g_hash_table_remove(analyses->passes, kind);
	if (entry)
		lru_evict(&analyses->remembered, entry);
}

struct span_rows *analyses_rows(struct analyses *analyses, const struct span_kind *kind,
				const char *argument, bool are_unfinished, GError **error)
{
	g_autofree char *key = g_strconcat(kind->name, "/", argument, NULL);

	analyses_want(analyses, (const struct span_kind *[]){kind, NULL});

	struct pass *pass = find_pass(analyses, kind);
	bool is_fixed = pass;

	if (!pass && !(pass = analyses_recall(analyses, key))) {
		g_autoptr(GPtrArray) kinds = g_ptr_array_new();

		g_ptr_array_add(kinds, (void *)kind);
		pass = pass_new(analyses->system, analyses->events, kinds, argument);
		analyses_remember(analyses, key, pass, 0);
	}

	g_autoptr(GError) failure = NULL;
	struct span_rows *rows = pass_rows(pass, kind, are_unfinished, &failure);

	if (failure && failure->code != ERROR_CANCELLED && failure->code != ERROR_TOO_LARGE)
		drop_pass(analyses, kind, key);
	else if (!is_fixed)
		analyses_remember(analyses, key, pass, pass_memory(pass));
	if (failure)
		g_propagate_error(error, g_steal_pointer(&failure));
	shared_unref(pass);
	return rows;
}

void analyses_describe(const struct analyses *analyses, bool uses_symbols, struct buffer *out)
{
	buffer_printf(out, " facts=%d", FACTS_VERSION);
	for (const struct span_kind *const *kind = span_kinds; *kind; kind++)
		buffer_printf(out, ",%u", (*kind)->analysis->version);
	if (uses_symbols && analyses->system->symbols)
		buffer_printf(out, " symbols=%s", symbols_fingerprint(analyses->system->symbols));
}
