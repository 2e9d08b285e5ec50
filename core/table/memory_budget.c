#include "core/table/memory_budget.h"

void memory_budget_init(struct memory_budget *budget, const char *spool_directory)
{
	*budget = (struct memory_budget){.spool_directory = spool_directory};
	pthread_mutex_init(&budget->lock, NULL);
}

void memory_budget_clear(struct memory_budget *budget)
{
	spool_free(budget->spool);
	pthread_mutex_destroy(&budget->lock);
}

bool memory_budget_take(struct memory_budget *budget, size_t size, size_t ceiling)
{
	if (atomic_fetch_add(&budget->used, size) + size <= ceiling)
		return true;
	budget->used -= size;
	return false;
}

void memory_budget_give_back(struct memory_budget *budget, size_t size)
{
	budget->used -= size;
}

bool memory_budget_spill(struct memory_budget *budget, const void *data, size_t size,
			 uint64_t *offset, GError **error)
{
	LOCK_SCOPE(&budget->lock);

	if (!budget->spool)
		budget->spool = spool_new(budget->spool_directory, error);
	*offset = budget->spool_end;
	budget->spool_end += size;
	if (budget->spool && spool_write(budget->spool, *offset, data, size, error))
		return true;
	g_prefix_error(error, "so many rows need a temporary file: ");
	return false;
}
