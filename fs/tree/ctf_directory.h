/*
 * A ctf_directory is the state of one `ctf/`: the paths of its files, and the export that gives
 * their bytes. Both are made on first use, and again when a followed trace has grown. The paths are
 * kept for as long as the directory lives. Only the exports that were used last are kept, and any
 * other is planned again when it is needed.
 *
 * All functions are thread-safe. One lock guards every directory. It is never held while an export
 * is planned, and no other lock is taken under it.
 */
#pragma once

#include "fs/tree/tree_node.h"
#include "render/ctf/ctf_export.h"

enum ctf_entry_kind {
	CTF_ENTRY_DIRECTORY,
	CTF_ENTRY_METADATA,
	CTF_ENTRY_STREAM,
};

struct ctf_entry {
	enum ctf_entry_kind kind;
	unsigned trace, stream; /* indexes into the export */
	uint64_t size;
};

struct ctf_directory *ctf_directory_new(void);
void ctf_directory_free(void *directory);

/* Each of these takes a node in or below a `ctf/`, whose `data` is the ctf_directory. */

/* Looks for the node's entry among the paths that are known. It never waits. */
bool ctf_directory_find(const struct tree_node *node, bool must_be_current,
			struct ctf_entry *entry);
/* Appends the names in the node, each with a NUL after it. */
bool ctf_directory_list(const struct tree_node *node, struct buffer *out, GError **error);
/* Finds the entry of a file, and returns a reference to the export that holds it. */
struct ctf_export *ctf_directory_open(const struct tree_node *node, struct ctf_entry *entry,
				      GError **error);
