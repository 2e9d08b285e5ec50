/*
 * Finds the role that an event class has in one kind of span: whether it begins or ends spans, and
 * in which fields it has what the pairing needs. A role is a plain value that points into the
 * class.
 */
#pragma once

#include "core/analysis/class_fields.h"
#include "core/analysis/span_definition.h"

/* A role says how the events of one class begin or end spans. Any of its nodes may be NULL. */
struct span_role {
	enum span_edge edge;
	const struct node *match, *label, *subject, *keys[2], *nonzero;
	/* If its data is not NULL, this is the name of the span, and also its match. */
	struct bytes stem;
	bool has_other_stack;
};

/* This holds what finding the roles of all classes needs. It borrows what it is made from. */
struct span_classifier {
	const struct span_definition *definition;
	GHashTable *class_names;
	/* A sentence is added for each class that lacks a field, unless this is NULL. */
	GPtrArray *problems;
};

struct span_classifier span_classifier_new(const struct span_definition *definition,
					   const GPtrArray *classes, GPtrArray *problems);
void span_classifier_clear(struct span_classifier *classifier);

/* `is_switch` says whether the class is a usable switch between threads. */
void span_role_find(const struct span_classifier *classifier, struct event_class *class,
		    bool is_switch, struct span_role *role);

/* These are the `classify` functions of the kinds `paired` and `between`. */
void span_role_find_paired(const struct span_classifier *classifier, struct event_class *class,
			   struct span_role *role);
void span_role_find_between(const struct span_classifier *classifier, struct event_class *class,
			    struct span_role *role);
