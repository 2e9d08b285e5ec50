/*
 * A loser tree merges sorted inputs by their keys. A new key climbs the tree in a fixed number of
 * steps with no branch, where a heap would mispredict a branch for most events.
 *
 * An entry of the tree is one word. Its high bits are the key's distance from a base, and its low
 * bits are the number of the input, so the lower input wins a tie. All keys that are too far from
 * the base have the same distance. When one of them wins, the tree is built again with a new base.
 *
 * A tree belongs to one thread, which frees it with loser_tree_clear().
 */
#pragma once

#include "core/util/time_range.h"

/* The key of an input that has ended. */
#define LOSER_TREE_END ((nanos)1 << 100)
#define LOSER_TREE_NONE UINT32_MAX

/* A zeroed tree is ready for loser_tree_reset(). */
struct loser_tree {
	/* The losers are at the indexes from 1 on. The inputs' first entries follow them. */
	uint64_t *entries;
	nanos *keys; /* The caller sets the key of each input, and never lowers it. */
	nanos base;
	uint64_t max_distance;
	uint64_t input_mask;
	unsigned input_bits;
	size_t input_count, capacity;
};

/* Prepares the tree for this many inputs. It keeps the keys if it has had as many inputs before. */
void loser_tree_reset(struct loser_tree *tree, size_t input_count);
void loser_tree_clear(struct loser_tree *tree);
/* Builds the tree. Returns the input with the least key, or LOSER_TREE_NONE if all have ended. */
uint32_t loser_tree_play(struct loser_tree *tree);

static ALWAYS_INLINE uint64_t loser_tree_entry(const struct loser_tree *tree, uint32_t input)
{
	uint128 distance = tree->keys[input] - tree->base;

	return (LIKELY(distance < tree->max_distance) ? (uint64_t)distance : tree->max_distance)
		       << tree->input_bits |
	       input;
}

/* Gives the last winner, `input`, a new entry, and returns the entry that wins now. */
static ALWAYS_INLINE uint64_t loser_tree_climb(uint64_t *entries, size_t input_count, size_t input,
					       uint64_t winner)
{
	for (size_t i = (input_count + input) / 2; i; i /= 2) {
		uint64_t other = entries[i], least = MIN(other, winner);

		entries[i] = other ^ winner ^ least;
		winner = least;
	}
	return winner;
}

/* Returns the least entry but that of the winner, `input`. */
static ALWAYS_INLINE uint64_t loser_tree_runner_up(const uint64_t *entries, size_t input_count,
						   size_t input)
{
	uint64_t least = UINT64_MAX;

	for (size_t i = (input_count + input) / 2; i; i /= 2)
		least = MIN(least, entries[i]);
	return least;
}

/* Returns the next winner, after the key of the last winner, `input`, has changed. */
static ALWAYS_INLINE uint32_t loser_tree_replay(struct loser_tree *tree, uint32_t input)
{
	uint64_t winner = loser_tree_climb(tree->entries, tree->input_count, input,
					   loser_tree_entry(tree, input));

	return LIKELY(winner < ~tree->input_mask) ? winner & tree->input_mask
						  : loser_tree_play(tree);
}
