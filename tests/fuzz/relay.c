/*
 * This target hands an input to the client of LTTng live, as all that a relay has sent. The first
 * round looks for the session `s` of the host `h`.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "core/io/live_receiver.h"
#include "tests/fuzz/fuzz.h"

static void check_pieces(const GArray *pieces, const struct spool *spool)
{
	uint64_t end = 0;

	for (size_t i = 0; i < pieces->len; i++) {
		const struct live_piece *piece = &g_array_index(pieces, struct live_piece, i);
		g_autofree char *path = g_strconcat("/", piece->path, "/", NULL);

		if (strstr(path, "/../") || strstr(path, "/./"))
			g_error("a path leaves its directory");
		if (piece->loss)
			continue;
		if (!piece->size || piece->spool_offset != end)
			g_error("a piece does not follow the one before it");
		end += piece->size;
	}
	if ((uint64_t)lseek(spool->descriptor, 0, SEEK_END) < end)
		g_error("a piece is not in the spool");
}

/* After a failure, the rest of the input is the next connection. */
static void receive_all(int replies, struct spool *spool)
{
	struct live_receiver *receiver = live_receiver_new(spool, "h", "s");
	struct live_round round;

	for (live_round_init(&round); !round.has_ended;) {
		struct relay_socket replay = {dup(replies), RELAY_TIMEOUT_SECONDS, true, -1};
		struct relay_client *client = relay_client_new(replay, NULL);

		if (!client)
			break;
		live_receiver_connect(receiver, client);
		while (live_receiver_run_round(receiver, &round, NULL) && !round.has_ended)
			;
		relay_client_free(client);
	}
	check_pieces(round.pieces, spool);
	live_round_clear(&round);
	live_receiver_free(receiver);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct spool *spool;
	int replies = memfd_create("replies", 0);

	if (pwrite(replies, data, size, 0) != (ssize_t)size)
		g_error("the target cannot write its input");
	if (!spool)
		spool = spool_new_plain(NULL, NULL);
	if (!spool || !spool_set_size(spool, 0, NULL))
		g_error("the target has no spool");
	receive_all(replies, spool);
	close(replies);
	return 0;
}
