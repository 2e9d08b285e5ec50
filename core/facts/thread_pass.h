/*
 * The first pass over a trace, which finds its threads and the runs of its CPUs. It reads only the
 * events that switch, fork, wake or name a thread. It must end before any analysis starts, since a
 * later switch or state dump can tell who made an earlier event.
 */
#pragma once

#include "core/facts/system.h"

/*
 * Brings the system up to date with the trace set. One caller does the work, and the others wait.
 * It can be cancelled, and then goes on at the next call. No job of the thread pool may call it.
 */
bool thread_pass_update(struct system *system, GError **error);
