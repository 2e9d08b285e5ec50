/*
 * The file names that stand for names from a trace: those of event classes, and the paths of stream
 * files and traces. Like the trace set they only grow, and a folder stays where it is.
 *
 * The session owns them. They change only in file_names_update(), under the session's write lock.
 */
#pragma once

#include "core/trace/trace_set.h"

/* A folder is streams/, traces/, or a directory below one of them. */
struct folder {
	char *name;
	GPtrArray *children; /* which it owns */
	GHashTable *by_name;
	struct stream_file *file;  /* if it stands for one */
	const struct trace *trace; /* likewise */
};

struct file_names {
	struct folder *streams, *traces;
	size_t file_count, trace_count; /* that have their folders */
	GPtrArray *class_stems;		/* by the number of a class name */
	GHashTable *class_numbers;	/* from a stem to that number plus one */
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

/* Finds a child by its file name, or by its name as the `stream` column gives it. */
struct folder *folder_find_child(const struct folder *folder, const char *name);
