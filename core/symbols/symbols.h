/*
 * Turns the addresses in a trace into the names of binaries, functions and source lines.
 *
 * LTTng-UST records which binary each process had loaded where. The first lookup reads those events
 * in a pass of its own, which needs neither the index nor the thread pool. A session that asks for
 * no symbol pays nothing.
 *
 * The session owns the one `struct symbols`, which owns every string that a lookup returns. Any
 * thread may look up an address. Each thread remembers its recent answers, and only a new address
 * takes the module's lock, which guards libdw. While that lock is held, the only other locks that
 * are taken are those of core/trace, of the problem log and of the library loader.
 */
#pragma once

#include "core/index/disk_cache.h"
#include "core/index/stream_cursor.h"
#include "core/symbols/symbol_options.h"

/* Each string is NULL if it is unknown. */
struct symbol {
	const char *binary;
	const char *function; /* A C++ or Rust name is demangled. */
	const char *source;   /* FILE:LINE */
};

struct symbols *symbols_new(const struct trace_set *trace_set,
			    const struct symbol_options *options);
void symbols_free(struct symbols *symbols);

/*
 * Call this once, after the trace set is loaded. It fails if an option names a file or directory
 * that cannot be used. It reads no event.
 */
bool symbols_load(struct symbols *symbols, GError **error);
/* Lets the load events be kept between runs. The cache must outlive the symbols. */
void symbols_set_cache(struct symbols *symbols, const struct disk_cache *cache);
/*
 * Takes in what the trace set has gained. No other thread may use the symbols meanwhile. An event
 * that was in the trace set before keeps its symbols, so a followed file only grows.
 */
void symbols_refresh(struct symbols *symbols);

/* Returns whether the events of a class have an `ip` context. */
bool symbols_class_has_ip(struct event_class *class);
/*
 * Returns the place in the program that made the cursor's event, from its `ip` context. Where code
 * was inlined, that is the innermost function other than LTTng's own tracepoint wrapper.
 */
struct symbol symbols_find_ip(struct symbols *symbols, const struct stream_cursor *cursor);
/*
 * Returns the name of the function at an address, or NULL. The cursor's event gives the process
 * and the time.
 */
const char *symbols_function_name(struct symbols *symbols, const struct stream_cursor *cursor,
				  uint64_t address);

/*
 * Returns a digest of the options and of the state of every file that symbols may come from. A
 * cache entry that depends on a symbol must have it in its key. It is good until the next refresh.
 */
const char *symbols_fingerprint(struct symbols *symbols);
/*
 * Adds a warning for each binary that is not used because it is not the one that was traced. For a
 * trace with no addresses to look up, this reads nothing.
 */
void symbols_report_problems(struct symbols *symbols, struct problems *problems);
