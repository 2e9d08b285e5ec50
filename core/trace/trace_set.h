/*
 * A trace set is everything that was found in the inputs, as far as metadata and packet headers
 * tell: the traces, their files, the packets in those files, and the streams that the packets form.
 *
 * The trace set owns all of these, and has no lock. Any number of threads may read it. It changes
 * only in trace_set_load() and trace_set_refresh(), during which no other thread may use it. Even
 * then it only grows, and whatever has a number keeps that number.
 */
#pragma once

#include "core/io/packet_scheme.h"
#include "core/io/source.h"
#include "core/schema/metadata.h"
#include "core/trace/clock_shift.h"
#include "core/trace/packet.h"
#include "core/util/thread_pool.h"

/* An input is one TRACE argument. */
struct trace_input {
	const char *path;
	struct source *source;
	char *label; /* goes before the names of its traces and files; "" for a lone input */
	/* If the argument was a file, this is its name, and the source is its directory. */
	char *file_name;
	bool has_trace; /* A trace was found in it, though perhaps under an earlier input. */
};

/* A trace is a directory with metadata. */
struct trace {
	uint32_t number;
	/*
	 * Directories with the same UUID and clock shift, such as the chunks of a rotated session,
	 * form a group. It has the number of its first trace, once there is a schema.
	 */
	uint32_t group;
	const struct trace_input *input;
	char *path;	     /* its path in the input, which is "" for the input itself */
	char *name;	     /* the label of the input, and then that path */
	char *full_name;     /* as babeltrace2 prints it; set once the trace has a stream */
	char *metadata_name; /* Problems in the metadata are reported under this name. */
	struct stat metadata_state;
	nanos clock_shift; /* The clocks of its schema have been moved by so much. */
	struct clock_drift clock_drift;
	struct metadata *metadata; /* NULL if the file cannot be read */
};

struct stream_file {
	uint32_t number;
	char *name; /* its path under TRACE when it was first seen */
	struct source_file stored;
	struct trace *trace;
	GPtrArray *packets; /* in the order of the file */
	struct stream *stream;
	bool has_duplicates;

	/* Of its first valid packet. The fingerprint of `stored` is the start of that packet. */
	const struct packet *first;
	bool has_stream_id;
	uint64_t stream_id;

	struct arena packet_arena; /* one for each file, so that several can be indexed at once */
	uint64_t indexed_bytes;	   /* how many have been divided into packets */
	size_t packets_placed;	   /* how many have been put into the stream and numbered */
	/* Why the file has no valid packet, until it is classed as a stream or not. */
	char *invalid_reason;
	bool is_listed;	 /* The file is in the trace set's `files`. */
	bool is_retired; /* The file is no stream, or another file has replaced it. */
};

struct stream {
	uint32_t number;
	uint32_t rank; /* Of two events with equal times, the one of lower rank goes first. */
	struct stream_file *file; /* the first of its files */
	GPtrArray *packets;	  /* in the order of reading, without duplicates */
	/* Events with a time outside this range are left out. Only `intersect` narrows it. */
	struct time_range intersection;

	/* How far the losses of the stream have been counted. */
	size_t packets_accounted;
	const struct packet *last_valid;
	uint64_t discarded_counter;
};

/* A loss is what the tracer says that it dropped just before a packet, or within it. */
struct loss {
	const struct packet *packet;
	struct time_range time_range; /* empty if the time is unknown */
	uint64_t events, packets;
};

struct trace_set_options {
	/* An input is an absolute path, a URL, or "-" for a tar archive on standard input. */
	const char *path;
	const char *const *more_paths; /* If it is not NULL, it lists more inputs, up to a NULL. */
	const char *metadata_path;     /* a separate file of metadata, or NULL */
	struct scheme_key key;
	bool follow;
	/* All the shifts that match a trace add up. Only the last of them may have a drift. */
	const struct clock_shift *shifts;
	size_t shift_count;
	bool shifts_whole_cycles; /* Shifts are rounded as babeltrace2's --clock-offset-ns is. */
	bool force_correlate;	  /* All clocks count as related, so none causes a warning. */
	bool intersect;		  /* See core/index/stream_intersection.h. */
	metadata_reader *metadata_parse;
	struct thread_pool *pool; /* If it is not NULL, loading indexes several files at once. */
	struct source_options source;
};

