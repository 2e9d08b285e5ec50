/*
 * All that lies under TRACE, as far as the metadata and the packet headers tell: traces, their
 * files, the packets in those, and the streams that the packets form.
 *
 * Any number of threads may read a catalog. It changes only in catalog_refresh(), which needs it
 * alone, and then only grows: whatever has a number keeps it.
 */
#pragma once

#include <sys/stat.h>

#include "core/schema/schema.h"
#include "core/io/packet_scheme.h"

struct metadata_request {
	const uint8_t *data;
	size_t size;
	const struct key *key;
	/* The tracer is still writing, so an unfinished end is no fault. */
	bool is_growing;
	struct reporter reporter;
};

/* Directories whose metadata files are equal share one of these. */
struct metadata {
	unsigned references;
	GBytes *stored;
	GBytes *text; /* for people to read */
	bool is_encrypted;
	struct schema *schema; /* NULL if it cannot be read */
};

/* Sets the text, the schema and `is_encrypted`, and reports all that is wrong. */
typedef void metadata_reader(const struct metadata_request *request, struct metadata *metadata);

/* A directory with metadata. */
struct trace {
	uint32_t number;
	char *name;	     /* its path under TRACE; "" for TRACE itself */
	char *metadata_name; /* as problems name it */
	struct stat metadata_state;
	struct metadata *metadata; /* NULL if the file cannot be read */
};

enum packet_status {
	PACKET_OK,
	PACKET_BAD_HEADER, /* bytes where a packet should start, up to the next that does */
	PACKET_CUT,
	PACKET_BAD_EVENT,
	PACKET_IO_ERROR,
	/* In the order of enum scheme_failure. */
	PACKET_UNKNOWN_SCHEME,
	PACKET_BAD_CHECKSUM,
	PACKET_NO_KEY,
	PACKET_WRONG_KEY,
	PACKET_CORRUPT,
	PACKET_TOO_LARGE,
	PACKET_STATUS_COUNT,
};

struct packet {
	struct stream_file *file;
	uint64_t offset, size; /* bytes of the file */
	uint64_t content_bits; /* as stated, which in a cut packet is more than there is */
	uint64_t begin, end;   /* cycles */
	uint64_t sequence;
	uint64_t discarded; /* the counter; once it is in a stream, the rise */
	uint32_t number;
	uint32_t stream_class;		       /* its place among the schema's */
	uint8_t sequence_bits, discarded_bits; /* 0 for no such field */
	uint8_t status;			       /* as far as the headers tell */
	bool has_begin : 1, has_end : 1;
	bool sets_clock : 1;	/* its times do not depend on the packets before it */
	bool is_open_ended : 1; /* it states no size, and so takes the whole file */
	bool is_duplicate : 1;
	bool lacks_bytes : 1; /* somewhere within, since the next packet starts too soon */

	/* Written by the scan of all events. */
	uint8_t scan_status;
	uint64_t events;
	uint64_t entry_clock;
};

struct stream_file {
	uint32_t number;
	char *name; /* its path under TRACE */
	char *path;
	struct trace *trace;
	struct stat state;
	GPtrArray *packets; /* in file order */
	struct stream *stream;
	bool has_duplicates;

	/* From its first sound packet. */
	const struct packet *first;
	bool has_stream_id;
	uint64_t stream_id;
	uint8_t fingerprint[64];
	size_t fingerprint_size;

	uint64_t walked;       /* bytes that have been divided into packets */
	size_t packets_placed; /* in the stream, and numbered */
	char *doubt; /* why it has no sound packet, until it is judged a stream or a stray */
	bool is_listed, is_retired;

	/* Guarded by the catalog's open files. */
	int descriptor;
	unsigned readers;
	GList open_link;
};

struct stream {
	uint32_t number;
	uint32_t rank;		  /* who goes first in a tie */
	struct stream_file *file; /* the first */
	GPtrArray *packets;	  /* in the order in which to read them, each once */

	/* How far its losses have been counted. */
	size_t packets_accounted;
	const struct packet *last_sound;
	uint64_t discarded_counter;
};

/* What the tracer says that it lost just before or within a packet. */
struct loss {
	const struct packet *packet;
	struct span span; /* empty if unknown */
	uint64_t events, packets;
};

struct catalog_options {
	const char *path;
	const char *metadata_path; /* or NULL */
	const char *excluded_path; /* a directory not to enter: the mount point */
	struct key key;
	bool follow;
	metadata_reader *read_metadata;
	/* If set, is told of each directory before it is read. */
	void (*on_directory)(const char *path, void *data);
	void *on_directory_data;
};

struct catalog {
	struct catalog_options options;
	GPtrArray *traces;
	GPtrArray *files; /* those that are streams */
	GPtrArray *streams;
	GPtrArray *packets;
	GPtrArray *names; /* of event classes, each once */
	GArray *losses;
	struct problems *problems;
	bool has_encryption;
	uint32_t class_count;
	/* Counts the refreshes that changed anything. */
	uint64_t generation;
	/* Set to make all long work give up. */
	atomic_bool is_closing;

	int64_t packet_debt;   /* the bytes by which the packets fall short of their least mean size
				*/
	GPtrArray *candidates; /* all files that might be streams */
	GHashTable *files_by_inode, *files_by_name, *traces_by_name, *name_numbers, *stream_keys;
	GHashTable *metadata_by_stored;
	struct open_files *open_files;
	struct unpacked_packets *unpacked;
	struct arena arena;
};

/* The options' strings must outlive the catalog, and their paths be absolute. */
struct catalog *catalog_new(const struct catalog_options *options);
void catalog_free(struct catalog *catalog);
/* Fails if nothing can be read and nothing is awaited; the problems may then say more. */
bool catalog_load(struct catalog *catalog, GError **error);
/* Takes in what the tracer has written since. Returns whether there was anything. */
bool catalog_refresh(struct catalog *catalog);

/* Every event class of every trace, each once. */
GPtrArray *catalog_event_classes(const struct catalog *catalog);
/* The first trace of each schema that can be read. */
GPtrArray *catalog_distinct_traces(const struct catalog *catalog);

const char *packet_status_name(const struct packet *packet);
/* The times that a packet states, if it does. */
bool packet_begin_time(const struct packet *packet, nanos *time);
bool packet_end_time(const struct packet *packet, nanos *time);

static inline struct schema *trace_schema(const struct trace *trace)
{
	return trace->metadata ? trace->metadata->schema : NULL;
}

static inline struct schema *file_schema(const struct stream_file *file)
{
	return file->trace->metadata->schema;
}

/* Not for a packet with a bad header. */
static inline const struct stream_class *packet_class(const struct packet *packet)
{
	return file_schema(packet->file)->streams->pdata[packet->stream_class];
}

static inline const char *catalog_name(const struct catalog *catalog, uint32_t number)
{
	return catalog->names->pdata[number];
}
