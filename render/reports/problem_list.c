#include "render/reports/problem_list.h"

void problem_list_put(struct buffer *out, const struct event_index *index, bool strict)
{
	g_autoptr(scoped_problems) all = problems_new();

	problems_merge(all, index->trace_set->problems);
	problems_merge(all, index->problems);
	problems_print(all, strict, out);
}
