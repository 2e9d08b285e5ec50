/*
 * The tracepoints of Linux, which LTTng and perf both record. The rows here are those that differ
 * only in a word; lttng_modules.c and perf.c have the rest.
 */
#pragma once

#include "core/tracers/tracer.h"

/* The `bind` of a rule for a system call whose name is the stem of its class. */
bool linux_bind_call(struct fact_binding *binding, struct event_class *class);
/* Notes in a call's traits what its `flags` say of close-on-exec. */
fact_finisher linux_finish_descriptor;
