#include "core/util/cancellation.h"

static _Thread_local const struct cancellation *current;

bool operation_is_cancelled(void)
{
	for (const struct cancellation *at = current; at; at = at->parent)
		if (at->is_requested)
			return true;
	return false;
}

const struct cancellation *cancellation_enter(const struct cancellation *cancellation)
{
	const struct cancellation *previous = current;

	current = cancellation;
	return previous;
}

void cancellation_leave(const struct cancellation **previous)
{
	current = *previous;
}
