/*
 * Merges rows by their next times: a tree of losers. A new time climbs it in a fixed number of
 * steps, none of them a branch, where a heap would mispredict on most events.
 *
 * An entry is a time and the number of its row in one integer, so the lower row wins a tie.
 */
#pragma once

#include "core/clock.h"

#define ENTRY_OVER (~(uint128)0)

/* A zeroed one is ready for tournament_reset(). */
struct tournament {
	uint128 *entries; /* losers from 1 on, then the rows' first entries */
	size_t rows, capacity;
};

static ALWAYS_INLINE uint128 tournament_entry(nanos time, uint32_t row)
{
	return (uint128)(time - NANOS_MIN) << 32 | row;
}

static inline void tournament_reset(struct tournament *tournament, size_t rows)
{
	if (rows > tournament->capacity) {
		tournament->capacity = rows;
		tournament->entries = g_renew(uint128, tournament->entries, 2 * rows);
	}
	tournament->rows = rows;
}

static inline void tournament_seed(struct tournament *tournament, size_t row, uint128 entry)
{
	tournament->entries[tournament->rows + row] = entry;
}

/* Once every row has been seeded, returns the least entry. */
static inline uint128 tournament_play(struct tournament *tournament)
{
	uint128 *entries = tournament->entries;

	if (!tournament->rows)
		return ENTRY_OVER;
	for (size_t i = tournament->rows - 1; i; i--)
		entries[i] = MIN(entries[2 * i], entries[2 * i + 1]);

	uint128 winner = entries[1];

	for (size_t i = 1; i < tournament->rows; i++)
		entries[i] = MAX(entries[2 * i], entries[2 * i + 1]);
	return winner;
}

/* Replaces the winner, whose row is `row`, and returns the new one. */
static ALWAYS_INLINE uint128 tournament_replay(struct tournament *tournament, size_t row,
					       uint128 entry)
{
	uint64_t low = (uint64_t)entry, high = (uint64_t)(entry >> 64);

	for (size_t i = (tournament->rows + row) / 2; i; i /= 2) {
		uint128 other = tournament->entries[i];
		uint64_t swap = -(uint64_t)(other < ((uint128)high << 64 | low));
		uint64_t low_change = ((uint64_t)other ^ low) & swap;
		uint64_t high_change = ((uint64_t)(other >> 64) ^ high) & swap;

		tournament->entries[i] = other ^ ((uint128)high_change << 64 | low_change);
		low ^= low_change;
		high ^= high_change;
	}
	return (uint128)high << 64 | low;
}
