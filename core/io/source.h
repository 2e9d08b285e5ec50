/*
 * A source is a read-only tree of named files that holds traces: a directory, an archive or a live
 * session. Every byte of a trace comes through one. A new kind of source is one file that defines a
 * struct source_type, and one row in the table of source.c.
 *
 * A name is a path from the root of the source, with no slash at either end. The root's name is "".
 * A file's state is a struct stat, of which these members count:
 *
 *   st_mode           S_IFDIR or S_IFREG. A file of any other type is passed over.
 *   st_dev, st_ino    They identify the file, also across sources and when it is renamed.
 *   st_size, st_ctim  One of them changes whenever the file's bytes do.
 *   st_mtim           The mount shows the latest of these as its own time.
 *
 * The trace set owns its sources. Any number of threads may call `read`, `stat` and `close` at
 * once, so a source guards what those change with a lock of its own, and takes no other lock under
 * it. While one of the other functions runs, nothing else uses the source.
 */
#pragma once

#include <sys/stat.h>

#include "core/util/problems.h"

/* A directory that holds a file of this name is a trace. */
#define METADATA_NAME "metadata"

/* A zeroed struct gives the defaults. */
struct source_options {
	const char *excluded_path; /* the mount point, which is never entered; or NULL */
	/* Gets the path of each real directory before that is listed. It may be NULL. */
	void (*on_directory)(const char *path, void *data);
	void *on_directory_data;
	/* Bytes that cannot be read in place are kept here. NULL means the default directory. */
	const char *spool_directory;
	uint64_t max_members, max_unpacked_bytes; /* limits for one archive */
	/*
	 * Called often while an archive is unpacked, on the thread that opens it. `done` and
	 * `total` count bytes of the archive, and `total` is 0 if it is unknown. It may be NULL.
	 */
	void (*on_progress)(uint64_t done, uint64_t total, bool is_finished, void *data);
	void *on_progress_data;
	/* A live session waits for a lost relay for ever, and not only for some seconds. */
	bool never_gives_up;
	/* The root is a trace even without a file named `metadata`. The trace set sets this. */
	bool has_separate_metadata;
};

/* A source embeds this as its first member. source_open() sets it, once `open` has returned. */
struct source {
	const struct source_type *type;
	const struct source_options *options;
	char *location;		     /* an absolute path or a URL */
	_Atomic uint64_t bytes_read; /* shows that work goes on */
};

struct source_entry {
	struct stat state; /* For a symbolic link, this is the state of its target. */
	int error_number;  /* why the state is unknown, or 0 */
	bool is_link;
	char name[]; /* only the last component of the path */
};

/* Some bytes of a file, which tell it from a later one that has the same inode number. */
struct fingerprint {
	uint64_t offset;
	size_t size; /* 0 while none are known */
	uint8_t bytes[64];
};

/* A file that is being read. Its user owns it, and must not move it until source_file_close(). */
struct source_file {
	struct source *source;
	char *name;
	struct stat state;
	struct fingerprint fingerprint; /* may be set while nobody else reads the file */
};

struct source_type {
	/* Returns whether this type of source is the one for an absolute path or a URL. */
	bool (*accepts)(const char *location);
	/* Returns a source from g_new0() with `type` unset. The options outlive the source. */
	struct source *(*open)(const char *location, const struct source_options *options,
			       GError **error);
	/* Frees the source, but not its `location`. */
	void (*free)(struct source *source);

	/*
	 * Called before each search for traces, unless it is NULL. A growing source decides here
	 * what the search will see. It reports what went wrong since the last call, with `prefix`
	 * in front of the name of each file.
	 */
	void (*refresh)(struct source *source, struct problems *problems, const char *prefix);
	/*
	 * Appends a source_entry_new() for each name in a directory, in any order. Hidden names,
	 * which start with a dot, are left out.
	 */
	bool (*list)(struct source *source, const char *name, GPtrArray *entries, GError **error);
	/* Gets the present state of a file, and follows symbolic links. */
	bool (*stat)(struct source *source, const char *name, struct stat *state, GError **error);
	/*
	 * Reads up to `size` bytes, as pread() does, and returns their number, or -1. The message
	 * of an error continues the words "the file", as in "cannot be read: ...".
	 */
	ssize_t (*read)(const struct source_file *file, uint64_t offset, void *data, size_t size,
			GError **error);
	/* Frees what `read` keeps for a file that nobody is reading. It may be NULL. */
	void (*close)(const struct source_file *file);
	/* Frees the room of a file that will never be read again. It may be NULL. */
	void (*discard)(const struct source_file *file);

	/* The states of its files are the same in the next process, so an index may be cached. */
	bool has_lasting_states;
};

/*
 * Opens the source at an absolute path or a URL. The caller owns it. If the path is a file that no
 * type of source accepts, the code of the error is ERROR_NOT_DIRECTORY.
 */
struct source *source_open(const char *location, const struct source_options *options,
			   GError **error);
struct source *source_open_as(const struct source_type *type, const char *location,
			      const struct source_options *options, GError **error);
void source_free(struct source *source);

/* Returns a zeroed entry with this name, which g_free() frees. */
struct source_entry *source_entry_new(const char *name);
/* Returns the entries of a directory, sorted by name. The caller owns the array. */
GPtrArray *source_list(struct source *source, const char *name, GError **error);
bool source_stat(struct source *source, const char *name, struct stat *state, GError **error);
/* Returns a number for st_dev that neither a real device nor another source has. */
dev_t source_new_device(void);

void source_file_open(struct source_file *file, struct source *source, const char *name,
		      const struct stat *state);
/* Reads at least `size` bytes and at most `capacity`. Returns their number, or -1. */
ssize_t source_file_read(const struct source_file *file, uint64_t offset, void *data, size_t size,
			 size_t capacity, GError **error);
/* Returns whether the file's state is still the one in `file->state`. */
bool source_file_is_unchanged(const struct source_file *file);
/* Closing a file twice does no harm. */
void source_file_close(struct source_file *file);
/* Closes a file that will never be read again. */
void source_file_discard(struct source_file *file);

/* Implements a source's `read` for bytes that lie in an open file. */
ssize_t source_read_descriptor(int descriptor, uint64_t offset, void *data, size_t size,
			       GError **error);

static inline bool source_states_equal(const struct stat *a, const struct stat *b)
{
	return a->st_ino == b->st_ino && a->st_size == b->st_size &&
	       a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}
