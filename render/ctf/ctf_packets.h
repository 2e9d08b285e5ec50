/*
 * Makes the second half of an export's plan. It adds the tracer's losses to the measured packets,
 * gives each packet its times and counters, and sizes the blocks and the files.
 */
#pragma once

#include "render/ctf/ctf_measure.h"

/* Adds an entry to the packets of an exported stream for each loss within the selection. */
void ctf_packets_add_losses(struct ctf_plan *plan);
/* Completes the packets and the blocks of a stream that has been closed. */
bool ctf_packets_finish(struct ctf_plan *plan, struct ctf_stream *stream, GError **error);
