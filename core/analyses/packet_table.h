/*
 * The table of the packets, in the order of their numbers. It shows damage, and so is never spoilt
 * by any.
 */
#pragma once

#include "core/table/table.h"

struct table *packet_table_new(struct event_index *index, struct memory_budget *budget);
