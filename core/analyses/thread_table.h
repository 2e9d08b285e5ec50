/*
 * The table of the threads, with the most CPU time first and the idle threads last. A row sums up
 * what lies in the scan's window: a thread's events, its runs and its other states.
 */
#pragma once

#include "core/analyses/analyses.h"

struct table *thread_table_new(struct analyses *analyses);
