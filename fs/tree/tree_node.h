/*
 * A node is one file, directory or link of the tree, and a node type is the row that describes it.
 *
 * A feature keeps its rows in an array that ends with {0}, in a file of its own, and node_types.c
 * names that array. These rows add `threads.tsv` to the root, and `count-by/KEYS.tsv` with its
 * other suffixes to every selection:
 *
 *	static const struct node_type count_by_entries[] = {
 *		{.suffix = table_suffix, .check = check_keys, .fill = fill_counts},
 *		{0},
 *	};
 *
 *	const struct node_type answer_nodes[] = {
 *		{"threads.tsv", IN_ROOT, .fill = fill_threads},
 *		{"count-by", IN_SELECTION, .entries = count_by_entries},
 *		{0},
 *	};
 *
 * The tree owns the nodes and counts their references. A node keeps its parent alive, and never
 * changes once `match` has returned, so any thread may read it with no lock. The callbacks run on
 * any thread, several at once, while the session's lock keeps the trace set from changing.
 */
#pragma once

#include "fs/view/event_file.h"
#include "render/reports/report.h"

/* A selection that is empty, or is not what it seems, holds a file of this name. */
#define HINT_NAME "hint.txt"

/* The directories to which any feature may add entries. */
enum node_place {
	IN_ROOT = 1,
	/* Each of these is a table's directory, and each selection below it. */
	IN_EVENTS = 2,
	IN_SPANS = 4,
	IN_UNFINISHED = 8,
	IN_PIECES = 16, /* why/ */
	IN_THREADS = 32,
	IN_PACKETS = 64,
	IN_SELECTION = IN_EVENTS | IN_SPANS | IN_UNFINISHED | IN_PIECES | IN_THREADS | IN_PACKETS,
};

struct tree_node {
	const struct node_type *type;
	struct session *session;
	struct tree_node *parent; /* The root has none. */
	const char *name;
	const char *stem;      /* the name without its suffix, if the type has suffixes */
	unsigned format;       /* the number for which type->suffix() gives the name's suffix */
	enum node_place place; /* of the nearest shared directory, itself included */

	/* These start as the parent's, and the type's `match` may replace them. */
	struct selection *selection; /* a new one must be a reference, which the node takes */
	uint32_t class_name;	     /* in by-class/, or else NO_INDEX */
	struct stream_file *file;    /* in streams/, or else NULL */
	struct packet *packet;	     /* in packets/N/ and in a link to it, or else NULL */
	const char *field;	     /* in stats/FIELD/, or else NULL */
	void *data;		     /* if `match` replaces it, any `free_data` frees it */

	/* These belong to the tree. */
	struct node_table *table;
	uint64_t path_hash;
	uint64_t references;
};

/* A range of bytes that a stream file stores. */
struct extent {
	struct stream_file *file;
	uint64_t offset, size;
};

/* The members are grouped by meaning. There are few rows, so their padding costs nothing. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding) */
struct node_type {
	/* The fixed name, less any suffix. With NULL, the row is offered every name. */
	const char *name;
	/* The row exists only in these places. Zero means wherever its array is used. */
	enum node_place in;
	/*
	 * If this is set, the name must end in one of the suffixes, such as ".tsv", that it returns
	 * for 0, 1 and so on until NULL. Only the first is listed.
	 */
	const char *(*suffix)(unsigned format);
	/* The name opens, but no listing shows it. */
	bool is_unlisted;

	/*
	 * Returns whether the node exists, and sets what its name means. NULL accepts every name
	 * that fits the members above. It should not read events, since a lookup waits for it.
	 */
	bool (*match)(struct tree_node *node);
	void (*free_data)(void *data);
	/*
	 * Fails with ERROR_INVALID and a reason if the name makes no sense; it may be NULL. Such a
	 * directory holds only error.txt. Such a file fails with EINVAL, and its name without the
	 * suffix is a directory that holds error.txt. `ctffs cat` prints the reason either way.
	 * A hidden name that makes no sense, such as .git, does not exist.
	 */
	bool (*check)(const struct tree_node *node, GError **error);
	/*
	 * For a row with no fixed name: appends the name at a position, counted from 0, or returns
	 * false past the last. With NULL, the row lists nothing.
	 */
	bool (*list)(const struct tree_node *directory, uint64_t position, struct buffer *name);

	/*
	 * A directory has one of these two. `entries` is an array of rows that ends with {0}. With
	 * both, the rows of its place open but are not listed.
	 */
	const struct node_type *entries;
	/* The place whose rows it holds. IN_SELECTION means that of the enclosing selection. */
	enum node_place holds;
	/* No name is looked up in this directory until its `fill` has succeeded. */
	bool lookup_needs_listing;
	/* Added to the message for a name that the directory lacks. */
	const char *not_found_advice;

	/*
	 * A file has one of `fill`, `open_events` and `extent`. The first two may take long, and
	 * should give up when operation_is_cancelled().
	 *
	 * `fill` appends the whole of a small file. A directory may have it too, if its listing
	 * takes long to make: it then appends names, each with a NUL after it.
	 */
	bool (*fill)(const struct tree_node *node, struct buffer *out, GError **error);
	/* For answers_fill_report(): what writes the file, and its field outside stats/. */
	report_writer *report;
	const char *field;
	/* Returns a new file that is rendered piece by piece, or NULL with an error. */
	struct event_file *(*open_events)(const struct tree_node *node, GError **error);
	/* Gets the size of such a file if it is known without any work. It may be NULL. */
	bool (*known_size)(const struct tree_node *node, uint64_t *size);
	struct extent (*extent)(const struct tree_node *node);
	/* Appends lines on why the file is not what it seems, beside the hints of its selection. */
	void (*hint)(const struct tree_node *node, struct buffer *out);
	/*
	 * When a followed trace grows, this file is made anew, as is any that has `fill`. Other
	 * files may only grow.
	 */
	bool is_snapshot;
	/* `ctffs cat` prints this file even for a trace that cannot be read, as it tells why. */
	bool explains_failure;
	/* Though it has `fill`, this file only grows: also when a request to the mount fails. */
	bool shows_read_errors;

	/* A symbolic link has this, which appends its target. */
	void (*link)(const struct tree_node *node, struct buffer *target);
};

static inline bool tree_node_is_directory(const struct tree_node *node)
{
	return node->type->entries || node->type->holds;
}

static inline bool tree_node_is_file(const struct tree_node *node)
{
	return !tree_node_is_directory(node) && !node->type->link;
}

/* Appends the node's path from the root, with no slash at either end. */
void tree_node_put_path(const struct tree_node *node, struct buffer *out);
/* Fails with the reason if the node's name makes no sense. */
bool tree_node_check(const struct tree_node *node, GError **error);
/*
 * Returns the packet whose place among the first `count` is the node's name, or NULL. The name may
 * have no leading zero, so that a node has one path.
 */
struct packet *tree_node_find_packet(const struct tree_node *node, const GPtrArray *packets,
				     size_t count);
/* Returns what the node's `fill` makes, or NULL with an error. */
GBytes *tree_node_fill(const struct tree_node *node, GError **error);
