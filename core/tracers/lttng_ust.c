/*
 * The helper libraries of LTTng's user-space tracer.
 */
#include "core/tracers/tracer.h"

static bool name_function(struct fact *fact, struct fact_input *input)
{
	fact->name = fact_input_function(input, fact->pair.match);
	return true;
}

static bool name_allocator(struct fact_binding *binding, struct event_class *class)
{
	binding->initial.name = string_table_add(
		binding->strings, NULL, bytes_of(strrchr(event_class_label(class), ':') + 1));
	return true;
}

/* A call that failed has no address. */
static bool finish_block(struct fact *fact, G_GNUC_UNUSED struct fact_input *input)
{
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

/* clang-format off */
#define ALLOCATES(function, finish, ...) \
	{"lttng_ust_libc:" function, FACT_ALLOCATE, \
	 {PROCESS(heap.process), NEED(heap.bytes, "size"), __VA_ARGS__}, finish, name_allocator}
/* clang-format on */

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
	ALLOCATES("malloc", finish_block, NEED(heap.address, "ptr")),
	ALLOCATES("memalign", finish_block, NEED(heap.address, "ptr")),
	ALLOCATES("calloc", finish_calloc, NEED(heap.address, "ptr"),
		  NEED(heap.old_address, "nmemb")),
	ALLOCATES("realloc", finish_realloc, NEED(heap.address, "ptr"),
		  NEED(heap.old_address, "in_ptr")),
	ALLOCATES("posix_memalign", finish_posix_memalign, NEED(heap.address, "out_ptr"),
		  NEED(heap.old_address, "result")),
	{"lttng_ust_libc:free",
	 FACT_RELEASE,
	 {PROCESS(heap.process), NEED(heap.address, "ptr")},
	 finish_block},
	{0},
};

const struct tracer lttng_ust_tracer = {facts};
