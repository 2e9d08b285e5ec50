/*
 * Every kind of file and directory in the tree. A new one is a row of the table at the end.
 */
#include "core/io/source.h"
#include "fs/members.h"
#include "fs/tree/readme.h"
#include "render/reports/trace_tables.h"

static bool finish_scan(struct session *session, GError **error)
{
	return index_complete(session->index) || fail_stopping(error);
}

static bool fill_readme(struct session *session, struct inode inode, struct buffer *out,
			GError **error)
{
	g_auto(scoped_census) census = {0};

	return take_census(session, inode, &census, error) &&
	       put_readme(out, session, &census, error);
}

static bool fill_metadata(struct session *session, struct inode inode, struct buffer *out,
			  G_GNUC_UNUSED GError **error)
{
	put_metadata(out, session->catalog,
		     inode.kind == KIND_TRACE_METADATA ? inode_folder(session, inode)->trace
						       : NULL);
	return true;
}

static bool fill_summary(struct session *session, G_GNUC_UNUSED struct inode inode,
			 struct buffer *out, GError **error)
{
	if (!finish_scan(session, error))
		return false;
	put_summary(out, session->index);
	return true;
}

static bool fill_problems(struct session *session, G_GNUC_UNUSED struct inode inode,
			  struct buffer *out, GError **error)
{
	if (!finish_scan(session, error))
		return false;
	put_problems(out, session->index, false);
	return true;
}

static bool fill_packet_table(struct session *session, G_GNUC_UNUSED struct inode inode,
			      struct buffer *out, GError **error)
{
	if (!finish_scan(session, error))
		return false;
	put_packet_table(out, session->index);
	return true;
}

static bool fill_header(struct session *session, struct inode inode, struct buffer *out,
			GError **error)
{
	return put_packet_header(out, session->catalog, inode_packet(session, inode), error);
}

static bool fill_class_table(struct session *session, struct inode inode, struct buffer *out,
			     GError **error)
{
	g_auto(scoped_census) census = {0};

	if (!take_census(session, inode, &census, error))
		return false;
	put_class_table(out, session->catalog, &census);
	return true;
}

static bool fill_timeline(struct session *session, struct inode inode, struct buffer *out,
			  GError **error)
{
	struct filter *filter = inode.selection->parent
					? selection_filter(session->selections, inode.selection)
					: NULL;
	bool is_drawn =
		finish_scan(session, error) && put_timeline(out, session->index, filter, error);

	filter_free(filter);
	return is_drawn;
}

static bool fill_fault(struct session *session, struct inode inode, struct buffer *out,
		       G_GNUC_UNUSED GError **error)
{
	g_autofree char *fault = selection_fault(session->selections, inode.selection);

	if (fault)
		buffer_printf(out, "%s\n", fault);
	return true;
}

static void of_selection(G_GNUC_UNUSED const struct session *session, struct inode inode,
			 struct subject *subject)
{
	subject->name = inode.kind == KIND_CLASS_EVENTS ? inode.item : NO_INDEX;
}

static void of_stream(const struct session *session, struct inode inode, struct subject *subject)
{
	subject->file = inode_file(session, inode);
}

static void of_packet(const struct session *session, struct inode inode, struct subject *subject)
{
	subject->packet = inode_packet(session, inode);
	if (inode.kind == KIND_PACKET_LAYOUT)
		subject->format = &layout_format;
}

static struct extent stream_extent(const struct session *session, struct inode inode)
{
	struct stream_file *file = inode_file(session, inode);

	return (struct extent){file, 0, file_size(file)};
}

static struct extent packet_extent(const struct session *session, struct inode inode)
{
	const struct packet *packet = inode_packet(session, inode);

	return (struct extent){packet->file, packet->offset, packet->size};
}

static bool has_several_traces(struct session *session, G_GNUC_UNUSED struct inode parent)
{
	return session->catalog->traces->len > 1;
}

static bool is_trace(struct session *session, struct inode parent)
{
	return inode_folder(session, parent)->trace;
}

