/*
 * The list of the kinds of span, and what a trace's metadata says of each. It reads no event.
 */
#pragma once

#include "core/analyses/span_kind.h"
#include "core/tracers/tracers.h"

extern const struct span_kind between_kind, block_kind, callback_kind, function_kind, heap_kind,
	io_kind, irq_kind, message_kind, paired_kind, running_kind, softirq_kind, state_kind,
	syscall_kind, wakeup_kind;
/* The states without their system calls, which take far less to find. `spans/` does not list it. */
extern const struct span_kind bare_state_kind;
/*
 * Not spans, but a row for each event that has a file. Both its times are the number of its chunk,
 * and its name is the file. Of its begin event it has only the packet's number and the position.
 */
extern const struct span_kind event_file_kind;

/* NULL ends the list. */
extern const struct span_kind *const span_kinds[];

/* Returns the kind with this name, or NULL. */
const struct span_kind *span_kind_find(const char *name);

/* Returns whether the trace declares classes that begin and end such spans. */
bool span_kind_is_declared(const struct span_kind *kind, struct tracers *tracers);

/* Appends sentences that say why the trace has no such spans, and what to record. */
void span_kind_explain_absence(const struct span_kind *kind, struct tracers *tracers,
			       struct buffer *out);
