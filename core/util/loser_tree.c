#include "core/util/loser_tree.h"

void tournament_reset(struct tournament *tournament, size_t rows)
{
	if (rows > tournament->capacity) {
		tournament->capacity = rows;
		tournament->entries = g_renew(uint64_t, tournament->entries, 2 * rows);
		tournament->keys = g_renew(nanos, tournament->keys, rows);
	}
	tournament->rows = rows;
	tournament->row_bits = g_bit_storage(rows);
	tournament->row_mask = low_bits(tournament->row_bits);
	tournament->far = UINT64_MAX >> tournament->row_bits;
}

void tournament_clear(struct tournament *tournament)
{
	g_free(tournament->entries);
	g_free(tournament->keys);
}

uint32_t tournament_play(struct tournament *tournament)
{
	uint64_t *entries = tournament->entries;
	size_t rows = tournament->rows;

	tournament->base = KEY_OVER;
	for (size_t row = 0; row < rows; row++)
		tournament->base = MIN(tournament->base, tournament->keys[row]);
	if (tournament->base == KEY_OVER)
		return NO_ROW;
	for (size_t row = 0; row < rows; row++)
		entries[rows + row] = tournament_entry(tournament, row);
	for (size_t i = rows - 1; i; i--)
		entries[i] = MIN(entries[2 * i], entries[2 * i + 1]);

	uint64_t winner = entries[1];

	for (size_t i = 1; i < rows; i++)
		entries[i] = MAX(entries[2 * i], entries[2 * i + 1]);
	return winner & tournament->row_mask;
}
