/*
 * Sorts the traces into hosts. The traces of one host share their threads and CPUs, so a user-space
 * trace learns from the kernel's trace who ran. A trace with switches is the kernel of one host:
 * two such traces with one host name are two recordings, which say nothing of each other.
 */
#pragma once

#include "core/facts/loss_map.h"
#include "core/tracers/tracers.h"

struct host {
	const char *name;  /* NULL if its traces do not tell */
	const char *clock; /* the identity of its clock, or NULL */
	uint32_t kernel;   /* the group of the trace that has its switches, or NO_INDEX */
	uint32_t trace;	   /* the group of its first trace */

	/* These describe the kernel's trace. */
	uint64_t held_facts; /* a bit for each kind */
	int64_t begin, end;  /* its first and its last event */
	/* When a change of a thread's state may have gone unrecorded, on any CPU. */
	struct interval_list blind_times;
	struct interval_list disagreements; /* the part of that which only the events can tell */

	int64_t latest_change; /* the time of the latest switch so far */
	bool has_containers;
};

struct hosts {
	GPtrArray *all;
	GArray *by_trace; /* a uint32_t for each group of traces: its host plus 1 */
};

void hosts_init(struct hosts *hosts);
void hosts_clear(struct hosts *hosts);

/* Takes in the traces and the events that a complete index has gained. */
void hosts_update(struct hosts *hosts, struct tracers *tracers, struct event_index *index,
		  nanos origin);
/* Sets the blind times, once the disagreements are known. */
void hosts_find_blind_times(struct hosts *hosts, struct tracers *tracers,
			    const struct event_index *index, const struct loss_map *losses);
/* Returns the greatest share of any host's time in which its switches disagree. */
double hosts_share_of_disagreement(const struct hosts *hosts);

static inline uint32_t host_of_trace(const struct hosts *hosts, const struct trace *trace)
{
	return g_array_index(hosts->by_trace, uint32_t, trace->group) - 1;
}

static inline struct host *host_at(const struct hosts *hosts, uint32_t number)
{
	return hosts->all->pdata[number];
}
