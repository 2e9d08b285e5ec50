/*
 * The directories whose entries come from the trace, or from what the user asks for.
 */
#pragma once

#include "core/query/event_counts.h"
#include "fs/tree/tree.h"

extern const struct members packet_members, link_members, folder_members, class_members,
	narrowing_members;

/* What class_members lists: the names that occur in a selection, sorted. */
bool fill_class_listing(struct session *session, struct inode inode, struct buffer *out,
			GError **error);
/* Counts the events of the inode's selection. */
bool take_census(struct session *session, struct inode inode, struct census *census,
		 GError **error);
