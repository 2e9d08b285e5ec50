/*
 * Decides which of the tasks that prepare files may run. Each takes all the cores and some memory,
 * so many at once would only need more memory, and all finish late.
 *
 * Nobody knows beforehand whether a task is long. So a new one that finds no free place has a short
 * trial, and is postponed if that is not enough. Tasks that never end must not keep out all others,
 * so places are added, ever more slowly, while none becomes free.
 *
 * The caller owns everything, guards it with a lock, and tells the time in microseconds.
 */
#pragma once

#include "core/util/base.h"

#define ADMISSION_PLACES 2
#define ADMISSION_MAX_TRIALS 2
#define ADMISSION_TRIAL_TIME (250 * G_TIME_SPAN_MILLISECOND)
/* A place is added once the youngest task is this old. The time doubles with each such place. */
#define ADMISSION_PATIENCE (2 * G_TIME_SPAN_SECOND)

/* A ticket is embedded in a task. A zeroed one is in no queue. */
struct ticket {
	GList link;
	GQueue *queue;
	uint64_t number; /* in the order of arrival */
	int64_t started_at;
};

/* A zeroed admission is empty. */
struct admission {
	GQueue express, untried, postponed; /* waiting */
	GQueue on_trial, admitted;	    /* running */
	uint64_t arrivals;
	bool admits_newest, tries_newest;
};

void admission_add(struct admission *admission, struct ticket *ticket);
/* Lets a ticket that waits start at once, and one on trial run to its end. */
void admission_hurry(struct admission *admission, struct ticket *ticket);
/* Returns a ticket that may start now, or NULL. */
struct ticket *admission_next(struct admission *admission, int64_t now);
/* If this is true, the task should stop, and its ticket be postponed. */
bool admission_trial_is_over(const struct admission *admission, const struct ticket *ticket,
			     int64_t now);
void admission_postpone(struct admission *admission, struct ticket *ticket);
void admission_remove(struct ticket *ticket);
