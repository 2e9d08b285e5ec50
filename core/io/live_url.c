#include "core/io/live_url.h"

#include "core/io/relay_client.h"

#define HOST_PREFIX "/host/"

bool live_url_has_scheme(const char *input)
{
	return g_str_has_prefix(input, "net://") || g_str_has_prefix(input, "net4://") ||
	       g_str_has_prefix(input, "net6://");
}

bool live_url_names_relay(const char *input)
{
	g_auto(scoped_live_url) url = {0};

	return live_url_parse(&url, input, NULL) && !url.session;
}

static bool fail_to_parse(GError **error)
{
	return error_invalid(error,
			     "the URL of a live session is net://HOST[:PORT]/host/NAME/SESSION, "
			     "and `ctffs ls net://HOST[:PORT]` lists them");
}

bool live_url_parse(struct live_url *url, const char *input, GError **error)
{
	*url = (struct live_url){0};
	if (!live_url_has_scheme(input))
		return fail_to_parse(error);

	const char *address = strstr(input, "://") + strlen("://"), *path = strchrnul(address, '/');

	url->relay = g_strndup(input, path - input);
	url->address = url->relay + (address - input);
	if (!*url->address)
		return fail_to_parse(error);
	if (!*path || !strcmp(path, "/"))
		return true;
	if (!g_str_has_prefix(path, HOST_PREFIX))
		return fail_to_parse(error);

	const char *host = path + strlen(HOST_PREFIX), *slash = strchr(host, '/');

	if (!slash || slash == host || !slash[1])
		return fail_to_parse(error);
	url->host = g_strndup(host, slash - host);
	url->session = g_strdup(slash + 1);
	return true;
}

void live_url_clear(struct live_url *url)
{
	g_free(url->relay);
	g_free(url->host);
	g_free(url->session);
}

static void clear_listing(void *listing)
{
	g_free(((struct live_listing *)listing)->url);
}

static int compare_sessions(const void *first, const void *second)
{
	const struct relay_session *a = first, *b = second;
	int order = strcmp(a->host, b->host);

	return order ? order : strcmp(a->name, b->name);
}

static GArray *join_domains(const struct live_url *url, GArray *sessions)
{
	GArray *listings = g_array_new(false, true, sizeof(struct live_listing));
	const struct relay_session *previous = NULL;

	g_array_set_clear_func(listings, clear_listing);
	g_array_sort(sessions, compare_sessions);
	for (size_t i = 0; i < sessions->len; i++) {
		const struct relay_session *session =
			&g_array_index(sessions, struct relay_session, i);

		if (!session->timer_microseconds)
			continue;
		if (!previous || compare_sessions(previous, session)) {
			struct live_listing added = {
				.url = g_strconcat(url->relay, HOST_PREFIX, session->host, "/",
						   session->name, NULL),
				.timer_microseconds = session->timer_microseconds};

			g_array_append_val(listings, added);
		}

		struct live_listing *listing =
			&g_array_index(listings, struct live_listing, listings->len - 1);

		listing->streams += session->streams;
		listing->viewers = MAX(listing->viewers, session->viewers);
		previous = session;
	}
	return listings;
}

GArray *live_url_list_sessions(const char *input, GError **error)
{
	g_auto(scoped_live_url) url = {0};
	struct relay_client *client =
		live_url_parse(&url, input, error)
			? relay_client_connect(url.address, RELAY_TIMEOUT_SECONDS, -1, error)
			: NULL;

	if (!client)
		return NULL;

	g_autoptr(GArray) sessions = relay_client_list_sessions(client, error);

	relay_client_free(client);
	return sessions ? join_domains(&url, sessions) : NULL;
}
