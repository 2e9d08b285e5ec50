/*
 * A checkpoint does not hold the stack that a span is in, so the tree runs the pairing once more,
 * from the first event, and gives each open span its node.
 */
#include "core/analysis/call_tree.h"

#include "core/analysis/chunk_facts.h"
#include "core/analysis/span_records.h"

#define ROOT 0
/* These two stand beside the numbers of the string table. */
#define DEEPER_NAME UINT32_MAX
#define UNKNOWN_THREAD_NAME NO_STRING

/* A frame always comes after its parent. */
struct frame {
	uint32_t parent, name, depth;
	uint32_t first_child, next_sibling; /* These are only linked at the end. ROOT means none. */
	uint64_t count, total_count;
	nanos self, total;
};

struct tree_builder {
	const struct analysis_pass *pass;
	struct pairing pairing;
	struct span_records records;
	GArray *frames;
	struct state_map children; /* This leads from a frame and a name to a frame. */
	bool is_too_large;
	const struct ended_span *ended; /* This is the span that is being tested. */
};

static struct frame *frame_at(const struct tree_builder *builder, uint32_t number)
{
	return &g_array_index(builder->frames, struct frame, number);
}

static uint32_t child_frame(struct tree_builder *builder, uint32_t parent, uint32_t name)
{
	uint32_t depth = frame_at(builder, parent)->depth + 1;

	/* The name of the thread takes the first level. */
	if (depth > MAX_CALL_DEPTH + 2)
		return parent;
	if (depth == MAX_CALL_DEPTH + 2)
		name = DEEPER_NAME;

	uint64_t *child =
		state_map_edit(&builder->children, state_key(KEY_CALL_FRAME, 0, parent, name));

	if (!*child && builder->frames->len > MAX_CALL_NODES) {
		builder->is_too_large = true;
	} else if (!*child) {
		*child = builder->frames->len;
		g_array_append_val(builder->frames, ((struct frame){parent, name, depth}));
	}
	return *child;
}

static void place_span(void *context, struct open_span *span, const struct open_span *parent)
{
	struct tree_builder *builder = context;

	span->frame = child_frame(
		builder, parent ? parent->frame : child_frame(builder, ROOT, span->thread.comm),
		span->name);
}

static void add_selected_span(void *context, const struct record *record)
{
	struct tree_builder *builder = context;
	const struct ended_span *ended = builder->ended;
	/* A span of a kind that does not nest may only get its name at its end. */
	uint32_t number =
		builder->pairing.on_begin
			? ended->begin->frame
			: child_frame(builder, child_frame(builder, ROOT, ended->thread.comm),
				      ended->name);

	frame_at(builder, number)->self += record->span->self;
	frame_at(builder, number)->count++;
}

static void test_span(void *context, const struct ended_span *span)
{
	struct tree_builder *builder = context;

	builder->ended = span;
	span_records_add(&builder->records, span, NULL);
}

static void gather_chunk(void *context, struct chunk_task *task)
{
	chunk_facts_gather(((struct tree_builder *)context)->pass, false, task);
}

static bool apply_chunk(void *context, struct chunk_task *task, GError **error)
{
	struct tree_builder *builder = context;

	builder->records.chunk = task->chunk;
	pairing_apply_chunk(&builder->pairing, &task->out, NULL, NULL);
	return !builder->is_too_large ||
	       error_set(error, ERROR_TOO_LARGE,
			 "the spans have more different stacks than the limit of %d",
			 MAX_CALL_NODES);
}

static struct bytes frame_name(const struct tree_builder *builder, const struct frame *frame)
{
	const char *fixed = frame->name == DEEPER_NAME				      ? "[deeper]"
			    : frame->depth == 1 && frame->name == UNKNOWN_THREAD_NAME ? "[unknown]"
										      : NULL;

	return fixed ? (struct bytes){(const uint8_t *)fixed, strlen(fixed)}
		     : analysis_pass_span_name(builder->pass, frame->name);
}

static int by_name(const void *first, const void *second, void *builder)
{
	struct bytes a = frame_name(builder, frame_at(builder, *(const uint32_t *)first));
	struct bytes b = frame_name(builder, frame_at(builder, *(const uint32_t *)second));

	return strcmp((const char *)a.data, (const char *)b.data);
}

/* Adds up the totals, and links the frames that lead to a span. Returns the number of those. */
static size_t link_frames(struct tree_builder *builder)
{
	g_autoptr(GArray) used = g_array_new(false, false, sizeof(uint32_t));

	for (uint32_t number = builder->frames->len; number--;) {
		struct frame *frame = frame_at(builder, number);

		frame->total += frame->self;
		frame->total_count += frame->count;
		if (number == ROOT || !frame->total_count)
			continue;
		frame_at(builder, frame->parent)->total += frame->total;
		frame_at(builder, frame->parent)->total_count += frame->total_count;
		g_array_append_val(used, number);
	}
	g_array_sort_with_data(used, by_name, builder);
	for (size_t i = used->len; i--;) {
		uint32_t number = g_array_index(used, uint32_t, i);
		struct frame *parent = frame_at(builder, frame_at(builder, number)->parent);

		frame_at(builder, number)->next_sibling = parent->first_child;
		parent->first_child = number;
	}
	return used->len + 1;
}

static void list_frames(const struct tree_builder *builder, uint32_t number, struct call_tree *tree)
{
	const struct frame *frame = frame_at(builder, number);

	tree->nodes[tree->count++] = (struct call_node){frame_name(builder, frame), frame->self,
							frame->total, frame->count, frame->depth};
	for (uint32_t child = frame->first_child; child != ROOT;
	     child = frame_at(builder, child)->next_sibling)
		list_frames(builder, child, tree);
}

bool call_tree_compute(struct call_tree *tree, struct record_source *source, GError **error)
{
	static const struct chunk_work work = {sizeof(struct chunk_task), gather_chunk,
					       apply_chunk};

	*tree = (struct call_tree){0};
	if (!record_source_prepare(source, error))
		return false;

	struct tree_builder builder = {source->pass,
				       .records = {source, add_selected_span, &builder},
				       .frames = g_array_new(false, true, sizeof(struct frame))};

	g_array_set_size(builder.frames, 1);
	pairing_init(&builder.pairing, &source->pass->roles, source->pass->losses,
		     source->index->trace_set);
	builder.pairing.on_begin = rules_nest(source->pass->definition.rules) ? place_span : NULL;
	builder.pairing.on_end = test_span;
	builder.pairing.context = &builder;

	bool is_done = chunk_reader_run(source->index, NULL, &(size_t){0}, &work, &builder, error);

	is_done = span_records_finish(&builder.records, error) && is_done;
	pairing_clear(&builder.pairing);
	state_map_clear(&builder.children);
	if (is_done) {
		tree->nodes = g_new(struct call_node, link_frames(&builder));
		list_frames(&builder, ROOT, tree);
	}
	g_array_unref(builder.frames);
	return is_done;
}

void call_tree_clear(struct call_tree *tree)
{
	g_free(tree->nodes);
	*tree = (struct call_tree){0};
}
