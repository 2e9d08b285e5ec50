/*
 * Works out the values of `@file`. A path goes by its text alone, since the trace shows no symbolic
 * links. What has no path and no peer is named after its kind and its maker, as in `pipe:237-8`, so
 * that a thread which makes pipes all day adds few names.
 *
 * Names are numbers of strings, and NO_STRING is one that is not known. A namer has one owner.
 */
#pragma once

#include "core/util/string_table.h"

#define MAX_FILE_PATH_BYTES 4096

struct file_namer {
	struct string_table *strings; /* the rest starts zeroed */
	struct string_memo memo;
	struct buffer text;
};

/* The thread that created a descriptor, and the number that it got. */
struct file_maker {
	int64_t tid;
	int32_t fd;
};

/* The name has no `.`, and no needless `..`. It starts with `./` unless its root is known. */
uint32_t file_name_of_path(struct file_namer *namer, uint32_t directory, uint32_t path);
/* `label` is a whole name, or only a kind and its colon. */
uint32_t file_name_of_object(struct file_namer *namer, uint32_t label, struct file_maker maker);
/* Names a socket that `listener` accepted from an unknown peer. */
uint32_t file_name_of_accepted(struct file_namer *namer, uint32_t listener,
			       struct file_maker maker);
/* Returns the name that a socket has once it is connected to `peer`, which may be unknown. */
uint32_t file_name_of_connected(struct file_namer *namer, uint32_t socket, uint32_t peer,
				struct file_maker maker);

static inline void file_namer_clear(struct file_namer *namer)
{
	buffer_clear(&namer->text);
}
