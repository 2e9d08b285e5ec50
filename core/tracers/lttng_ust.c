/*
 * The helper libraries of LTTng's user-space tracer.
 */
#include "core/tracers/tracer.h"

static bool name_function(struct fact *fact, struct fact_input *input)
{
	fact->name = fact_input_function(input, fact->pair.match);
	return true;
}

static bool finish_block(struct fact *fact, struct fact_input *input)
{
	const char *class = event_class_label(input->event->cursor->decoder.class);

	fact->name = fact_input_string(input, bytes_of(strrchr(class, ':') + 1));
	fact->heap.bytes = fact->heap.bytes < 0 ? NO_VALUE : fact->heap.bytes;
	return fact->heap.address;
}

/* For the two finishers below, a rule borrows `old_address` to read one more field. */
static bool finish_calloc(struct fact *fact, struct fact_input *input)
{
	if (__builtin_mul_overflow(fact->heap.bytes, fact->heap.old_address, &fact->heap.bytes))
		fact->heap.bytes = NO_VALUE;
	fact->heap.old_address = NO_VALUE;
	return finish_block(fact, input);
}

static bool finish_posix_memalign(struct fact *fact, struct fact_input *input)
{
	bool has_failed = fact->heap.old_address;

	fact->heap.old_address = NO_VALUE;
	return !has_failed && finish_block(fact, input);
}

/* With no result it has failed and left the block alone, unless it was asked for no bytes. */
static bool finish_realloc(struct fact *fact, struct fact_input *input)
{
	return finish_block(fact, input) || !fact->heap.bytes;
}

#define BLOCK(field) PROCESS(heap.process), NEED(heap.address, field), NEED(heap.bytes, "size")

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
	{"lttng_ust_libc:malloc", FACT_ALLOCATE, {BLOCK("ptr")}, finish_block},
	{"lttng_ust_libc:memalign", FACT_ALLOCATE, {BLOCK("ptr")}, finish_block},
	{"lttng_ust_libc:calloc",
	 FACT_ALLOCATE,
	 {BLOCK("ptr"), NEED(heap.old_address, "nmemb")},
	 finish_calloc},
	{"lttng_ust_libc:posix_memalign",
	 FACT_ALLOCATE,
	 {BLOCK("out_ptr"), NEED(heap.old_address, "result")},
	 finish_posix_memalign},
	{"lttng_ust_libc:realloc",
	 FACT_ALLOCATE,
	 {BLOCK("ptr"), NEED(heap.old_address, "in_ptr")},
	 finish_realloc},
	{"lttng_ust_libc:free",
	 FACT_RELEASE,
	 {PROCESS(heap.process), NEED(heap.address, "ptr")},
	 finish_block},
	{0},
};

const struct tracer lttng_ust_tracer = {facts};
