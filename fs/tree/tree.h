/*
 * The tree: what each name in a directory leads to, and where each file's bytes come from.
 *
 * An inode is a small value that packs into its own number, so a million packets need no table.
 * Only a selection is a thing in memory, and whoever keeps an inode holds a reference to that.
 */
#pragma once

#include "fs/view/event_file.h"

enum kind {
	KIND_NONE,
	KIND_ROOT,
	KIND_README,
	KIND_EVENTS,
	KIND_METADATA,
	KIND_PACKETS,
	KIND_PACKET_TABLE,
	KIND_PROBLEMS,
	KIND_STREAMS,
	KIND_SUMMARY,
	KIND_TRACES,
	KIND_TRACE_METADATA,

	KIND_PACKET,
	KIND_PACKET_EVENTS,
	KIND_PACKET_HEADER,
	KIND_PACKET_LAYOUT,
	KIND_PACKET_RAW,

	KIND_STREAM,
	KIND_STREAM_EVENTS,
	KIND_STREAM_PACKETS,
	KIND_STREAM_RAW,
	KIND_STREAM_LINK,

	KIND_ALL_EVENTS,
	KIND_BY_CLASS,
	KIND_BY_TIME,
	KIND_CLASS_TABLE,
	KIND_TIMELINE,
	KIND_WHERE,
	KIND_FAULT,
	KIND_CLASS_EVENTS,
	KIND_COUNT,
};

struct inode {
	enum kind kind;
	unsigned format; /* of an event file: its place in event_formats */
	uint32_t item;	 /* the number of its packet, stream file, folder or class name */
	struct selection *selection;
};

/* Stored bytes. */
struct extent {
	struct stream_file *file;
	uint64_t offset, size;
};

/* The entries of a directory that come from the trace. */
struct members {
	/* These return false if there is no such entry. `listing` is what the directory's `fill`
	 * made. */
	bool (*find)(struct session *session, struct inode *inode, const char *name);
	bool (*list)(struct session *session, struct inode *inode, const struct buffer *listing,
		     uint64_t position, struct buffer *name);
};

/* One row of the table of kinds. A file has one of `fill`, `subject` and `extent`. */
struct kind_info {
	const char *name; /* NULL for a member; an event file's lacks the suffix */
	enum kind parent;
	mode_t type;
	bool (*fill)(struct session *session, struct inode inode, struct buffer *out,
		     GError **error);
	void (*subject)(const struct session *session, struct inode inode, struct subject *subject);
	struct extent (*extent)(const struct session *session, struct inode inode);
	const struct members *members;
	bool (*exists)(struct session *session, struct inode parent); /* NULL for always */
	/* When a trace is followed, it changes, where the others only grow. */
	bool is_snapshot;
};

/* kinds.c */
extern const struct kind_info kinds[KIND_COUNT];

uint64_t inode_number(struct inode inode);
struct inode inode_of_number(struct session *session, uint64_t number);
struct subject inode_subject(const struct session *session, struct inode inode);

/* Gives a reference to the child's selection. Fails with ENOENT, ENOTDIR, or EINVAL and a reason.
 */
bool tree_lookup(struct session *session, struct inode directory, const char *name,
		 struct inode *child, GError **error);
/* Finds the first entry at or after `*position`, and moves that past it. False at the end. */
bool tree_list(struct session *session, struct inode directory, const struct buffer *listing,
	       uint64_t *position, struct inode *child, struct buffer *name);
/* Follows a path from the root, as the kernel would. Gives a reference, as tree_lookup() does. */
bool tree_resolve(struct session *session, const char *path, struct inode *inode, GError **error);
void tree_read_link(const struct session *session, struct inode link, struct buffer *out);

/* The format that a file name ends in, and the length before that; false if there is none. */
bool split_suffix(const char *name, size_t *stem_length, unsigned *format);

static inline struct inode tree_root(struct session *session)
{
	return inode_of_number(session, KIND_ROOT);
}

static inline struct packet *inode_packet(const struct session *session, struct inode inode)
{
	return session->catalog->packets->pdata[inode.item];
}

static inline struct stream_file *inode_file(const struct session *session, struct inode inode)
{
	return session->catalog->files->pdata[inode.item];
}

static inline const struct folder *inode_folder(const struct session *session, struct inode inode)
{
	return session->names->folders->pdata[inode.item];
}
