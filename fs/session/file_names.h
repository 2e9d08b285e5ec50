/*
 * The file names that stand for names from a trace: of event classes, and the paths of streams and
 * traces. Like the catalog, they only grow, and what has a number keeps it.
 */
#pragma once

#include "core/trace/trace_set.h"

/* A directory in or below `streams/` or `traces/`. */
struct folder {
	uint32_t number, depth;
	char *name;
	GPtrArray *children;
	GHashTable *by_name;
	struct stream_file *file;  /* if it is a stream file's */
	const struct trace *trace; /* if it is a trace's */
};

enum {
	FOLDER_OF_STREAMS,
	FOLDER_OF_TRACES
};

struct names {
	GPtrArray *folders;	 /* by number */
	GPtrArray *file_folders; /* by the number of the stream file */
	size_t trace_count;
	GPtrArray *class_stems; /* by the number of the name */
	GHashTable *class_numbers;
};

/* Escapes `/`, `%` and control bytes; cuts a long name so that it stays unique and a suffix fits.
 */
char *file_name_for(const char *name);

struct names *names_new(void);
void names_free(struct names *names);
/* Takes in what the catalog has gained. */
void names_update(struct names *names, const struct catalog *catalog);
/* NO_INDEX if no class has that file name. */
uint32_t names_class_number(const struct names *names, const char *stem);
