/*
 * A fact is what one event means, in words that no tracer owns: a switch, a wake-up, the entry of a
 * call. Analyses see only facts, so LTTng, perf and Zephyr all get the same answers.
 *
 * A fact does not point into its event, so many threads can gather facts while one thread applies
 * them in order. They lie end to end in a buffer, and each takes only the room that its kind needs.
 */
#pragma once

#include "core/table/event_rereader.h"
#include "core/table/row_store.h"

enum fact_kind {
	/* These have `thread`. `name` is the name of that thread, if the event tells it. */
	FACT_SWITCH, /* to `tid`, from `other_tid` named `other_name`; either may be unknown */
	FACT_WAKING, /* a wake-up begins, in the waker */
	FACT_WAKEUP, /* a wake-up takes effect, perhaps on another CPU */
	FACT_WAKEUP_NEW,
	FACT_FORK, /* `other_tid` is the parent */
	FACT_EXEC, /* `other_tid` is the tid that the thread had */
	FACT_EXIT, /* the thread runs on until its last switch */
	FACT_FREE, /* it is gone */
	FACT_DESCRIPTION,
	FACT_CONTEXT, /* an event says which thread made it */

	/* These have `pair`. `name` is the name of the span that they begin. */
	FACT_IRQ_ENTRY,
	FACT_IRQ_EXIT,
	FACT_SOFTIRQ_ENTRY, /* the match is an enum softirq */
	FACT_SOFTIRQ_EXIT,
	FACT_SOFTIRQ_RAISE,
	FACT_TIMER_ENTRY,
	FACT_TIMER_EXIT,
	FACT_FUNCTION_ENTRY,
	FACT_FUNCTION_EXIT,
	FACT_PAIR_BEGIN, /* two classes whose names say that they belong together */
	FACT_PAIR_END,
	FACT_CHOSEN_BEGIN, /* two classes that the user has named */
	FACT_CHOSEN_END,

	/* These have `object`. A handle is an address in a process. */
	FACT_NODE,	    /* `name` is its whole name */
	FACT_HANDLE,	    /* it belongs to `owner`; `name` is its topic, and `id` its period */
	FACT_OWNER,	    /* a known handle gains its `owner` */
	FACT_CALLBACK_NAME, /* `name` is its symbol */
	FACT_CALLBACK_START,
	FACT_CALLBACK_END,
	FACT_PUBLISH, /* the message at `id` passes a layer, in the publisher `handle` */
	FACT_SEND,    /* it gets a timestamp as its `id`, or the place `id` in the queue `owner` */
	FACT_RECEIVE, /* a subscription takes the message with that `id` and `owner`, or none */

	/* These have `heap`. `name` is the name of the function. */
	FACT_ALLOCATE,
	FACT_RELEASE,

	/*
	 * A state dump tells of a table of descriptors. These have `call`, whose `match` is the
	 * table's address and whose `other` is a tid that uses it. Either may be unknown.
	 */
	FACT_DUMPED_TABLE,
	FACT_DUMPED_FILE, /* the descriptor `fd` is the file `name` */

	/* These have `call`. `name` is the name of the system call. */
	FACT_CALL_ENTRY,
	FACT_CALL_EXIT,

	/* These have `segment`, which is one of TCP. */
	FACT_SEGMENT_OUT,
	FACT_SEGMENT_IN,

	/* These have `block`. `name` is the name of the device. */
	FACT_BLOCK_ISSUE,
	FACT_BLOCK_REQUEUE,
	FACT_BLOCK_COMPLETE,

	FACT_KIND_COUNT,
};

G_STATIC_ASSERT(FACT_KIND_COUNT <= 64);
#define FACT_BIT(kind) (UINT64_C(1) << (kind))
#define WAKE_FACTS (FACT_BIT(FACT_WAKING) | FACT_BIT(FACT_WAKEUP) | FACT_BIT(FACT_WAKEUP_NEW))
#define THREAD_FACTS (FACT_BIT(FACT_CONTEXT + 1) - 1)

/* What becomes of the thread that a switch is from. */
enum leaving_state {
	LEAVES_RUNNABLE,
	LEAVES_ASLEEP,
	LEAVES_DEAD,
	LEAVES_DEAD_IF_EXITED, /* and otherwise asleep */
};

/* Linux's numbers for its soft interrupts. */
enum softirq {
	SOFTIRQ_TIMER = 1,
	SOFTIRQ_NET_TX,
	SOFTIRQ_NET_RX,
	SOFTIRQ_BLOCK,
	SOFTIRQ_HRTIMER = 8
};

enum call_trait {
	CALL_IS_NUMBERED =
		1 << 0, /* one class serves all calls, and may be recorded beside the others */
	CALL_ENDS_THREAD = 1 << 1,
	CALL_RETURNS_UNSEEN = 1 << 2,  /* it returns from a signal handler, with no event */
	CALL_COUNTS_MESSAGES = 1 << 3, /* and not bytes */
	CALL_OUTLIVES_EXEC = 1 << 4,   /* its descriptor is known not to close on exec */
	/* The caller, or the child of a clone, gets its own copy of these. */
	CALL_OWNS_DESCRIPTORS = 1 << 5,
	CALL_OWNS_DIRECTORY = 1 << 6,
	CALL_TELLS_SHARING = 1 << 7, /* the flags of a clone are known */
};

