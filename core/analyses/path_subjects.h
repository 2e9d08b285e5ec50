/*
 * The stretches of time whose critical paths a selection asks for. For a span, that is its whole
 * time on the thread of its end event. For a thread, it is its life within the window.
 *
 * A span that ends in an interrupt has no thread, since the interrupted one is only a bystander.
 */
#pragma once

#include "core/analyses/analyses.h"
#include "core/analyses/thread_states.h"
#include "core/query/selection.h"

/* A stretch of one thread's time that is to be explained: a span, or a thread in a window. */
struct path_subject {
	int64_t begin, end;
	uint32_t thread; /* a version, or 0 */
	uint32_t name;	 /* of its span, if the subjects have a `cause` */
	uint64_t number; /* counts the subjects from 0 */
};

/* The subjects of one selection. One thread at a time may use them. */
struct path_subjects {
	struct analyses *analyses;
	struct row_store *store;
	uint8_t *is_inner; /* a bit for each: it lies inside another of its thread, and is left out
			    */
	uint64_t count;	   /* of the others */
	struct span_rows *states; /* NULL if the trace has no switches */
	enum cause cause;	  /* what takes all the time of spans that end in an interrupt */
};

/* Returns the cause of a table's spans if they end in an interrupt, and otherwise CAUSE_NONE. */
enum cause path_interrupt_cause(const struct table *table);

/*
 * Reads a selection of spans or of threads. The caller clears `subjects`, even after a failure.
 * For statistics it leaves out the lossy spans, whose durations may be false, unless all are so.
 */
bool path_subjects_find(struct path_subjects *subjects, struct analyses *analyses,
			struct selection *selection, bool is_for_statistics, GError **error);
void path_subjects_clear(struct path_subjects *subjects);

typedef struct path_subjects scoped_path_subjects;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(scoped_path_subjects, path_subjects_clear)

/* The visitor returns false to stop, and has then set the error. */
typedef bool subject_visitor(void *context, const struct path_subject *subject, GError **error);

bool path_subjects_list(struct path_subjects *subjects, subject_visitor *visit, void *context,
			GError **error);
