#include "core/symbols/symbols.h"

#include "core/symbols/debuginfod.h"
#include "core/symbols/load_events.h"
#include "core/symbols/symbols_internal.h"
#include "core/util/search.h"

/* The number is the version of the layout that load_events_save() writes. */
#define CACHE_SLOT "load-events-2"
/* In hundredths of the cache's allowance. */
#define CACHE_SHARE 10
#define RECENT_ANSWER_BITS 11

struct symbols {
	const struct trace_set *trace_set;
	struct symbol_options options;
	const struct disk_cache *cache;
	struct event_contexts *contexts;
	struct binary *symbols_file;
	/* No two symbols of a process have the same serial, so no answer outlives its strings. */
	uint64_t serial;
	bool has_load_classes;
	/* Each round but the first began with the packet of this number. See address_map.h. */
	GArray *round_starts;

	/* The lock guards all that follows. */
	pthread_mutex_t lock;
	struct load_event_reader *reader; /* NULL until the load events are first needed */
	struct address_map *map;
	GError *failure;       /* which limit the load events passed */
	uint32_t failed_round; /* Events from this round on have no symbols after a failure. */
	uint64_t packets_read;
	GHashTable *binaries; /* The keys are the identities inside the values. */
	GStringChunk *texts;
	char *fingerprint;
};

/* A thread remembers one answer for each hash of a question. */
struct recent_answer {
	struct time_range times;
	uint64_t serial;
	const struct lookup_rules *rules;
	struct process_id process;
	uint64_t address;
	uint32_t round;
	struct address_answer answer;
};

/* The strings of an identity are interned, so they compare as pointers. */
static guint binary_id_hash(const void *key)
{
	const struct binary_id *id = key;

	return g_direct_hash(id->path) * 31 + g_direct_hash(id->build_id) + id->debug_link_crc;
}

static gboolean binary_id_equal(const void *first, const void *second)
{
	const struct binary_id *a = first, *b = second;

	return a->path == b->path && a->build_id == b->build_id && a->debug_link == b->debug_link &&
	       a->debug_link_crc == b->debug_link_crc;
}

struct symbols *symbols_new(const struct trace_set *trace_set, const struct symbol_options *options)
{
	static atomic_uint_fast64_t last_serial;
	struct symbols *symbols = g_new0(struct symbols, 1);

	symbols->trace_set = trace_set;
	symbols->options = *options;
	symbols->contexts = event_contexts_new(trace_set);
	symbols->serial = ++last_serial;
	symbols->round_starts = g_array_new(false, false, sizeof(uint64_t));
	pthread_mutex_init(&symbols->lock, NULL);
	symbols->map = address_map_new();
	symbols->binaries = g_hash_table_new_full(binary_id_hash, binary_id_equal, NULL,
						  (GDestroyNotify)binary_free);
	symbols->texts = g_string_chunk_new(4 * KIB);
	return symbols;
}

void symbols_free(struct symbols *symbols)
{
	if (!symbols)
		return;
	g_free(symbols->fingerprint);
	g_string_chunk_free(symbols->texts);
	g_hash_table_unref(symbols->binaries);
	g_clear_error(&symbols->failure);
	address_map_free(symbols->map);
	g_clear_pointer(&symbols->reader, load_event_reader_free);
	pthread_mutex_destroy(&symbols->lock);
	g_array_unref(symbols->round_starts);
	binary_free(symbols->symbols_file);
	event_contexts_free(symbols->contexts);
	g_free(symbols);
}

void symbols_set_cache(struct symbols *symbols, const struct disk_cache *cache)
{
	symbols->cache = cache;
}

static void take_in_classes(struct symbols *symbols)
{
	g_autoptr(GPtrArray) traces = trace_set_distinct_traces(symbols->trace_set);

	event_contexts_refresh(symbols->contexts);
	FOR_EACH (const struct trace, trace, traces)
		symbols->has_load_classes |= load_events_are_declared(trace_schema(trace));
}

static bool check_directory(const char *option, const char *path, GError **error)
{
	return !path || g_file_test(path, G_FILE_TEST_IS_DIR) ||
	       error_invalid(error, "the %s %s is not a directory", option, path);
}

