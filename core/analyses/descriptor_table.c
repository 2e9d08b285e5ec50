#include "core/analyses/descriptor_table.h"

/* The nodes on the two edges of a range, and the new roots above them. */
#define MAX_NODES_OF_A_CHANGE 24

static void release(struct descriptor_node *node, unsigned shift, size_t *nodes)
{
	if (!node || --node->references)
		return;
	for (size_t i = 0; shift && i < DESCRIPTORS_PER_NODE; i++)
		release(node->children[i], shift - DESCRIPTOR_BITS, nodes);
	--*nodes;
	g_free(node);
}

/* Makes the node in a place one that is there, and that no other table has. */
static struct descriptor_node *make_own(struct descriptor_node **place, unsigned shift,
					size_t *nodes)
{
	struct descriptor_node *old = *place;

	if (old && old->references == 1)
		return old;
	*place = g_new0(struct descriptor_node, 1);
	++*nodes;
	if (old) {
		**place = *old;
		old->references--;
	}
	for (size_t i = 0; old && shift && i < DESCRIPTORS_PER_NODE; i++)
		if (old->children[i])
			old->children[i]->references++;
	(*place)->references = 1;
	return *place;
}

static bool has_room(struct descriptor_table *table, size_t *nodes)
{
	if (*nodes + MAX_NODES_OF_A_CHANGE > MAX_DESCRIPTOR_NODES)
		descriptor_table_clear(table, nodes);
	return *nodes + MAX_NODES_OF_A_CHANGE <= MAX_DESCRIPTOR_NODES;
}

struct descriptor_table descriptor_table_copy(const struct descriptor_table *table)
{
	if (table->root)
		table->root->references++;
	return *table;
}

void descriptor_table_set(struct descriptor_table *table, size_t *nodes, int32_t fd, uint32_t file,
			  enum on_exec on_exec)
{
	struct descriptor_node **place = &table->root;

	if (fd < 0 || (!file && !descriptor_file(table, fd)) || !has_room(table, nodes))
		return;
	while (fd >> table->shift >= DESCRIPTORS_PER_NODE) {
		struct descriptor_node *below = g_steal_pointer(place);

		table->shift += DESCRIPTOR_BITS;
		make_own(place, table->shift, nodes)->children[0] = below;
	}
	for (unsigned shift = table->shift; shift; shift -= DESCRIPTOR_BITS)
		place = &make_own(place, shift, nodes)
				 ->children[(fd >> shift) % DESCRIPTORS_PER_NODE];

	struct descriptor *descriptor =
		&make_own(place, 0, nodes)->descriptors[fd % DESCRIPTORS_PER_NODE];

	descriptor->file = file;
	if (on_exec != EXEC_AS_BEFORE)
		descriptor->closed_by = on_exec == EXEC_KEEPS ? 0 : table->execs + 1;
}

/* The range counts from the node's first descriptor, and may reach past either of its ends. */
static void forget(struct descriptor_node **place, unsigned shift, size_t *nodes, int64_t first,
		   int64_t last)
{
	int64_t step = INT64_C(1) << shift, size = step * DESCRIPTORS_PER_NODE;

	if (!*place || last < 0 || first >= size)
		return;
	if (first <= 0 && last >= size - 1) {
		release(g_steal_pointer(place), shift, nodes);
		return;
	}

	struct descriptor_node *node = make_own(place, shift, nodes);

	for (int64_t i = 0; i < DESCRIPTORS_PER_NODE; i++) {
		if (shift)
			forget(&node->children[i], shift - DESCRIPTOR_BITS, nodes, first - i * step,
			       last - i * step);
		else if (first <= i && i <= last)
			node->descriptors[i].file = 0;
	}
}

void descriptor_table_forget(struct descriptor_table *table, size_t *nodes, uint32_t first,
			     uint32_t last)
{
	if (first <= last && has_room(table, nodes))
		forget(&table->root, table->shift, nodes, first, last);
}

void descriptor_table_clear(struct descriptor_table *table, size_t *nodes)
{
	release(table->root, table->shift, nodes);
	*table = (struct descriptor_table){0};
}
