#include "core/io/relay_socket.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <unistd.h>

#define DEFAULT_PORT 5344

static int64_t deadline_of(const struct relay_socket *relay)
{
	return g_get_monotonic_time() + relay->timeout_seconds * G_TIME_SPAN_SECOND;
}

/* Returns 0 once the socket is ready, and otherwise an errno value. */
static int wait_until_ready(const struct relay_socket *relay, short events, int64_t deadline)
{
	for (int64_t left; (left = deadline - g_get_monotonic_time()) > 0;) {
		struct pollfd sources[] = {{relay->descriptor, events, 0},
					   {relay->cancel_descriptor, POLLIN, 0}};
		int ready = poll(sources, G_N_ELEMENTS(sources),
				 (int)(left / G_TIME_SPAN_MILLISECOND) + 1);

		if (ready > 0)
			return sources[1].revents ? ECANCELED : 0;
		if (ready < 0 && errno != EINTR)
			return errno;
	}
	return ETIMEDOUT;
}

static void turn_on(const struct relay_socket *relay, int option)
{
	setsockopt(relay->descriptor, IPPROTO_TCP, option, &(int){1}, sizeof(int));
}

/* Returns 0, or else an errno value with the socket closed. */
static int connect_to(struct relay_socket *relay, const struct addrinfo *address)
{
	relay->descriptor =
		socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (relay->descriptor < 0)
		return errno;

	int number = connect(relay->descriptor, address->ai_addr, address->ai_addrlen) ? errno : 0;

	if (number == EINPROGRESS) {
		number = wait_until_ready(relay, POLLOUT, deadline_of(relay));
		if (!number)
			getsockopt(relay->descriptor, SOL_SOCKET, SO_ERROR, &number,
				   &(socklen_t){sizeof(number)});
	}
	if (number)
		close(relay->descriptor);
	else
		turn_on(relay, TCP_NODELAY);
	return number;
}

bool relay_socket_connect(struct relay_socket *relay, const char *address, unsigned timeout_seconds,
			  int cancel_descriptor, GError **error)
{
	g_autofree char *url = g_strconcat("net://", address, NULL), *host = NULL;
	struct addrinfo *found;
	int port;

	if (!g_uri_split_network(url, G_URI_FLAGS_NONE, NULL, &host, &port, NULL))
		return error_invalid(error, "`%s` is not of the form HOST or HOST:PORT", address);

	g_autofree char *service = g_strdup_printf("%d", port < 0 ? DEFAULT_PORT : port);
	int status =
		getaddrinfo(host, service, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
	int number = EHOSTUNREACH;

	if (status)
		return error_set(error, ERROR_IO, "the relay cannot be reached: %s: %s", host,
				 gai_strerror(status));
	*relay = (struct relay_socket){.timeout_seconds = timeout_seconds,
				       .cancel_descriptor = cancel_descriptor};
	for (const struct addrinfo *next = found; next && number; next = next->ai_next)
		number = connect_to(relay, next);
	freeaddrinfo(found);
	return !number ||
	       error_set(error, ERROR_IO, "the relay cannot be reached: %s", g_strerror(number));
}

/* A transfer has just failed with `errno`. Returns true once it may be tried again. */
static bool wait_to_retry(const struct relay_socket *relay, short events, int64_t deadline,
			  GError **error)
{
	int number = errno == EAGAIN ? wait_until_ready(relay, events, deadline) : errno;

	if (number == ETIMEDOUT)
		return error_set(error, ERROR_IO, "the relay did not answer within %u s",
				 relay->timeout_seconds);
	return !number || number == EINTR ||
	       error_set(error, ERROR_IO, "the connection to the relay failed: %s",
			 g_strerror(number));
}

bool relay_socket_write(const struct relay_socket *relay, const void *data, size_t size,
			GError **error)
{
	int64_t deadline = deadline_of(relay);

	for (size_t done = 0; done < size && !relay->is_replay;) {
		ssize_t count = send(relay->descriptor, (const char *)data + done, size - done,
				     MSG_NOSIGNAL);

		if (count >= 0)
			done += count;
		else if (!wait_to_retry(relay, POLLOUT, deadline, error))
			return false;
	}
	return true;
}

bool relay_socket_read(const struct relay_socket *relay, void *data, size_t size, GError **error)
{
	int64_t deadline = deadline_of(relay);

	for (size_t done = 0; done < size;) {
		/* The second part of some replies waits until the first is acknowledged. */
		turn_on(relay, TCP_QUICKACK);

		ssize_t count = read(relay->descriptor, (char *)data + done, size - done);

		if (count > 0)
			done += count;
		else if (!count)
			return error_set(error, ERROR_IO, "the relay closed the connection");
		else if (!wait_to_retry(relay, POLLIN, deadline, error))
			return false;
	}
	return true;
}
