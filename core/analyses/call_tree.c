#include "core/analyses/call_tree.h"

#include "core/analyses/span_record.h"
#include "core/util/error.h"

#define ROOT 0

struct node_links {
	uint32_t first_child, next_sibling;
};

/* A selected span that reaches out of the window, so that its stored self time does not hold. */
struct cut_span {
	int64_t begin, end;
	uint32_t node;
	uint32_t older; /* the one before with the same thread and frame, plus 1 */
};

struct tree_builder {
	struct call_tree *tree;
	struct record_source *source;
	struct interval window;
	GArray *nodes;	       /* each after its parent */
	struct key_set frames; /* one for each node but the root; a frame's parent is a node */
	GArray *by_frame;      /* the node of each stored frame, or ROOT until it has one */
	bool is_too_large;

	GArray *cut_spans;
	GHashTable *newest_cut; /* by thread and frame */
};

static struct call_node *node_at(const struct tree_builder *builder, uint32_t number)
{
	return &g_array_index(builder->nodes, struct call_node, number);
}

static uint32_t parent_of(const struct tree_builder *builder, uint32_t number)
{
	struct frame frame;

	memcpy(&frame, key_set_key(&builder->frames, number - 1).data, sizeof(frame));
	return frame.parent;
}

static uint32_t child_node(struct tree_builder *builder, const struct system *system,
			   struct frame frame)
{
	uint32_t number = key_set_add(&builder->frames, BYTES_OF(frame)) + 1;

	if (number == builder->nodes->len) {
		g_auto(scoped_buffer) name = {0};

		frame_put_name(frame, system->strings, &name);

		struct call_node made = {
			bytes_of(arena_strdup(&builder->tree->names, buffer_string(&name))),
			.depth = node_at(builder, frame.parent)->depth + 1};

		g_array_append_val(builder->nodes, made);
		builder->is_too_large |= number > MAX_CALL_NODES;
	}
	return number;
}

static uint32_t node_of_frame(struct tree_builder *builder, const struct span_record *span,
			      uint32_t number)
{
	if (number >= builder->by_frame->len)
		g_array_set_size(builder->by_frame, number + 1);
	if (number && !g_array_index(builder->by_frame, uint32_t, number)) {
		struct frame frame = frame_at(span->rows->frames, number);

		frame.parent = node_of_frame(builder, span, frame.parent);
		g_array_index(builder->by_frame, uint32_t, number) =
			child_node(builder, span->system, frame);
	}
	return g_array_index(builder->by_frame, uint32_t, number);
}

static int64_t time_in_window(const struct tree_builder *builder, const struct row *row)
{
	return MAX(MIN(row->end, builder->window.to) - MAX(row->begin, builder->window.from), 0);
}

static uint64_t stack_of(const struct record *record, uint32_t frame)
{
	return (uint64_t)span_version(record, SPAN_THREAD)->thread << 32 | frame;
}

static void add_span(void *context, const struct record *record)
{
	struct tree_builder *builder = context;
	const struct span_record *span = span_record_of(record);
	uint32_t frame = span_slot(record, SPAN_FRAME), node;
	int64_t self = time_in_window(builder, record->row),
		inside = span_slot(record, SPAN_INSIDE);

	builder->is_too_large |= string_table_is_full(span->rows->frames);
	if (record_source_is_lossy(builder->source, record)) {
		builder->tree->lossy++;
		return;
	}
	if (frame)
		node = node_of_frame(builder, span, frame);
	else
		node = child_node(
			builder, span->system,
			(struct frame){
				child_node(builder, span->system,
					   (struct frame){ROOT,
							  span_version(record, SPAN_THREAD)->comm}),
				span_slot(record, SPAN_NAME)});
	if (self == record->row->end - record->row->begin) {
		self -= inside;
	} else if (inside) {
		uint64_t stack = stack_of(record, frame);
		struct cut_span cut = {
			record->row->begin, record->row->end, node,
			GPOINTER_TO_UINT(g_hash_table_lookup(builder->newest_cut, &stack))};

		g_hash_table_insert(
			builder->newest_cut, g_memdup2(&stack, sizeof(stack)),
			GUINT_TO_POINTER(g_array_append_val(builder->cut_spans, cut)->len));
	}
	node_at(builder, node)->self += self;
	node_at(builder, node)->count++;
}

