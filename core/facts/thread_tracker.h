/*
 * Follows the lives of threads, their names and processes, and which CPU runs which.
 */
#pragma once

#include "core/facts/system.h"

/* Takes in the next of THREAD_FACTS, in the round that the system is at. */
void thread_tracker_take(struct system *system, const struct fact *fact);
