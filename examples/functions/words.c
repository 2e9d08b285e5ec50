/*
 * Counts the words of made-up pages, and spends most of its time in a linear search. `record`
 * traces its functions.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	PAGES = 40,
	WORDS_PER_PAGE = 1000,
	VOCABULARY = 300,
	WORD_SIZE = 8
};

static char page[WORDS_PER_PAGE * WORD_SIZE], words[WORDS_PER_PAGE][WORD_SIZE];
static char known[VOCABULARY][WORD_SIZE];
static unsigned seed = 1, known_count, counts[VOCABULARY];

static void read_page(void)
{
	for (size_t i = 0; i < WORDS_PER_PAGE; i++)
		snprintf(page + i * WORD_SIZE, WORD_SIZE, "w%06d", rand_r(&seed) % VOCABULARY);
}

static void split_words(void)
{
	for (size_t i = 0; i < WORDS_PER_PAGE; i++)
		sscanf(page + i * WORD_SIZE, "%7s", words[i]);
}

static void parse_page(void)
{
	read_page();
	split_words();
}

static void sort_words(void)
{
	qsort(words, WORDS_PER_PAGE, WORD_SIZE, (int (*)(const void *, const void *))strcmp);
}

static void look_up_words(void)
{
	for (size_t i = 0; i < WORDS_PER_PAGE; i++) {
		size_t at = 0;

		while (at < known_count && strcmp(known[at], words[i]) != 0)
			at++;
		if (at == known_count)
			memcpy(known[known_count++], words[i], WORD_SIZE);
		counts[at]++;
	}
}

static void count_page(void)
{
	sort_words();
	look_up_words();
}

int main(void)
{
	for (int i = 0; i < PAGES; i++) {
		parse_page();
		count_page();
	}
	printf("%u different words, and %u times %s\n", known_count, counts[0], known[0]);
	return 0;
}