/* Takes the time of any span off that of the cut span that it is directly inside. */
static void subtract_inner_span(void *context, const struct record *record)
{
	struct tree_builder *builder = context;
	uint64_t stack = stack_of(record, frame_at(span_record_of(record)->rows->frames,
						   span_slot(record, SPAN_FRAME))
						  .parent);

	for (uint32_t at = GPOINTER_TO_UINT(g_hash_table_lookup(builder->newest_cut, &stack));
	     at;) {
		const struct cut_span *cut =
			&g_array_index(builder->cut_spans, struct cut_span, at - 1);
		nanos *self = &node_at(builder, cut->node)->self;

		if (cut->begin <= record->row->begin && record->row->end <= cut->end) {
			*self = MAX(*self - time_in_window(builder, record->row), 0);
			return;
		}
		at = cut->older;
	}
}

static int by_name(const void *first, const void *second, void *builder)
{
	return strcmp((const char *)node_at(builder, *(const uint32_t *)first)->name.data,
		      (const char *)node_at(builder, *(const uint32_t *)second)->name.data);
}

/* Adds up the totals, and links the children of each node in the order of their names. */
static void link_nodes(struct tree_builder *builder, struct node_links *links)
{
	g_autoptr(GArray) order = g_array_new(false, false, sizeof(uint32_t));

	for (uint32_t number = builder->nodes->len; number--;) {
		struct call_node *node = node_at(builder, number);

		node->total += node->self;
		if (number == ROOT)
			continue;
		node_at(builder, parent_of(builder, number))->total += node->total;
		g_array_append_val(order, number);
	}
	g_array_sort_with_data(order, by_name, builder);
	for (size_t i = order->len; i--;) {
		uint32_t number = g_array_index(order, uint32_t, i);
		struct node_links *parent = &links[parent_of(builder, number)];

		links[number].next_sibling = parent->first_child;
		parent->first_child = number;
	}
}

static void list_nodes(const struct tree_builder *builder, const struct node_links *links,
		       uint32_t number)
{
	builder->tree->nodes[builder->tree->count++] = *node_at(builder, number);
	for (uint32_t child = links[number].first_child; child != ROOT;
	     child = links[child].next_sibling)
		list_nodes(builder, links, child);
}

static bool read_spans(struct tree_builder *builder, GError **error)
{
	const struct table_scan *scan = &builder->source->scan;

	if (!record_source_prepare(builder->source, error))
		return false;
	builder->window = span_scan_window(scan);
	if (!record_source_visit(builder->source, add_span, builder, &builder->is_too_large, error))
		return false;
	if (builder->is_too_large)
		return error_set(error, ERROR_TOO_LARGE,
				 "the spans have more different stacks than the limit of %d",
				 MAX_CALL_NODES);
	if (!builder->cut_spans->len)
		return true;

	g_autoptr(scoped_record_source) all = record_source_new(scan->table);

	record_source_narrow_time(all, table_scan_time_range(scan));
	return record_source_visit(all, subtract_inner_span, builder, NULL, error);
}

bool call_tree_compute(struct call_tree *tree, struct selection *selection, GError **error)
{
	g_autoptr(scoped_record_source) source = selection_source(selection);
	g_autoptr(GArray) nodes =
		g_array_set_size(g_array_new(false, true, sizeof(struct call_node)), 1);
	g_autoptr(GArray) by_frame = g_array_new(false, true, sizeof(uint32_t));
	g_autoptr(GArray) cut_spans = g_array_new(false, false, sizeof(struct cut_span));
	g_autoptr(GHashTable) newest_cut =
		g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	struct tree_builder builder = {tree,
				       source,
				       .nodes = nodes,
				       .by_frame = by_frame,
				       .cut_spans = cut_spans,
				       .newest_cut = newest_cut};

	*tree = (struct call_tree){0};
	node_at(&builder, ROOT)->name = bytes_of("");

	bool is_read = read_spans(&builder, error);

	if (is_read) {
		g_autofree struct node_links *links = g_new0(struct node_links, nodes->len);

		link_nodes(&builder, links);
		tree->nodes = g_new(struct call_node, nodes->len);
		list_nodes(&builder, links, ROOT);
	}
	key_set_clear(&builder.frames);
	return is_read;
}

void call_tree_clear(struct call_tree *tree)
{
	g_free(tree->nodes);
	arena_clear(&tree->names);
	*tree = (struct call_tree){0};
}
