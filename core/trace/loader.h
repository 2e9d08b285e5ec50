/*
 * The stages that fill a catalog, in their order. Each takes up where it last left off.
 */
#pragma once

#include "core/trace/trace_set.h"

/* discover.c: finds traces and their files. Returns whether any metadata changed. */
bool discover(struct catalog *catalog);
/* traces.c: adds or updates the trace of a directory; NULL while it cannot be read. */
struct trace *load_trace(struct catalog *catalog, const char *name, const char *metadata_path,
			 const char *metadata_name, bool *changed);
bool metadata_extends(const struct metadata *longer, const struct metadata *shorter);
void metadata_unref(struct catalog *catalog, struct metadata *metadata);
/* packets.c: divides what is new in a file into packets. Returns whether there was anything. */
bool walk_packets(struct catalog *catalog, struct stream_file *file);
/* strays.c: says why files that hold no sound packet do not, and which of them are streams. */
void judge_unsound_files(struct catalog *catalog);
bool is_document(struct catalog *catalog, struct stream_file *file);
/* streams.c: puts new packets into streams, and numbers them. */
void assemble_streams(struct catalog *catalog);
/* losses.c: reads the tracer's counters in a stream's new packets. */
void account_losses(struct catalog *catalog, struct stream *stream);

static inline bool same_state(const struct stat *a, const struct stat *b)
{
	return a->st_ino == b->st_ino && a->st_size == b->st_size &&
	       a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}
