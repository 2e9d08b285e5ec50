/*
 * Finds the spans between two classes that the user names. With no keys they nest within a thread.
 * With keys, an end closes the newest begin with equal keys, on any thread and in any trace.
 */
#include "core/analyses/analysis.h"
#include "core/analyses/between_argument.h"
#include "core/query/predicate.h"
#include "core/query/record_field.h"

/* One side, bound to the present generation of the trace set. */
struct bound_side {
	struct predicate *condition;
	GPtrArray *keys;
};

struct between {
	struct analysis analysis;
	struct between_argument argument;
	struct bound_side sides[2];
	struct event_place unbegun_end; /* the latest event that ended nothing */
};

static void mix_word(uint64_t hash[2], uint64_t word)
{
	uint64_t first = hash_word(hash[0], word);

	hash[1] = hash_word(hash[1] + hash[0], ~word * 0x9e3779b97f4a7c15);
	hash[0] = first;
}

static void mix_bytes(uint64_t hash[2], struct bytes bytes)
{
	hash[1] = hash_bytes(hash[1] + hash[0] + 1, bytes);
	hash[0] = hash_bytes(hash[0], bytes);
}

static void mix_value(uint64_t hash[2], const struct value *value, struct buffer *scratch);

/* Mixes in a field that has no single value, such as an array that holds a UUID. */
static void mix_compound(uint64_t hash[2], struct field field, struct buffer *scratch)
{
	enum field_kind kind = field.node->class->kind;
	uint64_t count = kind == FIELD_ARRAY ? field_length(field) : field.node->child_count;

	if (kind == FIELD_BLOB)
		mix_bytes(hash, field_bytes(field));
	for (uint64_t bit = 0; kind == FIELD_INTEGER && bit < field_width(field); bit += 64)
		mix_word(hash, field_word(field, bit));
	for (uint64_t i = 0; i < count; i++) {
		struct value part = value_of_field(kind == FIELD_ARRAY ? field_element(field, i)
								       : field_member(field, i),
						   scratch);

		mix_value(hash, &part, scratch);
	}
}

/* The keys can be of any number and size, so spans are paired by a hash of them, of 127 bits. */
static void mix_value(uint64_t hash[2], const struct value *value, struct buffer *scratch)
{
	mix_word(hash, value->kind);
	if (value->kind == VALUE_TEXT) {
		mix_bytes(hash, value->text);
	} else if (value->kind == VALUE_FIELD) {
		mix_compound(hash, value->field, scratch);
	} else if (value->kind == VALUE_FLOAT) {
		mix_word(hash, load_le64(&value->real));
	} else if (value->kind != VALUE_ABSENT) {
		mix_word(hash, (uint64_t)value->integer);
		mix_word(hash, value->integer < 0);
	}
}

/* The fact's match stays NO_VALUE if the event lacks a key. */
static bool finish_fact(struct fact *fact, struct fact_input *input)
{
	const struct bound_side *side = input->binding->data;
	struct record event = {input->event->cursor, .thread = fact->actor.thread};
	uint64_t hash[2] = {0};

	if (side->condition && !predicate_holds(side->condition, &event))
		return false;
	FOR_EACH (struct record_field, key, side->keys) {
		struct value value = record_field_read(key, &event, &input->scratch);

		if (value.kind == VALUE_ABSENT)
			return true;
		mix_value(hash, &value, &input->scratch);
	}
	fact->pair.match = (int64_t)(hash[0] >> 1);
	fact->pair.key = (int64_t)hash[1];
	return true;
}

static void clear(struct analysis *analysis)
{
	struct between *between = CONTAINER_OF(analysis, struct between, analysis);

	for (size_t i = 0; i < G_N_ELEMENTS(between->sides); i++) {
		g_clear_pointer(&between->sides[i].condition, predicate_free);
		g_clear_pointer(&between->sides[i].keys, g_ptr_array_unref);
	}
	between_argument_clear(&between->argument);
}