bool symbols_load(struct symbols *symbols, GError **error)
{
	const struct symbol_options *options = &symbols->options;

	take_in_classes(symbols);
	if (!options->allows_missing_dirs &&
	    (!check_directory("sysroot", options->sysroot, error) ||
	     !check_directory("debug_dir", options->debug_dir, error)))
		return false;
	if (options->uses_debuginfod && !debuginfod_check(error))
		return false;
	if (options->symbols_path)
		symbols->symbols_file = binary_from_symbols_file(
			options, symbols->trace_set->options.source.excluded_path, error);
	return !options->symbols_path || symbols->symbols_file;
}

static bool restore_load_events(struct symbols *symbols, GArray *events)
{
	g_autoptr(GBytes) saved =
		symbols->cache ? disk_cache_load(symbols->cache, CACHE_SLOT) : NULL;

	if (!saved)
		return false;

	struct varint_reader in =
		varint_reader(g_bytes_get_data(saved, NULL), g_bytes_get_size(saved));

	return load_events_restore(symbols->reader, &in, events);
}

/* The caller must hold the lock of the symbols. */
static struct binary *binary_of(struct symbols *symbols, const struct binary_id *id)
{
	struct binary *binary = g_hash_table_lookup(symbols->binaries, id);

	if (!binary) {
		binary = binary_new(id, &symbols->options,
				    symbols->trace_set->options.source.excluded_path);
		g_hash_table_insert(symbols->binaries, &binary->id, binary);
	}
	return binary;
}

static void find_first_addresses(struct symbols *symbols, GArray *events)
{
	for (size_t i = 0; i < events->len; i++) {
		struct load_event *event = &g_array_index(events, struct load_event, i);

		if (event->has_bias && event->kind == LOAD_EVENT_LOAD)
			event->first_address = binary_peek_first_address(
				binary_of(symbols, &(struct binary_id){event->text}));
	}
}

/* Reads the load events of the packets that are new, as one round. */
static void read_round(struct symbols *symbols)
{
	g_autoptr(GArray) events = g_array_new(false, false, sizeof(struct load_event));
	bool is_complete = true;

	if (symbols->has_load_classes && !symbols->failure &&
	    !restore_load_events(symbols, events)) {
		g_auto(scoped_buffer) saved = {0};

		if (!load_events_read(symbols->reader, events, &is_complete, &symbols->failure)) {
			g_array_set_size(events, 0);
			symbols->failed_round = symbols->round_starts->len;
		} else if (symbols->cache && is_complete) {
			load_events_save(events, &saved);
			disk_cache_store(symbols->cache, CACHE_SLOT, &saved, CACHE_SHARE);
		}
	}
	find_first_addresses(symbols, events);
	address_map_add(symbols->map, events, symbols->round_starts->len);
	symbols->packets_read = symbols->trace_set->packets->len;
}

/* The caller must hold the lock of the symbols. */
static void build_map(struct symbols *symbols)
{
	if (symbols->reader)
		return;
	symbols->reader = load_event_reader_new(symbols->trace_set, symbols->contexts);
	read_round(symbols);
}

void symbols_refresh(struct symbols *symbols)
{
	take_in_classes(symbols);
	g_clear_pointer(&symbols->fingerprint, g_free);
	if (!symbols->reader || symbols->packets_read == symbols->trace_set->packets->len)
		return;
	g_array_append_val(symbols->round_starts, symbols->packets_read);
	read_round(symbols);
}

static COLD void find_answer(struct symbols *symbols, struct recent_answer *recent, nanos time)
{
	LOCK_SCOPE(&symbols->lock);
	struct address_query query = {recent->process, recent->address, time, recent->round,
				      recent->rules->needs_load_event};
	const struct mapping *mapping = NULL;

	build_map(symbols);
	if (!symbols->failure || query.round < symbols->failed_round)
		mapping = address_map_find(symbols->map, &query, &recent->times);

	struct binary *binary = mapping ? binary_of(symbols, &mapping->id) : symbols->symbols_file;

	if (!binary)
		return;
	binary_read(binary);
	recent->answer.file_address = recent->answer.binary_offset = query.address;
	if (mapping && mapping->is_pic) {
		recent->answer.is_pic = true;
		recent->answer.binary_offset -= mapping->base;
		recent->answer.file_address -=
			mapping->has_bias ? mapping->bias : mapping->base - binary->first_address;
	}
	recent->rules->resolve(symbols, binary, mapping, &recent->answer);
}

