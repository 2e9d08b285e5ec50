/*
 * Merges rows by their next times: a tree of losers. A new time climbs it in a fixed number of
 * steps, none of them a branch, where a heap would mispredict on most events.
 *
 * An entry is one word: a time, counted from a base, above the number of its row; so the lower row
 * wins a tie. Times too far from the base all look alike, and when one of those wins, the base
 * moves.
 */
#pragma once

#include "core/schema/clock.h"

/* The key of a row that has no more. */
#define KEY_OVER ((nanos)1 << 100)
#define NO_ROW UINT32_MAX

/* A zeroed one is ready for tournament_reset(). */
struct tournament {
	uint64_t *entries; /* losers from 1 on, then the rows' first entries */
	nanos *keys;	   /* by row; the caller sets them, and never lowers one */
	nanos base;
	uint64_t far; /* from the base */
	uint64_t row_mask;
	unsigned row_bits;
	size_t rows, capacity;
};

void tournament_reset(struct tournament *tournament, size_t rows);
void tournament_clear(struct tournament *tournament);
/* Once every row has a key, returns the row with the least, or NO_ROW if all are over. */
uint32_t tournament_play(struct tournament *tournament);

static ALWAYS_INLINE uint64_t tournament_entry(const struct tournament *tournament, uint32_t row)
{
	uint128 distance = tournament->keys[row] - tournament->base;

	return (LIKELY(distance < tournament->far) ? (uint64_t)distance : tournament->far)
		       << tournament->row_bits |
	       row;
}

/* Likewise, after the key of the last winner has changed. */
static ALWAYS_INLINE uint32_t tournament_replay(struct tournament *tournament, uint32_t row)
{
	uint64_t *entries = tournament->entries, winner = tournament_entry(tournament, row);

	for (size_t i = (tournament->rows + row) / 2; i; i /= 2) {
		uint64_t other = entries[i], least = MIN(other, winner);

		entries[i] = other ^ winner ^ least;
		winner = least;
	}
	return LIKELY(winner < ~tournament->row_mask) ? winner & tournament->row_mask
						      : tournament_play(tournament);
}
