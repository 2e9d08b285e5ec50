#include "core/index/chunk_tally.h"

/* A class has the place that the low bits of its number give, until another class takes that. */
#define PLACES 256

/* The events that have been passed, and are alike. */
struct bucket {
	const uint8_t *first;
	uint64_t clock_before, last_cycles;
	uint32_t count;
};

struct place {
	const struct event_class *class;
	struct bucket *bucket; /* NULL if each event of the class is visited */
};

struct tally {
	struct place places[PLACES];
	struct bucket buckets[PLACES];
	struct bucket *seen[PLACES];
	size_t seen_count;
};

/* Returns false if events of the place's last class have been passed, but not visited. */
static NEVER_INLINE bool take_place(struct tally *tally, struct event_class *class,
				    const struct chunk_request *request)
{
	size_t number = class->number % PLACES;
	struct bucket *bucket = &tally->buckets[request->tally->is_by_class ? number : 0];

	if (request->tally->is_by_class && bucket->count)
		return false;
	tally->places[number] = (struct place){
		class, request->tally->takes_class(request->context, class) ? bucket : NULL};
	return true;
}

static ALWAYS_INLINE struct bucket *bucket_of(struct tally *tally, struct event_class *class,
					      const struct chunk_request *request)
{
	const struct place *place = &tally->places[class->number % PLACES];

	return LIKELY(place->class == class) || take_place(tally, class, request) ? place->bucket
										  : NULL;
}

static ALWAYS_INLINE void pass_events(struct tally *tally, struct packed_walk *walk,
				      struct chunk_input *input,
				      const struct chunk_request *request)
{
	uint32_t left = input->left;

	for (struct bucket *bucket; left && packed_walk_peek(walk) &&
				    (bucket = bucket_of(tally, walk->entry->class, request));
	     left--) {
		if (UNLIKELY(!bucket->count++)) {
			bucket->first = walk->at;
			bucket->clock_before = walk->clock;
			tally->seen[tally->seen_count++] = bucket;
		}
		bucket->last_cycles = walk->cycles;
		packed_walk_pass(walk);
	}
	input->left = left;
}

/* The events lie in the cursor's window, and the walk has found them sound. */
static void visit_buckets(struct tally *tally, struct stream_cursor *cursor,
			  const struct chunk_request *request)
{
	struct decoder *decoder = &cursor->decoder;

	for (size_t i = 0; i < tally->seen_count; i++) {
		struct bucket *bucket = tally->seen[i];

		decoder->position =
			8 * (uint64_t)((uintptr_t)bucket->first - decoder->event.origin);
		decoder->clock = bucket->clock_before;
		if (cursor_next(cursor) == CURSOR_EVENT)
			request->visit(request->context,
				       &(struct record){cursor, .more = bucket->count - 1,
							.more_cycles = bucket->last_cycles -
								       decoder->cycles});
		bucket->count = 0;
	}
	tally->seen_count = 0;
}

void chunk_tally_input(struct chunk_input *input, struct chunk_request *request)
{
	struct stream_cursor *cursor = &input->cursor;
	struct tally tally;
	struct packed_walk walk;

	memset(&tally, 0, offsetof(struct tally, seen));
	tally.seen_count = 0;
	while (chunk_input_next(input, NULL, NULL, request)) {
		request->visit(request->context, &(struct record){cursor});
		if (!bucket_of(&tally, cursor->decoder.class, request) ||
		    !packed_walk_start(&walk, cursor))
			continue;

		uint64_t until = request->tally->alike_until(request->context, cursor);

		walk.time_limit = MIN(walk.time_limit, until);
		pass_events(&tally, &walk, input, request);
		visit_buckets(&tally, cursor, request);
		packed_walk_end(&walk, cursor);
	}
}
