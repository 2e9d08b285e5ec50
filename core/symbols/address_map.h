/*
 * Says which binary a process had at an address at a given time. It is built from load events.
 *
 * A followed trace gives its load events in rounds. A query names a round, and sees nothing that a
 * later round added, so the answer for an event never changes.
 *
 * The map owns its mappings, but not their strings. It has no lock.
 */
#pragma once

#include "core/symbols/lttng_ust.h"

/* The build ID and the link are NULL if the trace gave none. */
struct binary_id {
	const char *path;
	const char *build_id; /* in lower-case hexadecimal */
	const char *debug_link;
	uint32_t debug_link_crc;
};

/* A mapping is one stay of one binary in one process. */
struct mapping {
	/*
	 * A binary runs before its load event: a library's constructors run inside dlopen(), and a
	 * state dump describes a program that has long been running. So the mapping may be assumed
	 * from `assumed_from` on, wherever no earlier one was recorded.
	 */
	nanos assumed_from, load_time, unload_time;
	uint64_t base, size; /* `base` is the address of the first segment. */
	uint64_t bias;	     /* With `has_bias`, an address in the file is this much lower. */
	uint64_t load_ip;    /* the `ip` context of the load event */
	struct binary_id id;
	uint32_t trace, load_round, unload_round;
	bool is_pic, has_bias, is_from_state_dump;
};

struct address_query {
	struct process_id process;
	uint64_t address;
	nanos time;
	uint32_t round;
	bool needs_load_event; /* No mapping is assumed before its load event. */
};

struct address_map {
	GHashTable *processes;
	GPtrArray *mappings; /* in the order of loading */
};

struct address_map *address_map_new(void);
void address_map_free(struct address_map *map);
/* Applies the load events of a new round, which are in the order of time. */
void address_map_add(struct address_map *map, const GArray *events, uint32_t round);

/*
 * Returns the mapping that holds the address, or NULL. It narrows `same_answer` to times at which
 * the answer is certainly the same.
 */
const struct mapping *address_map_find(const struct address_map *map,
				       const struct address_query *query,
				       struct time_range *same_answer);