static void plan_side(struct between *between, enum event_side which, struct fact_plan *plan)
{
	const struct between_side *side = &between->argument.sides[which];
	struct bound_side *bound = &between->sides[which];
	g_autoptr(GPtrArray) classes = trace_set_event_classes(plan->system->index->trace_set);

	bound->condition =
		side->condition ? predicate_new(side->condition, between->analysis.events) : NULL;
	bound->keys = g_ptr_array_new_with_free_func((GDestroyNotify)record_field_free);
	FOR_EACH (const char, key, side->keys)
		g_ptr_array_add(bound->keys, record_field_new(between->analysis.events, key));
	FOR_EACH (const struct event_class, class, classes) {
		if (!between_side_has_class(side, class))
			continue;

		struct fact_binding *binding =
			fact_binding_new(which == SIDE_BEGIN ? FACT_CHOSEN_BEGIN : FACT_CHOSEN_END,
					 class, plan->system->strings);

		if (g_str_equal(side->class_name, class_short_name(class)))
			binding->initial.class_name = string_table_add(plan->system->strings, NULL,
								       bytes_of(side->class_name));
		binding->finish = finish_fact;
		binding->data = bound;
		fact_plan_add(plan, class, binding);
	}
}

/* An event of both sides first ends a span, and then begins the next. */
static void add_to_plan(struct analysis *analysis, struct fact_plan *plan)
{
	struct between *between = CONTAINER_OF(analysis, struct between, analysis);

	clear(analysis);
	if (!between_argument_parse(&between->argument, analysis->argument, analysis->events,
				    &analysis->error))
		return;
	plan_side(between, SIDE_END, plan);
	plan_side(between, SIDE_BEGIN, plan);
	if (between->sides[SIDE_BEGIN].keys->len)
		analysis->outputs[0]->nesting = NESTING_NONE;
}

static void take(struct analysis *analysis, const struct fact *fact)
{
	struct between *between = CONTAINER_OF(analysis, struct between, analysis);
	struct span_writer *writer = analysis->outputs[0];
	struct stack_key stack = writer->nesting
					 ? stack_of_thread(analysis->system, fact)
					 : (struct stack_key){fact->pair.match, fact->pair.key};
	uint64_t *unbegun = &writer->rows->passed_over[PASSED_NO_BEGIN], unbegun_before = *unbegun;
	bool is_second = !memcmp(&fact->place, &between->unbegun_end, sizeof(fact->place));

	if (!span_writer_accepts(writer, fact))
		return;
	if (fact->pair.match == NO_VALUE) {
		writer->rows->passed_over[PASSED_NO_KEY]++;
	} else if (fact->kind == FACT_CHOSEN_BEGIN) {
		/* It is normal for the first of a row of like events to end nothing. */
		*unbegun -= is_second;
		span_push(writer, fact, fact->class_name, stack, 0);
	} else {
		span_pop(writer, fact, stack, NO_VALUE);
		if (*unbegun != unbegun_before)
			between->unbegun_end = fact->place;
	}
}

static bool check_argument(const char *text, const struct table *events, GError **error)
{
	struct between_argument argument;
	bool is_sound = between_argument_parse(&argument, text, events, error);

	between_argument_clear(&argument);
	return is_sound;
}

static const struct analysis_type between_analysis = {
	.version = 1,
	.facts = FACT_BIT(FACT_CHOSEN_BEGIN) | FACT_BIT(FACT_CHOSEN_END),
	.size = sizeof(struct between),
	.take = take,
	.plan = add_to_plan,
	.clear = clear,
};

const struct span_kind between_kind = {
	.name = "between",
	.description =
		"A span lies between two classes that you name, as in between/BEGIN..END,KEYS.",
	.events_to_record = "Record any two event classes.",
	.analysis = &between_analysis,
	.track = TRACK_ASYNC,
	.nesting = NESTING_STRICT,
	.uses_symbols = true,
	.check_argument = check_argument,
};
