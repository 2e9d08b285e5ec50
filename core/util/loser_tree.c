#include "core/util/loser_tree.h"

void loser_tree_reset(struct loser_tree *tree, size_t input_count)
{
	if (input_count > tree->capacity) {
		tree->capacity = input_count;
		tree->entries = g_renew(uint64_t, tree->entries, 2 * input_count);
		tree->keys = g_renew(nanos, tree->keys, input_count);
	}
	tree->input_count = input_count;
	tree->input_bits = g_bit_storage(input_count);
	tree->input_mask = low_bits(tree->input_bits);
	tree->max_distance = UINT64_MAX >> tree->input_bits;
}

void loser_tree_clear(struct loser_tree *tree)
{
	g_free(tree->entries);
	g_free(tree->keys);
}

uint32_t loser_tree_play(struct loser_tree *tree)
{
	uint64_t *entries = tree->entries;
	size_t input_count = tree->input_count;

	tree->base = LOSER_TREE_END;
	for (size_t input = 0; input < input_count; input++)
		tree->base = MIN(tree->base, tree->keys[input]);
	if (tree->base == LOSER_TREE_END)
		return LOSER_TREE_NONE;
	for (size_t input = 0; input < input_count; input++)
		entries[input_count + input] = loser_tree_entry(tree, input);
	for (size_t i = input_count - 1; i; i--)
		entries[i] = MIN(entries[2 * i], entries[2 * i + 1]);

	uint64_t winner = entries[1];

	for (size_t i = 1; i < input_count; i++)
		entries[i] = MAX(entries[2 * i], entries[2 * i + 1]);
	return winner & tree->input_mask;
}
