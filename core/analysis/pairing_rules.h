/*
 * The rules of a kind of span: which classes begin and end it, what a begin and an end must share,
 * and what the span is called. They are constant rows in span_kinds.c. span_role.h applies them to
 * the classes of a trace, and pairing.h applies them to its events.
 */
#pragma once

#include "core/analysis/span.h"
#include "core/symbols/symbols.h"

/* This says what an event does to spans. One that has both bits ends a span and begins the next. */
enum span_edge {
	EDGE_NONE = 0,
	EDGE_BEGIN = 1 << 0,
	EDGE_END = 1 << 1,
	/* `EDGE_REGISTER` gives a name to the later spans that have its match. */
	EDGE_REGISTER = 1 << 2,
};

/* A begin and an end are in the same stack of open spans if they share this. */
enum pairing_scope {
	PAIR_BY_THREAD,	      /* An event whose thread is unknown goes by its stream. */
	PAIR_BY_KNOWN_THREAD, /* An event whose thread is unknown is passed over. */
	PAIR_BY_CPU,
	PAIR_BY_TRACE,	 /* The CPU is then the match. */
	PAIR_BY_SUBJECT, /* This is the thread that the event wakes or switches to. */
	PAIR_BY_FIELDS,	 /* These are the key fields of the pattern, within one trace. */
	PAIR_BY_USER_KEYS,
};

/* This says what happens when a stack would hold more than one open span. */
enum stack_policy {
	/* A new begin, or an end with another match, leaves the open span unfinished. */
	STACK_REPLACE,
	STACK_KEEP_FIRST, /* A new begin is ignored. */
	/* An end closes the newest span that it matches. Those above that one are unfinished. */
	STACK_NESTED,
	STACK_OVERLAPPING, /* This is like STACK_NESTED, but the spans above stay open. */
	STACK_INDEPENDENT, /* This is like STACK_OVERLAPPING, but no span is inside another. */
};

/*
 * This describes the classes that have one role. Each field is a member of the payload, and `a|b`
 * takes the first that the class has. A class that lacks one of them is passed over.
 */
struct class_pattern {
	/* A final `*` stands for the name of the span, which a begin and its end must share. */
	const char *name;
	enum span_edge edge;
	bool may_lack_match;  /* An end without the match closes the newest span. */
	bool has_other_stack; /* Its spans never meet those of the kind's other patterns. */
	const char *match;    /* This integer must be equal in a begin and its end. */
	const char *label;    /* This text names the span. A class may lack it. */
	const char *subject;  /* This is the tid of the thread that the event is about. */
	const char *keys[2]; /* These are for PAIR_BY_FIELDS. The second one has at most 32 bits. */
	const char *nonzero; /* An event in which this integer is 0 is ignored. */
	/* If this is set, the pattern only applies in a trace that also declares this class. */
	const char *companion;
};

#define NUMBER_NAME_ROOM 64

/* This is what a function that names a span may use. */
struct naming_context {
	struct symbols *symbols;
	const struct stream_cursor *cursor; /* `cursor` has just decoded the begin event. */
	char *text; /* The name may be written here, in NUMBER_NAME_ROOM bytes. */
};

struct span_classifier;
struct span_role;

struct pairing_rules {
	enum pairing_scope scope;
	enum stack_policy policy;
	const struct class_pattern *patterns; /* A pattern with no name ends the list. */
	/* If this is set, it finds the role of a class that no pattern describes. */
	void (*classify)(const struct span_classifier *classifier, struct event_class *class,
			 struct span_role *role);
	enum span_edge switch_edge; /* This is the role of every switch between threads. */

	/* This names a span that has no label, from its match or else from its last key. */
	const char *(*name_number)(struct naming_context *context, uint64_t number);
	bool names_are_registered;
	bool names_are_symbols;

	bool ignores_running_subject; /* A begin is ignored while its subject is on a CPU. */
	bool ends_with_trace;	      /* The last event of a trace ends its open spans. */
};

/* These are the rules of `between` when the user names keys. Its row has those for no keys. */
extern const struct pairing_rules between_with_keys_rules;

/* Returns whether the spans can depend on symbols, which the keys of `between` may be. */
static inline bool span_kind_may_use_symbols(const struct span_kind *kind)
{
	return kind->rules->names_are_symbols || kind->takes_argument;
}

/*
 * Returns whether a span belongs to the thread that is switched to, and not to its begin event's.
 */
static inline bool rules_have_subject(const struct pairing_rules *rules)
{
	return rules->switch_edge != EDGE_NONE;
}

static inline bool rules_hold_one_span(const struct pairing_rules *rules)
{
	return rules->policy == STACK_REPLACE || rules->policy == STACK_KEEP_FIRST;
}

static inline bool rules_allow_overlap(const struct pairing_rules *rules)
{
	return rules->policy == STACK_OVERLAPPING || rules->policy == STACK_INDEPENDENT;
}

static inline bool rules_nest(const struct pairing_rules *rules)
{
	return rules->policy == STACK_NESTED || rules->policy == STACK_OVERLAPPING;
}
