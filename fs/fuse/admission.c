#include "fs/fuse/admission.h"

void admission_remove(struct ticket *ticket)
{
	if (ticket->queue)
		g_queue_unlink(g_steal_pointer(&ticket->queue), &ticket->link);
}

static void move(struct ticket *ticket, GQueue *queue)
{
	admission_remove(ticket);
	ticket->queue = queue;
	ticket->link.data = ticket;
	g_queue_push_tail_link(queue, &ticket->link);
}

void admission_add(struct admission *admission, struct ticket *ticket)
{
	ticket->number = admission->arrivals++;
	move(ticket, &admission->untried);
}

static int by_arrival(const void *a, const void *b, G_GNUC_UNUSED void *data)
{
	return COMPARE(((const struct ticket *)a)->number, ((const struct ticket *)b)->number);
}

void admission_postpone(struct admission *admission, struct ticket *ticket)
{
	move(ticket, &admission->postponed);
	g_queue_sort(&admission->postponed, by_arrival, NULL);
}

void admission_hurry(struct admission *admission, struct ticket *ticket)
{
	if (ticket->queue == &admission->on_trial)
		move(ticket, &admission->admitted);
	else if (ticket->queue != &admission->admitted)
		move(ticket, &admission->express);
}

static bool has_place(const struct admission *admission, int64_t now)
{
	if (admission->admitted.length < ADMISSION_PLACES)
		return true;

	const struct ticket *youngest = admission->admitted.tail->data;
	unsigned added = admission->admitted.length - ADMISSION_PLACES;

	return now - youngest->started_at >= ADMISSION_PATIENCE << MIN(added, 16);
}

static struct ticket *start(struct ticket *ticket, GQueue *queue, int64_t now)
{
	move(ticket, queue);
	ticket->started_at = now;
	return ticket;
}

/*
 * The newest and the oldest take turns. So one question need not wait for a whole batch that came
 * before it, and no task waits for ever.
 */
static struct ticket *choose(const GQueue *queue, bool *takes_newest)
{
	*takes_newest = !*takes_newest;
	return (*takes_newest ? queue->tail : queue->head)->data;
}

struct ticket *admission_next(struct admission *admission, int64_t now)
{
	const GQueue *waiting =
		admission->postponed.length ? &admission->postponed : &admission->untried;

	if (admission->express.length)
		return start(admission->express.head->data, &admission->admitted, now);
	if (waiting->length && has_place(admission, now))
		return start(choose(waiting, &admission->admits_newest), &admission->admitted, now);
	if (admission->untried.length && admission->on_trial.length < ADMISSION_MAX_TRIALS)
		return start(choose(&admission->untried, &admission->tries_newest),
			     &admission->on_trial, now);
	return NULL;
}

bool admission_trial_is_over(const struct admission *admission, const struct ticket *ticket,
			     int64_t now)
{
	return ticket->queue == &admission->on_trial &&
	       now - ticket->started_at >= ADMISSION_TRIAL_TIME;
}
