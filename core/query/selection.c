#include "core/query/selection.h"

struct selections {
	struct index *index;
	struct time_habits habits;
	struct selection everything;

	pthread_mutex_t lock;
	GHashTable *by_number, *by_path;
	GQueue by_age;
	uint32_t last_number;
};

static guint hash_path(const void *key)
{
	const struct selection *selection = key;

	return g_str_hash(selection->text) + 31 * selection->parent->number;
}

static gboolean same_path(const void *first, const void *second)
{
	const struct selection *a = first, *b = second;

	return a->parent == b->parent && a->narrowing == b->narrowing && !strcmp(a->text, b->text);
}

static void selection_free(void *data)
{
	struct selection *selection = data;

	g_clear_pointer(&selection->expression, expression_free);
	pthread_mutex_destroy(&selection->settling);
	g_free(selection->text);
	g_free(selection->fault);
	g_free(selection);
}

struct selections *selections_new(struct index *index, struct style style)
{
	struct selections *set = g_new0(struct selections, 1);

	set->index = index;
	set->habits = (struct time_habits){style.clock == CLOCK_UTC, style.clock == CLOCK_CYCLES};
	set->by_number = g_hash_table_new_full(NULL, NULL, NULL, selection_free);
	set->by_path = g_hash_table_new(hash_path, same_path);
	pthread_mutex_init(&set->lock, NULL);
	return set;
}

void selections_free(struct selections *set)
{
	g_hash_table_unref(set->by_path);
	g_hash_table_unref(set->by_number);
	pthread_mutex_destroy(&set->lock);
	g_free(set);
}

static void take_from_ages(struct selections *set, struct selection *selection)
{
	if (selection->age_link.data)
		g_queue_unlink(&set->by_age, &selection->age_link);
	selection->age_link.data = NULL;
}

/* A parent is never older than its child, since it would take the child with it. */
static void note_use(struct selections *set, struct selection *selection)
{
	for (; selection->parent; selection = selection->parent) {
		take_from_ages(set, selection);
		selection->age_link.data = selection;
		g_queue_push_tail_link(&set->by_age, &selection->age_link);
	}
}

struct selection *selection_by_number(struct selections *set, uint32_t number)
{
	if (!number)
		return &set->everything;
	LOCK_SCOPE(&set->lock);
	return g_hash_table_lookup(set->by_number, GUINT_TO_POINTER(number));
}

static void set_fault(struct selection *selection, const GError *error)
{
	g_free(selection->fault);
	selection->fault = error ? g_strdup(error->message) : NULL;
}

static void check_fields(struct selections *set, struct selection *selection)
{
	g_autoptr(GError) error = NULL;

	expression_check(selection->expression, set->index->catalog, &error);
	set_fault(selection, error);
	selection->checked_generation = set->index->catalog->generation;
}

static struct selection *add_selection(struct selections *set, const struct selection *path)
{
	struct selection *selection = g_memdup2(path, sizeof(*path));
	g_autoptr(GError) error = NULL;

	do
		selection->number = ++set->last_number & low_bits(SELECTION_NUMBER_BITS);
	while (!selection->number ||
	       g_hash_table_contains(set->by_number, GUINT_TO_POINTER(selection->number)));
	selection->text = g_strdup(path->text);
	selection->parent->references++;
	pthread_mutex_init(&selection->settling, NULL);
	if (selection->narrowing == NARROW_BY_TIME)
		interval_parse(&selection->interval, selection->text, set->habits, &error);
	else
		selection->expression = expression_parse(selection->text, &error);
	set_fault(selection, error);
	if (selection->expression)
		check_fields(set, selection);
	g_hash_table_insert(set->by_number, GUINT_TO_POINTER(selection->number), selection);
	g_hash_table_add(set->by_path, selection);
	return selection;
}

struct selection *selection_narrow(struct selections *set, struct selection *parent,
				   enum narrowing narrowing, const char *text)
{
	const struct selection path = {
		.parent = parent, .narrowing = narrowing, .text = (char *)text};
	LOCK_SCOPE(&set->lock);
	struct selection *selection = g_hash_table_lookup(set->by_path, &path);

	if (!selection)
		selection = add_selection(set, &path);
	selection->references++;
	note_use(set, selection);
	return selection;
}

void selection_ref(struct selections *set, struct selection *selection)
{
	LOCK_SCOPE(&set->lock);

	selection->references++;
	note_use(set, selection);
}

void selection_unref(struct selections *set, struct selection *selection, uint64_t count)
{
	LOCK_SCOPE(&set->lock);

	for (; selection->parent && !(selection->references -= count); count = 1) {
		struct selection *parent = selection->parent;

		take_from_ages(set, selection);
		g_hash_table_remove(set->by_path, selection);
		g_hash_table_remove(set->by_number, GUINT_TO_POINTER(selection->number));
		selection = parent;
	}
}

char *selection_fault(struct selections *set, struct selection *selection)
{
	LOCK_SCOPE(&set->lock);

	/* A tracer that is followed may have declared the missing field by now. */
	if (selection->fault && selection->expression &&
	    selection->checked_generation != set->index->catalog->generation)
		check_fields(set, selection);
	return g_strdup(selection->fault);
}

static struct span settled_span(struct selections *set, struct selection *selection)
{
	LOCK_SCOPE(&selection->settling);

	interval_settle(&selection->interval, set->index);
	return interval_span(&selection->interval);
}

struct filter *selection_filter(struct selections *set, struct selection *selection)
{
	struct filter *filter = filter_new(set->index->catalog);

	for (; selection->parent; selection = selection->parent) {
		if (selection->narrowing == NARROW_WHERE)
			filter_narrow_where(filter, selection->expression);
		else
			filter_narrow_time(filter, settled_span(set, selection));
	}
	return filter;
}

void selection_describe(const struct selection *selection, struct buffer *out)
{
	for (; selection->parent; selection = selection->parent)
		buffer_printf(out, "/%s/%s",
			      selection->narrowing == NARROW_WHERE ? "where" : "by-time",
			      selection->text);
}

struct selection *selections_take_oldest(struct selections *set, size_t kept)
{
	LOCK_SCOPE(&set->lock);

	if (set->by_age.length <= kept)
		return NULL;

	struct selection *oldest = set->by_age.head->data;

	take_from_ages(set, oldest);
	oldest->references++;
	return oldest;
}
