/*
 * The table `why/`: the pieces of the critical paths of a selection, as spans. A piece has the
 * fields of the state that it is a part of, and its chain of waits.
 */
#pragma once

#include "core/analyses/span_table.h"
#include "core/analyses/state_columns.h"
#include "core/query/selection.h"

/* In a piece, this slot counts the span or the thread that it explains. */
#define PIECE_SUBJECT STATE_PREVIOUS

extern const struct span_kind piece_kind;

/* The selection is one of spans or of threads, and must outlive the table. */
struct table *path_table_new(struct analyses *analyses, struct selection *selection);
