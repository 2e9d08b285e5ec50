#include "core/analysis/span_role.h"

#define WORD_SEPARATORS "_.:"
/* perf names the probe at the return of X like this. */
#define RETURN_SUFFIX "__return"

/* Each row has a last word that begins a span, and one that ends it. */
static const char *const word_pairs[][2] = {
	{"entry", "exit"}, {"enter", "exit"}, {"begin", "end"}, {"start", "end"}, {"start", "stop"},
};

struct span_classifier span_classifier_new(const struct span_definition *definition,
					   const GPtrArray *classes, GPtrArray *problems)
{
	GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);

	FOR_EACH (const struct event_class, class, classes)
		g_hash_table_add(names, (void *)event_class_label(class));
	return (struct span_classifier){definition, names, problems};
}

void span_classifier_clear(struct span_classifier *classifier)
{
	g_hash_table_unref(classifier->class_names);
}

static struct bytes text_part(const char *text, size_t size)
{
	return (struct bytes){(const uint8_t *)text, size};
}

static bool pattern_fits(const struct span_classifier *classifier,
			 const struct class_pattern *pattern, const struct event_class *class)
{
	const char *name = class_short_name(class);
	size_t length = strcspn(pattern->name, "*");

	/* A companion is a class of LTTng, so it says nothing about the classes of perf. */
	if (pattern->companion &&
	    (name != event_class_label(class) ||
	     !g_hash_table_contains(classifier->class_names, pattern->companion)))
		return false;
	return !strncmp(name, pattern->name, length) && !name[length] == !pattern->name[length];
}

static const struct class_pattern *find_pattern(const struct span_classifier *classifier,
						const struct pairing_rules *rules,
						const struct event_class *class)
{
	for (const struct class_pattern *pattern = rules->patterns; pattern && pattern->name;
	     pattern++)
		if (pattern_fits(classifier, pattern, class))
			return pattern;
	return NULL;
}

/* Returns false, and reports it, if the pattern names an integer that the class lacks. */
static bool bind_integer(const struct span_classifier *classifier, struct event_class *class,
			 const char *names, const struct node **node)
{
	*node = class_payload_integer(class, names);
	if (names && !*node)
		class_report_missing(classifier->problems, class, names);
	return *node || !names;
}

static void bind_pattern(const struct span_classifier *classifier,
			 const struct class_pattern *pattern, struct event_class *class,
			 struct span_role *role)
{
	size_t length = strcspn(pattern->name, "*");
	const char *stem = class_short_name(class) + length;

	if (pattern->may_lack_match)
		role->match = class_payload_integer(class, pattern->match);
	else if (!bind_integer(classifier, class, pattern->match, &role->match))
		return;
	if (!bind_integer(classifier, class, pattern->subject, &role->subject) ||
	    !bind_integer(classifier, class, pattern->keys[0], &role->keys[0]) ||
	    !bind_integer(classifier, class, pattern->keys[1], &role->keys[1]) ||
	    !bind_integer(classifier, class, pattern->nonzero, &role->nonzero))
		return;
	role->edge = pattern->edge;
	role->label = class_payload_text(class, pattern->label);
	role->has_other_stack = pattern->has_other_stack;
	if (pattern->name[length])
		role->stem = text_part(stem, strlen(stem));
}

void span_role_find(const struct span_classifier *classifier, struct event_class *class,
		    bool is_switch, struct span_role *role)
{
	const struct pairing_rules *rules = classifier->definition->rules;
	const struct class_pattern *pattern = find_pattern(classifier, rules, class);

	*role = (struct span_role){EDGE_NONE};
	if (pattern)
		bind_pattern(classifier, pattern, class, role);
	else if (is_switch && rules->switch_edge)
		role->edge = rules->switch_edge;
	else if (rules->classify)
		rules->classify(classifier, class, role);
}

/* Returns whether a class is named by the first `length` bytes of `name` and then `ending`. */
static bool is_declared(const struct span_classifier *classifier, const char *name, size_t length,
			const char *ending)
{
	g_autofree char *other = g_strdup_printf("%.*s%s", (int)length, name, ending);

	return g_hash_table_contains(classifier->class_names, other);
}

static bool find_probe(const struct span_classifier *classifier, const char *name,
		       struct span_role *role)
{
	size_t length = strlen(name);

	if (is_declared(classifier, name, length, RETURN_SUFFIX))
		*role = (struct span_role){EDGE_BEGIN, .stem = text_part(name, length)};
	else if (g_str_has_suffix(name, RETURN_SUFFIX) &&
		 is_declared(classifier, name, length - strlen(RETURN_SUFFIX), ""))
		*role = (struct span_role){EDGE_END,
					   .stem = text_part(name, length - strlen(RETURN_SUFFIX))};
	return role->edge;
}

void span_role_find_paired(const struct span_classifier *classifier, struct event_class *class,
			   struct span_role *role)
{
	const char *name = event_class_label(class);
	size_t word = strlen(name);

	for (size_t i = 0; i < SPAN_KIND_COUNT; i++)
		if (find_pattern(classifier, span_kinds[i].rules, class))
			return;
	if (find_probe(classifier, name, role))
		return;
	while (word && !strchr(WORD_SEPARATORS, name[word - 1]))
		word--;
	for (size_t i = 0; i < G_N_ELEMENTS(word_pairs) && word > 1; i++)
		for (size_t side = 0; side < 2; side++)
			if (!strcmp(name + word, word_pairs[i][side]) &&
			    is_declared(classifier, name, word, word_pairs[i][!side]))
				*role = (struct span_role){side ? EDGE_END : EDGE_BEGIN,
							   .stem = text_part(name, word - 1)};
}

void span_role_find_between(const struct span_classifier *classifier, struct event_class *class,
			    struct span_role *role)
{
	const struct span_definition *definition = classifier->definition;

	if (class_is_named(class, definition->begin_class))
		role->edge |= EDGE_BEGIN;
	if (class_is_named(class, definition->end_class))
		role->edge |= EDGE_END;
	role->stem = text_part(definition->begin_class, strlen(definition->begin_class));
}