/* What a system call does with files. `other_name` and the numbers are of its entry. */
enum call_effect {
	CALL_USES, /* changes nothing, and may have no descriptor */
	CALL_READS,
	CALL_WRITES,
	CALL_SYNCS,
	CALL_COPIES, /* from `fd` to `other` */
	CALL_CLOSES,
	CALL_OPENS,	   /* the path `other_name`, from the directory `fd` */
	CALL_CREATES,	   /* `other_name` is its name, or only its kind and a colon */
	CALL_CREATES_PAIR, /* likewise; the exit has the two ends in `other` and `argument` */
	CALL_ACCEPTS,	   /* the exit may have a name, as for CALL_CREATES */
	CALL_CLONES,
	CALL_UNSHARES,
	CALL_MARKS, /* sets whether `fd` closes on exec */
	CALL_MARKS_RANGE,
	/* From here on, a call can give what is open another meaning. */
	CALL_DUPLICATES,	/* to `other`, if the caller chooses */
	CALL_CONNECTS,		/* to the address `other_name` */
	CALL_CLOSES_RANGE,	/* from `fd` to `other` */
	CALL_CHANGES_DIRECTORY, /* as for CALL_OPENS */
	CALL_EXECUTES,
};

#define NO_DESCRIPTOR (-1)
#define CURRENT_DIRECTORY (-100)

/* In each of these, a number that the event does not tell is NO_VALUE. */
struct thread_fact {
	int64_t tid, pid, ppid, other_tid;
	int64_t vtid, vpid, pid_namespace; /* as the thread's own namespace sees it */
	int64_t state;			   /* an enum leaving_state */
	int64_t is_idle, is_by_interrupt;  /* 1 if so */
};

struct pair_fact {
	int64_t match; /* equal in a begin and its end */
	int64_t key;   /* more of the match, where that is a hash */
	int64_t process;
};

/* The layers that a published message passes, in order, unless it stays in its process. */
enum message_layer {
	LAYER_LANGUAGE,
	LAYER_CLIENT,
	LAYER_MIDDLEWARE,
	LAYER_IN_PROCESS,
};

struct object_fact {
	int64_t process, handle, owner, id;
	union {
		int64_t alias; /* of FACT_HANDLE: the same object in another layer */
		int64_t layer; /* of FACT_PUBLISH */
	};
};

struct heap_fact {
	int64_t process, address, bytes;
	int64_t old_address; /* of the block that this one replaces */
};

struct call_fact {
	int64_t match;
	uint32_t traits, effect;
	union {
		int64_t fd;	/* of an entry; only its low 32 bits count */
		int64_t result; /* of an exit; negative if it failed */
	};
	/* The fact of a call that only uses its descriptor may end here. */
	int64_t other, argument, flags;
};

struct segment_fact {
	int64_t sequence, acknowledged, flags;
};

struct block_fact {
	int64_t device, sector, sectors;
};

/* Who made an event, and where. See core/facts/system.h for what the numbers mean. */
struct actor {
	uint32_t thread; /* a version of it, or 0 */
	uint32_t host;
	uint32_t cpu;	    /* 0 unless the trace has switches on it */
	int32_t cpu_number; /* -1 if it is not known */
	uint32_t run;	    /* which of the CPU's runs, or 0 if that is not whole */
};

struct fact {
	int64_t time; /* from the system's origin, or NO_VALUE */
	struct event_place place;
	struct actor actor;
	uint32_t subject;	   /* the version of the thread that `thread.tid` means */
	uint32_t name, other_name; /* numbers of strings */
	uint32_t class_name;
	uint8_t kind, size;
	bool begins_whole_run;	 /* of a switch */
	bool subject_is_running; /* of a wake-up; only worked out near a loss */

	union {
		struct thread_fact thread;
		struct pair_fact pair;
		struct object_fact object;
		struct heap_fact heap;
		struct call_fact call;
		struct segment_fact segment;
		struct block_fact block;
	};
};

static inline size_t fact_size(enum fact_kind kind)
{
	size_t own = kind <= FACT_CONTEXT      ? sizeof(struct thread_fact)
		     : kind <= FACT_CHOSEN_END ? sizeof(struct pair_fact)
		     : kind <= FACT_RECEIVE    ? sizeof(struct object_fact)
		     : kind <= FACT_RELEASE    ? sizeof(struct heap_fact)
		     : kind <= FACT_CALL_EXIT  ? sizeof(struct call_fact)
		     : kind <= FACT_SEGMENT_IN ? sizeof(struct segment_fact)
					       : sizeof(struct block_fact);

	return offsetof(struct fact, thread) + own;
}

#define FOR_EACH_FACT(fact, buffer) \
	for (const struct fact *fact = (const void *)(buffer)->data; \
	     fact && (const char *)fact < (buffer)->data + (buffer)->length; \
	     fact = (const void *)((const char *)fact + fact->size))
