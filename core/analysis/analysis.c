#include "core/analysis/analysis.h"

#include "core/analysis/span_records.h"
#include "core/analysis/thread_reader.h"
#include "core/util/lru_cache.h"

/* Passes that no source uses are kept within these limits. */
#define MAX_IDLE_PASSES 16
#define MAX_IDLE_BYTES (32 * MIB)

struct analysis {
	struct pass_context context;
	pthread_mutex_t lock;
	struct lru_cache passes;
};

static void evict_pass(struct lru_entry *entry, G_GNUC_UNUSED void *owner)
{
	analysis_pass_free(CONTAINER_OF(entry, struct analysis_pass, entry));
}

/* Returns the pass with this name, made if need be, for release_pass(). */
static struct analysis_pass *acquire_pass(struct analysis *analysis, const char *name,
					  GError **error)
{
	LOCK_SCOPE(&analysis->lock);
	struct lru_entry *entry = lru_find(&analysis->passes, name);

	if (entry) {
		lru_pin(&analysis->passes, entry);
		return CONTAINER_OF(entry, struct analysis_pass, entry);
	}

	struct analysis_pass *pass = analysis_pass_new(&analysis->context, name, error);

	if (pass)
		lru_insert(&analysis->passes, &pass->entry, pass->name, 0);
	return pass;
}

static void release_pass(struct analysis *analysis, struct analysis_pass *pass)
{
	LOCK_SCOPE(&analysis->lock);
	bool is_last_user = pass->entry.pins == 1;

	if (is_last_user)
		lru_set_cost(&analysis->passes, &pass->entry, analysis_pass_memory(pass));
	lru_unpin(&analysis->passes, &pass->entry);
	/* A temporary file that could not be written may work the next time. */
	if (is_last_user && pass->failure && pass->failure->code != ERROR_TOO_LARGE)
		lru_evict(&analysis->passes, &pass->entry);
	/* A followed file lets go of its pass at each refresh, and must find the same one again. */
	lru_trim(&analysis->passes, MAX_IDLE_PASSES,
		 analysis->context.query->index->trace_set->options.follow ? UINT64_MAX
									   : MAX_IDLE_BYTES);
}

static void release_source(struct record_source *source)
{
	release_pass(source->context->analysis, source->pass);
}

static const char *pass_name_for(const struct record_source *source)
{
	if (source->span_kind)
		return source->span_name ? source->span_name : source->span_kind->name;
	return source->needs & RECORD_NEEDS_PROCESS ? PASS_FOR_THREADS : PASS_FOR_TIDS;
}

static bool prepare_source(struct analysis *analysis, struct record_source *source, GError **error)
{

	if (!source->pass)
		source->pass = acquire_pass(analysis, pass_name_for(source), error);
	return source->pass && analysis_pass_update(source->pass, GOAL_CHECKPOINTS, error);
}

static bool read_source(const struct record_source *source, const struct chunk *chunk,
			record_visitor *visit, void *context, GError **error)
{
	if (analysis_pass_needs_checkpoints(source->pass) &&
	    chunk->number >= source->pass->checkpoints->len)
		return error_set(error, ERROR_IO, "the trace has grown since it was analysed");
	return source->span_kind ? span_records_read(source, chunk, visit, context, error)
				 : thread_reader_read(source, chunk, visit, context, error);
}

static const struct span_kind *find_span_kind(const char *name, GError **error)
{
	g_auto(scoped_span_definition) definition = {0};

	return span_definition_parse(&definition, name, error) ? definition.kind : NULL;
}

static bool check_spans(struct analysis *analysis, const char *name, GError **error)
{
	g_auto(scoped_span_definition) definition = {0};

	return span_definition_parse(&definition, name, error) &&
	       span_definition_check(&definition, analysis->context.query, error);
}

static GPtrArray *list_span_names(struct analysis *analysis, const char *name)
{
	struct analysis_pass *pass = acquire_pass(analysis, name, NULL);
	GPtrArray *names = NULL;

	if (!pass)
		return NULL;
	if (analysis_pass_update(pass, GOAL_CHECKPOINTS, NULL))
		names = g_ptr_array_new_with_free_func(g_free);
	for (uint32_t i = 0; names && i < pass->name_totals->len; i++)
		if (g_array_index(pass->name_totals, struct name_total, i).is_used)
			g_ptr_array_add(
				names,
				g_strdup((const char *)analysis_pass_span_name(pass, i).data));
	release_pass(analysis, pass);
	return names;
}

static void explain_unknown_threads(struct analysis *analysis, const char *field,
				    struct buffer *out)
{
	struct analysis_pass *pass = acquire_pass(analysis, PASS_FOR_TIDS, NULL);

	if (analysis_pass_update(pass, GOAL_ROLES, NULL))
		class_roles_explain(&pass->roles, field, out);
	release_pass(analysis, pass);
}

static const char *find_symbol(struct analysis *analysis, const struct stream_cursor *cursor,
			       enum symbol_part part)
{
	if (!analysis->context.symbols)
		return NULL;

	struct symbol symbol = symbols_find_ip(analysis->context.symbols, cursor);

	return part == SYMBOL_FUNCTION ? symbol.function
	       : part == SYMBOL_BINARY ? symbol.binary
				       : symbol.source;
}

static void describe_source(struct analysis *analysis, const struct record_source *source,
			    struct buffer *out)
{
	const struct span_kind *kind = source->span_kind;

	if (kind || (source->needs & RECORD_NEEDS_THREAD))
		buffer_printf(out, " analysis=%d unfinished=%d", ANALYSIS_VERSION,
			      source->shows_unfinished);
	if (analysis->context.symbols &&
	    ((source->needs & RECORD_NEEDS_SYMBOLS) || (kind && span_kind_may_use_symbols(kind))))
		buffer_printf(out, " symbols=%s", symbols_fingerprint(analysis->context.symbols));
}

static const struct analysis_interface interface = {
	.find_span_kind = find_span_kind,
	.check_spans = check_spans,
	.prepare = prepare_source,
	.release = release_source,
	.read = read_source,
	.may_have_spans = span_records_may_be_in,
	.explain_unknown_threads = explain_unknown_threads,
	.list_span_names = list_span_names,
	.class_has_symbols = symbols_class_has_ip,
	.find_symbol = find_symbol,
	.describe = describe_source,
};

struct analysis *analysis_new(struct selections *selections, struct symbols *symbols)
{
	struct analysis *analysis = g_new0(struct analysis, 1);
	struct query_context *query = selections_context(selections);

	analysis->context = (struct pass_context){query, symbols, NULL};
	pthread_mutex_init(&analysis->lock, NULL);
	lru_init(&analysis->passes, g_str_hash, g_str_equal, evict_pass, NULL);
	query->interface = &interface;
	query->analysis = analysis;
	return analysis;
}

void analysis_free(struct analysis *analysis)
{
	if (!analysis)
		return;
	lru_clear(&analysis->passes);
	pthread_mutex_destroy(&analysis->lock);
	g_free(analysis);
}

void analysis_set_cache(struct analysis *analysis, const struct disk_cache *cache)
{
	analysis->context.cache = cache;
}
