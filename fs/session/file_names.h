/*
 * The file names that stand for names from a trace: those of event classes, and the paths of stream
 * files and traces. Like the trace set they only grow, and whatever has a number keeps it.
 *
 * The session owns them. They change only in file_names_update(), under the session's write lock.
 */
#pragma once

#include "core/trace/trace_set.h"

/* A folder is streams/, traces/, or a directory below one of them. */
struct folder {
	uint32_t number;
	char *name;
	GPtrArray *children;
	GHashTable *by_name;
	struct stream_file *file;  /* This is set if the folder stands for a stream file. */
	const struct trace *trace; /* This is set if the folder stands for a trace. */
};

/* These are the numbers of streams/ and traces/ themselves. */
enum {
	FOLDER_OF_STREAMS,
	FOLDER_OF_TRACES
};

/*
 * Returns a new file name for a name from the trace, with `/`, `%` and control bytes as %XX. A long
 * name is cut so that a suffix fits, and gets a hash that keeps it unique.
 */
char *file_names_escape(const char *name);

struct file_names *file_names_new(void);
void file_names_free(struct file_names *names);
/* Adds the names that the trace set has gained since the last call. */
void file_names_update(struct file_names *names, const struct trace_set *trace_set);

/* Returns the number of the class name that has this file name, or NO_INDEX if none has. */
uint32_t file_names_class_number(const struct file_names *names, const char *stem);
/* Returns the file name of a class name, with no suffix. */
const char *file_names_class_stem(const struct file_names *names, uint32_t number);

const struct folder *file_names_folder(const struct file_names *names, uint32_t number);
/* Finds a child by its file name, or by its name as the `stream` column gives it. */
const struct folder *file_names_find_child(const struct folder *folder, const char *name);
/* Appends the name of the child at a position, or returns false past the last. */
bool file_names_put_child(const struct folder *folder, uint64_t position, struct buffer *name);
