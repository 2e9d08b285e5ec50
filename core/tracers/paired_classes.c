#include "core/tracers/paired_classes.h"

#define WORD_SEPARATORS "_.:"
#define RETURN_SUFFIX "__return"

static const char *const word_pairs[][2] = {
	{"entry", "exit"}, {"enter", "exit"}, {"enter", "leave"},
	{"begin", "end"},  {"start", "end"},  {"start", "stop"},
};

struct paired_class {
	struct event_class *class;
	char *stem;
	bool is_end;
};

/* Returns the name with no version, such as `_V2`, after a word in CamelCase. */
static char *without_version(const char *name)
{
	const char *mark = g_strrstr(name, "_V");

	if (mark && mark[2] && !mark[2 + strspn(mark + 2, G_CSET_DIGITS)])
		return g_strndup(name, mark - name);
	return g_strdup(name);
}

/* Returns where the last word starts: after a separator, or at a capital letter. */
static size_t last_word(const char *name)
{
	size_t at = strlen(name);

	while (at && g_ascii_islower(name[at - 1]))
		at--;
	if (at && g_ascii_isupper(name[at - 1]))
		return at - 1;
	return at && strchr(WORD_SEPARATORS, name[at - 1]) ? at : 0;
}

/* Returns whether a class is named by the first `length` bytes of `name` and then `ending`. */
static bool is_declared(GHashTable *names, const char *name, size_t length, const char *ending)
{
	g_autofree char *other = g_strdup_printf("%.*s%s", (int)length, name, ending);

	if (g_ascii_isupper(name[length]))
		other[length] = g_ascii_toupper(other[length]);
	return g_hash_table_contains(names, other);
}

/* Returns the length of the stem, or 0 if the class has no partner. */
static size_t find_stem(GHashTable *names, const char *name, bool *is_end)
{
	size_t length = strlen(name), word = last_word(name);

	*is_end = g_str_has_suffix(name, RETURN_SUFFIX) &&
		  is_declared(names, name, length - strlen(RETURN_SUFFIX), "");
	if (*is_end || is_declared(names, name, length, RETURN_SUFFIX))
		return length - (*is_end ? strlen(RETURN_SUFFIX) : 0);
	for (size_t i = 0; word && i < 2 * G_N_ELEMENTS(word_pairs); i++) {
		*is_end = i % 2;
		if (!g_ascii_strcasecmp(name + word, word_pairs[i / 2][*is_end]) &&
		    is_declared(names, name, word, word_pairs[i / 2][!*is_end]))
			return word - (strchr(WORD_SEPARATORS, name[word - 1]) != NULL);
	}
	return 0;
}

static bool is_id(const char *name)
{
	if (!name || g_str_has_prefix(name, "perf_") || g_str_has_prefix(name, "common_") ||
	    g_str_equal(name, "cpu_id"))
		return false;
	return g_str_equal(name, "id") || g_str_equal(name, "tid") || g_str_has_suffix(name, "_id");
}

/* Returns the integers of a payload that may tell one span from another, by their names. */
static GHashTable *find_ids(struct event_class *class)
{
	const struct program *program = program_for_class(class);
	const struct node *payload = program->error ? NULL : program->roots[SCOPE_PAYLOAD];
	GHashTable *ids = g_hash_table_new(g_str_hash, g_str_equal);

	for (size_t i = 0;
	     payload && payload->class->kind == FIELD_STRUCT && i < payload->child_count; i++)
		if (is_id(node_name(&payload->children[i])) &&
		    node_is_small_integer(&payload->children[i]))
			g_hash_table_insert(ids, (void *)node_name(&payload->children[i]),
					    &payload->children[i]);
	return ids;
}

static gboolean is_missing_in(void *name, G_GNUC_UNUSED void *node, void *ids)
{
	return !g_hash_table_contains(ids, name);
}

/* The sum does not depend on the order of the ids, which two classes need not share. */
static bool match_ids(struct fact *fact, struct fact_input *input)
{
	const GPtrArray *ids = input->binding->data;
	uint64_t sum = 0;

	FOR_EACH (const struct node, id, ids)
		sum += hash_word(hash_bytes(0, bytes_of(node_name(id))),
				 field_number(cursor_member(input->event->cursor, id)));
	fact->pair.match = (int64_t)(hash_word(sum, fact->name) >> 1);
	return true;
}

static struct fact_binding *bind(const struct paired_class *paired, GHashTable *shared_ids,
				 struct string_table *strings)
{
	struct fact_binding *binding = fact_binding_new(
		paired->is_end ? FACT_PAIR_END : FACT_PAIR_BEGIN, paired->class, strings);
	g_autoptr(GHashTable) ids = find_ids(paired->class);

	binding->initial.name = string_table_add(strings, NULL, bytes_of(paired->stem));
	binding->finish = match_ids;
	binding->data = g_ptr_array_new();
	binding->free_data = (GDestroyNotify)g_ptr_array_unref;
	FOR_EACH_VALUE (struct node, id, ids)
		if (g_hash_table_contains(shared_ids, node_name(id)))
			g_ptr_array_add(binding->data, id);
	return binding;
}

/* Keeps, for each stem, the ids that all its classes have. */
static void note_ids(GHashTable *ids_by_stem, const struct paired_class *paired)
{
	g_autoptr(GHashTable) ids = find_ids(paired->class);
	GHashTable *shared = g_hash_table_lookup(ids_by_stem, paired->stem);

	if (shared)
		g_hash_table_foreach_remove(shared, is_missing_in, ids);
	else
		g_hash_table_insert(ids_by_stem, g_strdup(paired->stem), g_steal_pointer(&ids));
}

void paired_classes_bind(const GPtrArray *classes, struct string_table *strings,
			 GPtrArray **bindings)
{
	g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) ids_by_stem = g_hash_table_new_full(
		g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_hash_table_unref);
	g_autoptr(GArray) found = g_array_new(false, false, sizeof(struct paired_class));

	FOR_EACH (const struct event_class, class, classes)
		g_hash_table_add(names, without_version(event_class_label(class)));
	FOR_EACH (struct event_class, class, classes) {
		g_autofree char *name = without_version(event_class_label(class));
		struct paired_class paired = {class};
		size_t length = find_stem(names, name, &paired.is_end);

		if (!length)
			continue;
		paired.stem = g_strndup(name, length);
		note_ids(ids_by_stem, &paired);
		g_array_append_val(found, paired);
	}
	for (size_t i = 0; i < found->len; i++) {
		const struct paired_class *paired = &g_array_index(found, struct paired_class, i);
		GPtrArray **own = &bindings[paired->class->number];

		if (!*own)
			*own = g_ptr_array_new_with_free_func(fact_binding_free);
		g_ptr_array_add(*own, bind(paired, g_hash_table_lookup(ids_by_stem, paired->stem),
					   strings));
		g_free(paired->stem);
	}
}
