/*
 * A tracer is described by constant rows: which of its classes and fields mean which fact, and in
 * which fields its events name their own thread. No other folder knows those names.
 *
 * A trace need not say who wrote it, so the rows of every tracer are tried on every class. For each
 * kind of fact, the first rule that fits the class's name and finds its fields decides.
 */
#pragma once

#include "core/decode/field_path.h"
#include "core/index/record.h"
#include "core/symbols/symbols.h"
#include "core/tracers/fact.h"
#include "core/util/string_table.h"

#define MAX_FACT_FIELDS 8

struct fact_field {
	size_t offset;	   /* in struct fact */
	const char *paths; /* in the payload; `a|b` takes the first that the class has */
	enum {
		FIELD_NEEDED,
		FIELD_IF_THERE,
		FIELD_AS_NAME,
		FIELD_PROCESS
	} use;
};

/* clang-format off */
#define NEED(member, paths) {offsetof(struct fact, member), paths, FIELD_NEEDED}
#define MAY_HAVE(member, paths) {offsetof(struct fact, member), paths, FIELD_IF_THERE}
#define NAME(member, paths) {offsetof(struct fact, member), paths, FIELD_AS_NAME}
/* A number that all the events of one process share, and no others. */
#define PROCESS(member) {offsetof(struct fact, member), "", FIELD_PROCESS}
/* clang-format on */

/* What the function that finishes a fact may use. It runs on any thread. */
struct fact_input {
	const struct record *event;
	const struct fact_binding *binding;
	struct symbols *symbols;
	struct string_table *strings;
	struct string_memo memo;
	struct buffer scratch;
};

/* Completes a fact whose fields have been read. Returns false if the event means nothing. */
typedef bool fact_finisher(struct fact *fact, struct fact_input *input);

struct fact_rule {
	/* Without perf's `subsystem:`. A final `*` stands for a stem, which is the fact's name. */
	const char *class_name;
	enum fact_kind kind;
	struct fact_field fields[MAX_FACT_FIELDS];
	fact_finisher *finish; /* may be NULL */
	/* Adjusts the binding of one class. Returns false if the rule does not apply after all. */
	bool (*bind)(struct fact_binding *binding, struct event_class *class);
	const char *companion; /* if it is set, the rule applies only beside a class of this name */
};

struct bound_field {
	const struct fact_field *field;
	struct field_path *path;
	const struct node *node; /* set if the field is a direct member of the payload */
};

/* A rule as it applies to one class. */
struct fact_binding {
	struct fact initial; /* each fact starts as a copy */
	const char *stem;
	struct string_table *strings;
	struct bound_field fields[MAX_FACT_FIELDS];
	size_t field_count;
	fact_finisher *finish;
	void *data; /* for `finish` */
	GDestroyNotify free_data;
	bool reads_only_for_files; /* the fact of a call can do without its fields and `finish` */
};

/* The fields in which an event speaks of itself. */
enum context_field {
	CONTEXT_CPU,
	CONTEXT_TID, /* the kernel's own ids */
	CONTEXT_PID,
	CONTEXT_VTID, /* the ids in the thread's namespace */
	CONTEXT_VPID,
	CONTEXT_PID_NAMESPACE,
	CONTEXT_COMM,
	CONTEXT_SWITCHED_TID, /* its thread, if the CPU's is not known */
	CONTEXT_TIME,	      /* in nanoseconds, if it has no clock */
	CONTEXT_FIELD_COUNT,
};

struct context_rule {
	enum context_field field;
	const char *path;	/* of a direct member of a scope, as in `context.tid` */
	const char *class_name; /* as in a fact's rule; NULL means any */
};

/* Each list ends with a zeroed row, and may be NULL. */
struct tracer {
	const struct fact_rule *facts;
	const struct context_rule *contexts;
	const char *host_variable; /* names the host in the environment, beside `hostname` */
	/* These classes tell of the time before the trace began, so their times mean nothing. */
	const char *const *timeless_classes;
};

/* Each of these returns the number of a string. */
static inline uint32_t fact_input_string(struct fact_input *input, struct bytes text)
{
	return string_table_add(input->strings, &input->memo, text);
}

uint32_t fact_input_decimal(struct fact_input *input, int64_t number);
uint32_t fact_input_address(struct fact_input *input, uint64_t address);
/* Names a function of the event's process, or else gives its address. */
uint32_t fact_input_function(struct fact_input *input, uint64_t address);

/* Starts a binding with no fields, whose numbers are all unknown. */
struct fact_binding *fact_binding_new(enum fact_kind kind, const struct event_class *class,
				      struct string_table *strings);
void fact_binding_free(void *binding);
/* Returns false if the class lacks the field, or has it with another type. */
bool fact_binding_add_field(struct fact_binding *binding, struct event_class *class,
			    const struct fact_field *field);

/* Returns whether a class was written by `perf data convert`. */
bool class_is_from_perf(const struct event_class *class);
/* Returns the class's name without the `subsystem:` that perf puts in front of it. */
const char *class_short_name(const struct event_class *class);

/* The node is a direct member of a scope of the cursor's event. */
static ALWAYS_INLINE struct field cursor_member(const struct stream_cursor *cursor,
						const struct node *node)
{
	const struct decoder *decoder = &cursor->decoder;

	return field_root(node,
			  node->scope <= SCOPE_PACKET_CONTEXT ? &decoder->packet : &decoder->event);
}

static ALWAYS_INLINE int64_t field_number(struct field field)
{
	return field.node->is_signed ? field_signed(field) : (int64_t)field_unsigned(field);
}
