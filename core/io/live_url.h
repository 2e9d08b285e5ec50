/*
 * The URLs of LTTng live. net://HOST[:PORT] names a relay, and net://HOST[:PORT]/host/NAME/SESSION
 * names one session on it. As in babeltrace2, no character of a URL is escaped.
 *
 * The caller owns what these functions return. The module has no state and no lock.
 */
#pragma once

#include "core/util/base.h"

struct live_url {
	char *relay;	      /* the URL up to the end of the address */
	const char *address;  /* points into `relay` */
	char *host, *session; /* the traced machine and its session; NULL if the URL has no path */
};

/* Returns whether an input has the scheme net://, net4:// or net6://. */
bool live_url_has_scheme(const char *input);
/* Returns whether an input names a relay but none of its sessions. */
bool live_url_names_relay(const char *input);

/* The caller must clear `url` whether or not this fails. */
bool live_url_parse(struct live_url *url, const char *input, GError **error);
void live_url_clear(struct live_url *url);

typedef struct live_url scoped_live_url;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(scoped_live_url, live_url_clear)

/* A listed session stands for all of its domains. */
struct live_listing {
	char *url;
	uint32_t timer_microseconds;
	uint64_t streams, viewers;
};

/* Asks a relay for its live sessions. Returns an array of struct live_listing, sorted by URL. */
GArray *live_url_list_sessions(const char *input, GError **error);