static struct recent_answer *recent_answers(void)
{
	static GPrivate key = G_PRIVATE_INIT(g_free);
	static _Thread_local struct recent_answer *answers;

	if (UNLIKELY(!answers)) {
		answers = g_new0(struct recent_answer, 1 << RECENT_ANSWER_BITS);
		g_private_set(&key, answers);
	}
	return answers;
}

const struct address_answer *symbols_look_up(struct symbols *symbols,
					     const struct lookup_rules *rules,
					     const struct stream_cursor *cursor, uint64_t address)
{
	static const struct address_answer unknown;

	if (!symbols->has_load_classes && !symbols->symbols_file)
		return &unknown;

	struct process_id process = event_context_process(symbols->contexts, cursor);
	uint32_t round =
		count_keys_up_to(symbols->round_starts, sizeof(uint64_t), cursor->packet->number);
	nanos time = cursor_time(cursor);
	uint64_t key = address ^ (uintptr_t)rules << 8 ^ process.pid << 20 ^ process.trace << 40;
	/* Multiplying by 2^64 over the golden ratio spreads nearby keys over the high bits. */
	struct recent_answer *recent =
		&recent_answers()[key * UINT64_C(0x9E3779B97F4A7C15) >> (64 - RECENT_ANSWER_BITS)];

	if (UNLIKELY(recent->address != address || recent->serial != symbols->serial ||
		     recent->rules != rules || recent->process.pid != process.pid ||
		     recent->process.trace != process.trace || recent->round != round ||
		     time < recent->times.first || time > recent->times.last)) {
		*recent = (struct recent_answer){
			{NANOS_MIN, NANOS_MAX}, symbols->serial, rules, process, address, round};
		find_answer(symbols, recent, time);
	}
	return &recent->answer;
}

const char *symbols_shown_path(const struct symbols *symbols, const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash && slash[1] && !symbols->options.shows_full_paths ? slash + 1 : path;
}

/* Frees the text, and returns a copy that the symbols own. NULL stays NULL. */
static const char *keep_text(struct symbols *symbols, char *text)
{
	g_autofree char *given = text;

	return given ? g_string_chunk_insert_const(symbols->texts, given) : NULL;
}

const char *symbols_source_text(struct symbols *symbols, struct source_line source)
{
	if (!source.file)
		return NULL;
	return keep_text(symbols,
			 g_strdup_printf("%s:%" PRIu64, symbols_shown_path(symbols, source.file),
					 source.line));
}

static void resolve_function(struct symbols *symbols, struct binary *binary,
			     G_GNUC_UNUSED const struct mapping *mapping,
			     struct address_answer *answer)
{
	struct source_line source;

	answer->symbol.function =
		keep_text(symbols, binary_locate(binary, answer->file_address, false, &source));
}

static void resolve_ip(struct symbols *symbols, struct binary *binary,
		       const struct mapping *mapping, struct address_answer *answer)
{
	bool is_entry = binary_starts_function(binary, answer->file_address);
	struct source_line source;

	answer->symbol.function =
		keep_text(symbols, binary_locate(binary, answer->file_address, !is_entry, &source));
	answer->symbol.source = symbols_source_text(symbols, source);
	/* The output of nm does not say which binary it describes. */
	if (mapping || (answer->symbol.function && binary->file))
		answer->symbol.binary = symbols_shown_path(symbols, binary->id.path);
}

/*
 * LTTng-UST's `ip` is a return address, which may belong to the next line or function, so the byte
 * before it is looked up. The exception is an event of -finstrument-functions, whose `ip` is the
 * start of the function.
 */
static void resolve_return_address(struct symbols *symbols, struct binary *binary,
				   const struct mapping *mapping, struct address_answer *answer)
{
	if (answer->file_address && !binary_starts_function(binary, answer->file_address))
		answer->file_address--;
	resolve_ip(symbols, binary, mapping, answer);
}

