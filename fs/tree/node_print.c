#include "fs/tree/node_print.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "core/trace/stream_file.h"

#define COPY_BYTES MIB

bool node_print_to_descriptor(void *descriptor, const void *data, size_t size, GError **error)
{
	struct pollfd output = {*(const int *)descriptor, POLLOUT, 0};

	for (size_t done = 0; done < size;) {
		ssize_t written = write(output.fd, (const char *)data + done, size - done);

		if (written >= 0)
			done += written;
		else if (errno == EAGAIN)
			poll(&output, 1, -1);
		else if (errno != EINTR)
			return error_set(error, ERROR_OUTPUT, "cannot write: %s",
					 g_strerror(errno));
	}
	return true;
}

static bool print_extent(const struct tree_node *node, event_file_sink *sink, void *context,
			 GError **error)
{
	struct extent extent = node->type->extent(node);
	g_autofree char *block = g_malloc(COPY_BYTES);

	for (uint64_t done = 0; done < extent.size; done += COPY_BYTES) {
		size_t size = MIN(extent.size - done, COPY_BYTES);

		if (!stream_file_read(extent.file, extent.offset + done, block, size, error) ||
		    !sink(context, block, size, error))
			return false;
	}
	return true;
}

static bool print_events(const struct tree_node *node, bool follows, event_file_sink *sink,
			 void *context, char **damage, GError **error)
{
	struct event_file *file = node->type->open_events(node, error);

	if (!file)
		return false;

	bool is_printed = event_file_print_to(file, sink, context, error);
	/* A report such as metadata.txt grows too, but its reader wants what there is now. */
	bool goes_on = follows && event_file_can_grow(file) && file->spec.format->put_record;

	while (is_printed && goes_on && session_wait_for_relay(node->session))
		is_printed = event_file_print_to(file, sink, context, error);
	if (is_printed && damage)
		*damage = event_file_damage(file);
	event_file_free(file);
	return is_printed;
}

bool node_print(const struct tree_node *node, bool follows, event_file_sink *sink, void *context,
		char **damage, GError **error)
{
	if (tree_node_is_directory(node))
		return tree_node_check(node, error) &&
		       error_set(error, ERROR_IS_DIRECTORY, "%s", g_strerror(EISDIR));
	if (node->type->link)
		return error_invalid(error, "it is a symbolic link");
	if (node->type->open_events)
		return print_events(node, follows && !node->type->is_snapshot, sink, context,
				    damage, error);
	if (node->type->extent)
		return print_extent(node, sink, context, error);

	g_autoptr(GBytes) bytes = tree_node_fill(node, error);

	return bytes &&
	       sink(context, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error);
}
