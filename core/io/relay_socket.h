/*
 * The TCP connection to a relay, on which every wait has a timeout.
 *
 * The caller closes its descriptor. Every failure of the network is an ERROR_IO.
 */
#pragma once

#include "core/util/base.h"

struct relay_socket {
	int descriptor;
	unsigned timeout_seconds;
	/* The descriptor is a file that holds the replies, and nothing is sent. Tests set this. */
	bool is_replay;
	/* Every wait fails once this descriptor can be read. It may be -1, and is not owned. */
	int cancel_descriptor;
};

/* `address` is HOST or HOST:PORT. An IPv6 address stands in square brackets. */
bool relay_socket_connect(struct relay_socket *relay, const char *address, unsigned timeout_seconds,
			  int cancel_descriptor, GError **error);

/* Each transfers all the bytes within the timeout, or fails. */
bool relay_socket_write(const struct relay_socket *relay, const void *data, size_t size,
			GError **error);
bool relay_socket_read(const struct relay_socket *relay, void *data, size_t size, GError **error);