bool symbols_class_has_ip(struct event_class *class)
{
	return lttng_ust_class_has_ip(class);
}

bool symbols_event_ip(struct symbols *symbols, const struct stream_cursor *cursor, uint64_t *ip)
{
	return event_context_ip(symbols->contexts, cursor, ip);
}

struct symbol symbols_find_ip(struct symbols *symbols, const struct stream_cursor *cursor)
{
	static const struct lookup_rules exact = {false, resolve_ip},
					 after_call = {false, resolve_return_address};
	uint64_t ip;

	if (!symbols_event_ip(symbols, cursor, &ip))
		return (struct symbol){0};

	bool is_return_address = event_context_is_lttng_ust(symbols->contexts, cursor);

	return symbols_look_up(symbols, is_return_address ? &after_call : &exact, cursor, ip)
		->symbol;
}

const char *symbols_function_name(struct symbols *symbols, const struct stream_cursor *cursor,
				  uint64_t address)
{
	static const struct lookup_rules rules = {false, resolve_function};

	return symbols_look_up(symbols, &rules, cursor, address)->symbol.function;
}

/* Returns the first mapping of each binary. It needs the lock. */
static GPtrArray *distinct_mappings(struct symbols *symbols)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(binary_id_hash, binary_id_equal);
	GPtrArray *distinct = g_ptr_array_new();

	build_map(symbols);
	FOR_EACH (struct mapping, mapping, symbols->map->mappings)
		if (g_hash_table_add(seen, &mapping->id))
			g_ptr_array_add(distinct, mapping);
	return distinct;
}

const char *symbols_fingerprint(struct symbols *symbols)
{
	LOCK_SCOPE(&symbols->lock);
	const struct symbol_options *options = &symbols->options;

	if (symbols->fingerprint)
		return symbols->fingerprint;

	g_autoptr(GPtrArray) mappings = distinct_mappings(symbols);
	g_auto(scoped_buffer) state = {0};

	buffer_printf(&state, "%s\n%s\n%d\n", options->sysroot ? options->sysroot : "",
		      options->debug_dir ? options->debug_dir : "", options->shows_full_paths);
	/* A server may have a file today that it lacked yesterday, so nothing is reused. */
	if (options->uses_debuginfod)
		buffer_printf(&state, "%" PRId64 "\n", g_get_real_time());
	if (symbols->symbols_file)
		binary_describe_files(symbols->symbols_file, &state);
	FOR_EACH (const struct mapping, mapping, mappings)
		binary_describe_files(binary_of(symbols, &mapping->id), &state);
	symbols->fingerprint =
		g_compute_checksum_for_string(G_CHECKSUM_SHA256, state.data, (gssize)state.length);
	return symbols->fingerprint;
}

/* Returns whether any event may have an address that the user could ask about. */
static bool has_addresses(const struct trace_set *trace_set)
{
	g_autoptr(GPtrArray) classes = trace_set_event_classes(trace_set);

	FOR_EACH (struct event_class, class, classes)
		if (lttng_ust_class_has_address(class))
			return true;
	return false;
}

void symbols_report_problems(struct symbols *symbols, struct problems *problems)
{
	const GPtrArray *traces = symbols->trace_set->traces;

	if (!symbols->has_load_classes || !has_addresses(symbols->trace_set))
		return;

	LOCK_SCOPE(&symbols->lock);
	g_autoptr(GPtrArray) mappings = distinct_mappings(symbols);

	if (symbols->failure)
		problems_add(problems, PROBLEM_DOUBT,
			     ((struct trace *)traces->pdata[0])->metadata_name, 0,
			     "no symbols are shown, because %s", symbols->failure->message);
	FOR_EACH (const struct mapping, mapping, mappings) {
		const struct trace *trace = traces->pdata[mapping->trace];
		g_autoptr(GError) error = NULL;

		/* A missing binary is normal, unless the user has named a sysroot. */
		if (!binary_verify(binary_of(symbols, &mapping->id), &error) &&
		    (error->code != ERROR_NOT_FOUND || symbols->options.sysroot))
			problems_add(problems, PROBLEM_DOUBT, trace->metadata_name, 0,
				     "a binary is not used for symbols: %s", error->message);
	}
}
