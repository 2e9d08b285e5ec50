/*
 * What the parts of the overview share. Each part asks the tables of the tree, and adds findings.
 */
#pragma once

#include "fs/tree/tree.h"
#include "render/reports/findings.h"

/* The findings are shown in this order. */
enum finding_rank {
	RANK_TRACE,
	RANK_WARNING,
	RANK_OUTLIER,
	RANK_CPU_WAIT,
	RANK_PROGRAM,
	RANK_SYSTEM,
	RANK_ADVICE,
	RANK_EVENTS,
	RANK_COUNT,
};

struct survey {
	struct session *session;
	GPtrArray *findings[RANK_COUNT];
	nanos duration;
	GHashTable *program_pairs; /* see background_find_other_pairs() */
	bool has_syncs;
	GError *refusal; /* of the first question that passed a limit */
	GError *error;	 /* with this, there is no overview */
};

bool survey_has_kind(const struct survey *survey, const char *name);
/* Returns whether the traces are of hosts with different names. */
bool survey_has_hosts(const struct survey *survey);
/* Returns a reference, or NULL if the path makes no sense for this trace. */
struct tree_node *survey_resolve(const struct survey *survey, const char *path);
/* Takes over the error of a question, which may be NULL. */
void survey_note_failure(struct survey *survey, GError *error);
/* Returns `DIRECTORY/where/FIELD=TEXT` in bytes that no shell changes, or NULL if it is too long.
 */
char *survey_path_where(const char *directory, const char *field, struct bytes text);

/* The threads, and their files. It sets `has_syncs`. */
void survey_system(struct survey *survey);
/* The spans whose slowest stand out, and those that take the most time or bytes. */
void survey_spans(struct survey *survey);
