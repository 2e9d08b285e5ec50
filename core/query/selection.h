/*
 * The directories `events/`, `by-time/FROM..TO/` and `where/EXPRESSION/`. Each narrows its parent.
 * They are made when they are first named, counted, and freed with their last reference.
 * All of this is thread-safe.
 */
#pragma once

#include "core/query/expression.h"
#include "core/index/filter.h"
#include "core/query/time_expression.h"
#include "render/value/time_format.h"

#define SELECTION_NUMBER_BITS 27

enum narrowing {
	NARROW_BY_TIME,
	NARROW_WHERE
};

struct selection {
	uint32_t number;	  /* 0 for everything */
	struct selection *parent; /* NULL for everything */
	enum narrowing narrowing;
	char *text;

	/* Guarded by the set. */
	uint64_t references;
	char *fault;
	uint64_t checked_generation;
	GList age_link;

	struct expression *expression;
	pthread_mutex_t settling;
	struct interval interval;
};

struct selections *selections_new(struct index *index, struct style style);
void selections_free(struct selections *set);

/* One that somebody holds a reference to, or everything. */
struct selection *selection_by_number(struct selections *set, uint32_t number);
/* Returns a reference. Text that makes no sense gives a selection with a fault. */
struct selection *selection_narrow(struct selections *set, struct selection *parent,
				   enum narrowing narrowing, const char *text);
void selection_ref(struct selections *set, struct selection *selection);
void selection_unref(struct selections *set, struct selection *selection, uint64_t count);

/* What is wrong with it, to be freed; or NULL. */
char *selection_fault(struct selections *set, struct selection *selection);
/* May take the scan, to learn what a time means. */
struct filter *selection_filter(struct selections *set, struct selection *selection);
/* Its path below `events/`, last step first. */
void selection_describe(const struct selection *selection, struct buffer *out);

/* A reference to the one longest unused, if more than `kept` are in use; it then counts as not. */
struct selection *selections_take_oldest(struct selections *set, size_t kept);
