#include "core/query/suggestion.h"

/* A shorter word is a part of too many names for that to mean anything. */
#define MIN_PART_BYTES 4

static bool same_letter(char a, char b)
{
	return g_ascii_tolower(a) == g_ascii_tolower(b);
}

/* Counts the insertions, deletions, replacements and swaps of neighbours that turn `a` into `b`. */
static size_t edit_distance(const char *a, const char *b)
{
	size_t length = strlen(b), rows[3][MAX_SUGGESTION_BYTES + 1] = {{0}}, i = 1;

	for (size_t j = 0; j <= length; j++)
		rows[0][j] = j;
	for (; a[i - 1]; i++) {
		size_t *row = rows[i % 3], *above = rows[(i - 1) % 3],
		       *two_above = rows[(i + 1) % 3];

		row[0] = i;
		for (size_t j = 1; j <= length; j++) {
			row[j] = MIN(above[j - 1] + !same_letter(a[i - 1], b[j - 1]),
				     MIN(above[j], row[j - 1]) + 1);
			if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
			    same_letter(a[i - 2], b[j - 1]))
				row[j] = MIN(row[j], two_above[j - 2] + 1);
		}
	}
	return rows[(i - 1) % 3][length];
}

struct suggestion suggestion_start(const char *typed)
{
	return (struct suggestion){.typed = typed, .distance = SIZE_MAX};
}

void suggestion_consider(struct suggestion *suggestion, const char *spelling, const char *name)
{
	size_t typed_length = strlen(suggestion->typed), length = strlen(spelling);
	size_t difference = MAX(typed_length, length) - MIN(typed_length, length);

	if (MAX(strlen(name), length) > MAX_SUGGESTION_BYTES || difference >= suggestion->distance)
		return;

	/* One mistake is allowed for each three letters, up to three. */
	size_t allowed = MIN(MAX(typed_length, length) / 3, 3);
	bool is_part = typed_length >= MIN_PART_BYTES && strstr(spelling, suggestion->typed);

	if (!is_part && difference > allowed)
		return;

	size_t distance = is_part ? difference : edit_distance(suggestion->typed, spelling);

	if ((is_part || distance <= allowed) && distance < suggestion->distance) {
		suggestion->distance = distance;
		g_strlcpy(suggestion->nearest, name, sizeof(suggestion->nearest));
	}
}

void suggestion_put(const struct suggestion *suggestion, const char *noun, struct buffer *out)
{
	if (*suggestion->nearest)
		buffer_printf(out, "; the nearest %s is `%s`", noun, suggestion->nearest);
}
