/*
 * The stretches of time whose critical paths a selection asks for. For a span, that is its whole
 * time on the thread of its end event. For a thread, it is its life within the window.
 */
#pragma once

#include "core/analyses/analyses.h"
#include "core/query/selection.h"

/* A stretch of one thread's time that is to be explained: a span, or a thread in a window. */
struct path_subject {
	int64_t begin, end;
	uint32_t thread; /* a version, or 0 */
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
};

/* Reads a selection of spans or of threads. The caller clears `subjects`, even after a failure. */
bool path_subjects_find(struct path_subjects *subjects, struct analyses *analyses,
			struct selection *selection, GError **error);
void path_subjects_clear(struct path_subjects *subjects);

typedef struct path_subjects scoped_path_subjects;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(scoped_path_subjects, path_subjects_clear)

/* The visitor returns false to stop, and has then set the error. */
typedef bool subject_visitor(void *context, const struct path_subject *subject, GError **error);

bool path_subjects_list(struct path_subjects *subjects, subject_visitor *visit, void *context,
			GError **error);
