/*
 * Makes the first half of an export's plan. It reads the selection, decides which file each event
 * goes to, and records the packets, blocks and runs of each file.
 */
#pragma once

#include "core/query/record_source.h"
#include "render/ctf/ctf_plan.h"

/* The state of a plan in the making. Only the thread that makes the plan uses it. */
struct ctf_plan {
	struct ctf_export *export;
	struct record_source *source;
	/* For each stream of the source: its exported streams, or NULL. */
	GPtrArray **streams;
	/* For each stream of the source: the exported stream that got its latest run. */
	struct ctf_stream **latest_streams;
	/* For each trace of the source: its exported traces without and with clocks. */
	struct ctf_trace **traces;
};

bool ctf_measure_events(struct ctf_plan *plan, GError **error);
/* Returns the first exported stream that a packet can go to, and makes one if there is none. */
struct ctf_stream *ctf_measure_stream_for(struct ctf_plan *plan, const struct packet *packet);
/* Returns the exported trace for a trace of the source, and makes it if there is none. */
struct ctf_trace *ctf_measure_trace_for(struct ctf_plan *plan, const struct trace *source,
					bool has_clocks);
/* Closes the last block of a stream, after which the stream can take no more events. */
bool ctf_measure_close_stream(struct ctf_plan *plan, struct ctf_stream *stream, GError **error);
