/*
 * The rows of `classes.tsv`: each name of a class that occurs, with its count and its fields.
 */
#pragma once

#include "core/query/event_counts.h"
#include "core/table/result_table.h"

struct result_table *class_table_new(struct event_index *index, const struct event_counts *counts);