static bool has_fault(struct session *session, struct inode parent)
{
	g_autofree char *fault = selection_fault(session->selections, parent.selection);

	return fault;
}

/* clang-format off */
const struct kind_info kinds[KIND_COUNT] = {
[KIND_ROOT]           = {NULL,           KIND_NONE,           .type = S_IFDIR},
[KIND_README]         = {"README",       KIND_ROOT,           S_IFREG, .fill = fill_readme, .is_snapshot = true},
[KIND_METADATA]       = {"metadata.txt", KIND_ROOT,           S_IFREG, .fill = fill_metadata},
[KIND_SUMMARY]        = {"summary.txt",  KIND_ROOT,           S_IFREG, .fill = fill_summary, .is_snapshot = true},
[KIND_PROBLEMS]       = {"problems.txt", KIND_ROOT,           S_IFREG, .fill = fill_problems},
[KIND_PACKET_TABLE]   = {"packets.tsv",  KIND_ROOT,           S_IFREG, .fill = fill_packet_table},

[KIND_TRACES]         = {"traces",       KIND_ROOT,           S_IFDIR, .members = &folder_members, .exists = has_several_traces},
[KIND_TRACE_METADATA] = {"metadata.txt", KIND_TRACES,         S_IFREG, .fill = fill_metadata, .exists = is_trace},

[KIND_PACKETS]        = {"packets",      KIND_ROOT,           S_IFDIR, .members = &packet_members},
[KIND_PACKET]         = {NULL,           KIND_PACKETS,        .type = S_IFDIR},
[KIND_PACKET_EVENTS]  = {"events",       KIND_PACKET,         S_IFREG, .subject = of_packet, .is_snapshot = true},
[KIND_PACKET_HEADER]  = {"header",       KIND_PACKET,         S_IFREG, .fill = fill_header},
[KIND_PACKET_LAYOUT]  = {"layout",       KIND_PACKET,         S_IFREG, .subject = of_packet, .is_snapshot = true},
[KIND_PACKET_RAW]     = {"raw",          KIND_PACKET,         S_IFREG, .extent = packet_extent},

[KIND_STREAMS]        = {"streams",      KIND_ROOT,           S_IFDIR, .members = &folder_members},
[KIND_STREAM]         = {NULL,           KIND_STREAMS,        .type = S_IFDIR},
[KIND_STREAM_EVENTS]  = {"events",       KIND_STREAM,         S_IFREG, .subject = of_stream},
[KIND_STREAM_RAW]     = {"raw",          KIND_STREAM,         S_IFREG, .extent = stream_extent},
[KIND_STREAM_PACKETS] = {"packets",      KIND_STREAM,         S_IFDIR, .members = &link_members},
[KIND_STREAM_LINK]    = {NULL,           KIND_STREAM_PACKETS, .type = S_IFLNK},

[KIND_EVENTS]         = {"events",       KIND_ROOT,           .type = S_IFDIR},
[KIND_ALL_EVENTS]     = {"all",          KIND_EVENTS,         S_IFREG, .subject = of_selection},
[KIND_CLASS_TABLE]    = {"classes.tsv",  KIND_EVENTS,         S_IFREG, .fill = fill_class_table, .is_snapshot = true},
[KIND_TIMELINE]       = {"timeline.svg", KIND_EVENTS,         S_IFREG, .fill = fill_timeline, .is_snapshot = true},
[KIND_FAULT]          = {"error.txt",    KIND_EVENTS,         S_IFREG, .fill = fill_fault, .exists = has_fault, .is_snapshot = true},
[KIND_BY_TIME]        = {"by-time",      KIND_EVENTS,         S_IFDIR, .members = &narrowing_members},
[KIND_WHERE]          = {"where",        KIND_EVENTS,         S_IFDIR, .members = &narrowing_members},
[KIND_BY_CLASS]       = {"by-class",     KIND_EVENTS,         S_IFDIR, .members = &class_members, .fill = fill_class_listing, .is_snapshot = true},
[KIND_CLASS_EVENTS]   = {NULL,           KIND_BY_CLASS,       S_IFREG, .subject = of_selection},
};
/* clang-format on */
