/*
 * What a session needs to know of its inputs that are live sessions of LTTng.
 *
 * The packets of different streams overlap in time and arrive in any order. To keep the events in
 * time order, the scan stops at the time up to which every open stream is known to be complete.
 *
 * The module has no state and no lock. No refresh may run beside these functions.
 */
#pragma once

#include "core/trace/trace_set.h"

/* A session looks this often for what has arrived from a relay. */
#define LIVE_POLL_MILLISECONDS 50

/* Returns whether any input is the URL of a live session. */
bool live_inputs_exist(const struct trace_set_options *options);
/* Returns whether a refresh would take in anything from a relay. */
bool live_inputs_have_news(const struct trace_set *trace_set);
/* Returns whether the last refresh has reported that a relay lost something. */
bool live_inputs_have_new_losses(const struct trace_set *trace_set);
/* Returns whether a relay may have left out the last events of a process. */
bool live_inputs_may_lack_events(const struct trace_set *trace_set);
/* Returns whether every live input has been taken in to its end. */
bool live_inputs_have_ended(const struct trace_set *trace_set);
/* Returns a time before which no further event can arrive. It is NANOS_MAX after the end. */
nanos live_inputs_time_limit(const struct trace_set *trace_set);
