/*
 * Finds what the events of a class say about threads: which thread and CPU made them, and whether
 * they switch a CPU to another thread or tell a thread's name or process. The results are plain
 * values that point into the class's program.
 */
#pragma once

#include "core/analysis/class_fields.h"

/* These are the fields in which an event names its own thread. Each node may be NULL. */
struct thread_fields {
	const struct node *cpu, *tid, *pid, *vpid, *procname;
	int64_t environment_pid; /* `environment_pid` is NO_ID if the environment has no `vpid`. */
};

enum thread_change_type {
	CHANGE_NONE,
	CHANGE_SWITCH,	    /* The subject becomes the thread of the event's CPU. */
	CHANGE_DESCRIPTION, /* The event tells the name or the process of the subject. */
};

/* These are the fields in which an event speaks of other threads. Only `tid` is never NULL. */
struct thread_change_fields {
	enum thread_change_type type;
	const struct node *tid, *pid, *comm; /* These describe the subject. */
	const struct node *previous_tid, *previous_comm;
	bool comm_is_path; /* The thread is named after the last part of the path. */
};

void thread_fields_find(struct thread_fields *fields, struct event_class *class);
/*
 * If a switch lacks the fields that it needs, a sentence is added to `problems`, unless that is
 * NULL.
 */
void thread_change_find(struct thread_change_fields *change, struct event_class *class,
			GPtrArray *problems);
