/*
 * A thread that sleeps between rounds of work, until it is woken or stopped.
 */
#pragma once

#include "core/util/base.h"

#define SLEEP_FOREVER (-1)

/* Does one round, and returns the milliseconds until the next. */
typedef int round_of_work(void *data);

/* A round also begins when `descriptor`, unless it is -1, can be read. NULL on failure. */
struct ticker *ticker_start(round_of_work *round, void *data, int first_sleep, int descriptor);
void ticker_wake(struct ticker *ticker);
/* Waits for the round that is under way. */
void ticker_stop(struct ticker *ticker);