struct trace_set {
	struct trace_set_options options;
	GPtrArray *inputs;
	GPtrArray *traces;
	GPtrArray *files; /* the files that are streams */
	GPtrArray *streams;
	GPtrArray *packets;
	GPtrArray *names; /* the distinct names of the event classes */
	GArray *losses;
	struct problems *problems;
	bool has_encryption;
	uint32_t class_count;
	uint64_t generation;   /* counts the refreshes that changed anything */
	GPtrArray *candidates; /* all the files that might be streams */

	/* The rest is private to core/trace. */
	struct source *metadata_source; /* the directory of options.metadata_path */
	int64_t packet_shortfall;	/* of all packets; see packet_index.c */
	GHashTable *files_by_inode, *files_by_name, *traces_by_name, *name_numbers, *stream_keys;
	GHashTable *shared_metadata, *groups_by_uuid;
	struct packet_content_cache *content_cache;
	struct search_log *search_log;
	struct arena arena;
};

/* The strings of the options must outlive the trace set, and their paths must be absolute. */
struct trace_set *trace_set_new(const struct trace_set_options *options);
void trace_set_free(struct trace_set *trace_set);
/*
 * Opens the inputs and indexes their packets. It fails if nothing can be read, unless the inputs
 * are followed and may yet gain a trace. The problems may then say more than the error does. If
 * there are several inputs, the error names the one at fault; with one, the caller should name it.
 */
bool trace_set_load(struct trace_set *trace_set, GError **error);
/* Takes in what the tracer has written since the last call. Returns whether there was anything. */
bool trace_set_refresh(struct trace_set *trace_set);
/* Returns whether a file of a followed trace set has changed since then. Readers may go on. */
bool trace_set_may_have_news(const struct trace_set *trace_set);

/* Returns every event class of every trace once. The caller owns the array. */
GPtrArray *trace_set_event_classes(const struct trace_set *trace_set);
/* Returns the first trace of each readable schema. The caller owns the array. */
GPtrArray *trace_set_distinct_traces(const struct trace_set *trace_set);

/* The next six functions, in identity.c, let a cache recognise a trace set in a later process. */

/* Returns whether what is learnt from the events may be kept on disk. */
bool trace_set_is_cacheable(const struct trace_set *trace_set);
/* Appends the inputs and the settings, which stay the same when the files change. */
void trace_set_describe_inputs(const struct trace_set *trace_set, struct buffer *out);
/* Appends the inputs, the settings and the state of every file. */
void trace_set_describe(const struct trace_set *trace_set, struct buffer *out);
/* Returns the latest st_ctim of all files. */
struct timespec trace_set_last_change(const struct trace_set *trace_set);
/* Returns whether every stream file still has the state that it had when it was indexed. */
bool trace_set_is_unchanged(const struct trace_set *trace_set);
/* Returns whether an absolute path is an input or lies in one. */
bool trace_set_contains_path(const struct trace_set *trace_set, const char *path);

static inline struct schema *trace_schema(const struct trace *trace)
{
	return trace->metadata ? trace->metadata->schema : NULL;
}

static inline struct schema *stream_file_schema(const struct stream_file *file)
{
	return file->trace->metadata->schema;
}

/* The status of the packet must not be PACKET_BAD_HEADER. */
static inline const struct stream_class *packet_class(const struct packet *packet)
{
	return stream_file_schema(packet->file)->streams->pdata[packet->stream_class];
}

/* Returns the name of the event classes that have this `name_number`. */
static inline const char *trace_set_name(const struct trace_set *trace_set, uint32_t number)
{
	return trace_set->names->pdata[number];
}
