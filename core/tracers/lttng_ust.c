/*
 * The helper libraries of LTTng's user-space tracer.
 */
#include "core/tracers/tracer.h"

static bool name_function(struct fact *fact, struct fact_input *input)
{
	fact->name = fact_input_function(input, fact->pair.match);
	return true;
}

static const struct fact_rule facts[] = {
	{"lttng_ust_cyg_profile:func_entry",
	 FACT_FUNCTION_ENTRY,
	 {NEED(pair.match, "addr")},
	 name_function},
	{"lttng_ust_cyg_profile:func_exit", FACT_FUNCTION_EXIT, {NEED(pair.match, "addr")}},
	{"lttng_ust_cyg_profile_fast:func_entry",
	 FACT_FUNCTION_ENTRY,
	 {NEED(pair.match, "addr")},
	 name_function},
	{"lttng_ust_cyg_profile_fast:func_exit",
	 FACT_FUNCTION_EXIT,
	 {MAY_HAVE(pair.match, "addr")}},
	{0},
};

const struct tracer lttng_ust_tracer = {facts};
