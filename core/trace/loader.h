/*
 * The stages that fill a trace set, in the order in which they run. They are private to core/trace.
 * Each stage continues from where it stopped in the previous refresh, and needs the trace set to
 * itself. Everything that a stage creates belongs to the trace set.
 */
#pragma once

#include "core/trace/trace_set.h"

/* Opens a source for each path of the options. */
bool inputs_open(struct trace_set *trace_set, GError **error);
/* After the first refresh, this refuses an input that has no trace or is a file of none. */
bool inputs_check(const struct trace_set *trace_set, GError **error);
void inputs_close(struct trace_set *trace_set);

/* Finds the traces and their files. Returns whether any metadata or problem is new. */
bool discover_traces(struct trace_set *trace_set);
/* Returns the file that was found with this device and inode, or NULL. */
struct stream_file *discover_find_file(const struct trace_set *trace_set, const struct stat *state);
bool discover_is_shifted(const struct trace *trace, const struct clock_shift *shift);

/* See search_log.c. */
struct search_log {
	GPtrArray *noted_files;
	/* Each maps a problem to the number of searches in a row that have met it. */
	GHashTable *suspects, *earlier_suspects;
	bool has_open_suspect, has_new_problem;
};

struct search_log *search_log_new(void);
void search_log_free(struct search_log *log);
void search_log_begin(struct search_log *log);
/* Notes a state whose change would be news. `state` is NULL if the name has none. */
void search_log_note(struct trace_set *trace_set, struct source *source, const char *path,
		     const struct stat *state);
/* Does what problems_add() does, but under `follow` only once two searches in a row have asked. */
void search_log_suspect(struct trace_set *trace_set, enum problem_kind kind, const char *file,
			uint64_t place, const char *format, ...) G_GNUC_PRINTF(5, 6);

/* LTTng keeps an index file for each stream in this subdirectory of a trace. */
#define INDEX_DIRECTORY "index"

/* Compares the entries of a trace's directory with those of its index directory. */
void missing_streams_report(struct trace_set *trace_set, const struct trace *trace,
			    const GPtrArray *entries, const GPtrArray *index_entries);

/* Reads the trace's metadata from a file, if that has changed. Returns whether it is new. */
bool metadata_file_update(struct trace_set *trace_set, struct trace *trace, struct source *source,
			  const char *name);
/* Returns whether `longer` is `shorter` with nothing changed but what was added at its end. */
bool metadata_file_extends(const struct metadata *longer, const struct metadata *shorter);
void metadata_file_unref(struct trace_set *trace_set, struct metadata *metadata);
/* Returns an empty set for the trace set's `shared_metadata`. */
GHashTable *metadata_file_new_table(void);

/* Returns whether the name and the first bytes of a file show it to be a text document. */
bool non_stream_files_is_document(struct stream_file *file);
/* Divides the new bytes of every file into packets. Returns whether it got any further. */
bool packet_index_extend(struct trace_set *trace_set);
/* Decides which files without a valid packet are damaged streams, and retires the others. */
void non_stream_files_classify(struct trace_set *trace_set);

/* Puts the new packets into streams, and numbers them. */
void stream_assembly_run(struct trace_set *trace_set);
/* Gives every stream its rank, and every trace its full name. There must be a stream. */
void stream_rank_assign(struct trace_set *trace_set);
/* Records the losses that the counters in a stream's new packets reveal. */
void discarded_count(struct trace_set *trace_set, struct stream *stream);
