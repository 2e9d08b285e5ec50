/*
 * What one archive holds: the tree of its names, and where the bytes of each member can be read.
 * archive_unpack.c fills this in, and archive_source.c serves it.
 *
 * The contents own their members and their spool. They have no lock, since they do not change once
 * the archive is unpacked.
 */
#pragma once

#include "core/io/file_tree.h"
#include "core/io/source.h"
#include "core/io/spool.h"

enum member_place {
	MEMBER_NOT_UNPACKED,
	MEMBER_IN_ARCHIVE,
	MEMBER_IN_SPOOL,
};

/* A member is a regular file of the archive. */
struct archive_member {
	uint64_t number;	      /* how many headers come before its own */
	size_t index;		      /* in `members` */
	const struct file_node *node; /* its first name, or NULL if it got none */
	enum member_place place;
	uint64_t offset, size;
	struct timespec modified;
	bool is_unverified; /* It is read in place, and has a checksum that nothing has tested. */
	bool is_needed;	    /* The member is the metadata or a stream of a trace. */
};

/* Something wrong with the archive that did not stop it from being read. */
struct archive_damage {
	char *path; /* the member that suffered, or NULL for the archive as a whole */
	uint64_t offset;
	char *text;
};

struct archive_contents {
	const struct source_options *options;
	int descriptor;
	uint64_t file_size;  /* 0 if the archive comes through a pipe */
	struct spool *spool; /* NULL until a member needs it */
	struct file_tree tree;
	GPtrArray *members; /* in the order of the archive */
	GArray *damage;
	/* Every trace lies in a hidden directory, so those directories are listed after all. */
	bool lists_hidden_directories;
};

/* Takes over the descriptor. */
void archive_contents_init(struct archive_contents *contents, int descriptor, uint64_t file_size,
			   const struct source_options *options);
void archive_contents_clear(struct archive_contents *contents);

/* Copies the text. `node` is the file that suffered, or NULL for the archive as a whole. */
void archive_contents_add_damage(struct archive_contents *contents, const struct file_node *node,
				 uint64_t offset, const char *text);
/* Returns whether a node is listed, as a name that starts with a dot usually is not. */
bool archive_contents_is_listed(const struct archive_contents *contents,
				const struct file_node *node);
/* Returns whether the files of a directory belong to a trace, going by the names seen so far. */
bool archive_contents_is_trace(const struct archive_contents *contents,
			       const struct file_node *directory);
/* Once all names are known, this sets `is_needed`. Returns whether the archive has a trace. */
bool archive_contents_mark_needed(struct archive_contents *contents);

/* Reads the names of all members, and unpacks those that are needed and not readable in place. */
bool archive_unpack(struct archive_contents *contents, GError **error);
