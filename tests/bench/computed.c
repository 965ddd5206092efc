/*
 * Races natural and collated keys against qsort with strverscmp and with strcoll, on a million file
 * names and on a shuffled word list. Each result must be in the order of qsort's comparator.
 *
 * Usage: bench-computed [WORDS [LOCALE]]
 */
#include "bench.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FILES = 1000000, WORDS_MAX = 1000000, LINE_BYTES = 128, RACES = 5 };

struct texts {
	const char *title;
	char **rows;
	size_t count;
};

struct style {
	const char *title;
	unsigned flag;
	int (*compare)(const void *, const void *);
	double target; /* the least ratio that is good enough */
};

static int by_strverscmp(const void *a, const void *b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

static int by_strcoll(const void *a, const void *b)
{
	return strcoll(*(char *const *)a, *(char *const *)b);
}

static size_t draw(uint64_t *state, size_t limit)
{
	*state = *state * UINT64_C(6364136223846793005) + 1;
	return (size_t)(*state >> 33) % limit;
}

/* No number has a leading zero, which strverscmp would read as a fraction. */
static struct texts make_files(void)
{
	static const char *const folders[] = { "photos", "Music", "src/lib", "backup", "logs" };
	static const char *const stems[] = { "IMG_", "track ", "report-v", "part", "Scan " };
	static const char *const endings[] = { "jpg", "flac", "txt", "tar.gz", "log" };
	struct texts files = { "file names", need(calloc(FILES, sizeof(char *))), FILES };
	uint64_t state = 1;

	for (size_t i = 0; i < FILES; i++) {
		const char *const folder = folders[draw(&state, COUNT(folders))];
		const char *const stem = stems[draw(&state, COUNT(stems))];
		const char *const ending = endings[draw(&state, COUNT(endings))];
		const size_t year = 1990 + draw(&state, 37), major = 1 + draw(&state, 20000);
		char line[LINE_BYTES];

		snprintf(line, sizeof line, "%s/%zu/%s%zu.%zu.%s", folder, year, stem, major,
			 1 + draw(&state, 30), ending);
		files.rows[i] = need(strdup(line));
	}
	return files;
}

static struct texts read_words(const char *path)
{
	struct texts words = { "words", need(calloc(WORDS_MAX, sizeof(char *))), 0 };
	FILE *const file = need(fopen(path, "r"));
	uint64_t state = 1;

	for (char line[LINE_BYTES]; words.count < WORDS_MAX && fgets(line, sizeof line, file);) {
		const size_t place = draw(&state, words.count + 1);

		words.rows[words.count++] = words.rows[place];
		words.rows[place] = need(strndup(line, strcspn(line, "\n")));
	}
	fclose(file);
	return words;
}

static void race(const struct texts *texts, const struct style *style)
{
	const struct psort_key key = { PSORT_CHAR_POINTER, style->flag, 0, sizeof(char *) };
	const struct psort_order order = { .row_size = sizeof(char *),
					   .keys = &key,
					   .key_count = 1 };
	const size_t count = texts->count, bytes = count * sizeof(char *);
	char **const ours = need(malloc(bytes + 1)), **const theirs = need(malloc(bytes + 1));
	double own_ms[RACES], peer_ms[RACES];

	for (int round = 0; round < RACES; round++) {
		memcpy((void *)ours, (void *)texts->rows, bytes);
		memcpy((void *)theirs, (void *)texts->rows, bytes);

		const double start = now_ms();

		check(psort_sort((void *)ours, count, &order));
		own_ms[round] = now_ms() - start;
		qsort((void *)theirs, count, sizeof *theirs, style->compare);
		peer_ms[round] = now_ms() - start - own_ms[round];
	}
	for (size_t i = 0; i < count; i++)
		if (style->compare((void *)&ours[i], (void *)&theirs[i])) {
			fprintf(stderr, "row %zu is %s, and not %s\n", i, ours[i], theirs[i]);
			exit(1);
		}

	const double own = median(own_ms, RACES), peer = median(peer_ms, RACES);

	printf("| %zu %s, %s | %.1f | %.1f | %.1f | %.0f |\n", count, texts->title, style->title,
	       own, peer, peer / own, style->target);
	fflush(stdout);
	free((void *)ours);
	free((void *)theirs);
}

int main(int argc, char **argv)
{
	static const struct style styles[] = { { "natural", PSORT_NATURAL, by_strverscmp, 6 },
					       { "collated", PSORT_COLLATE, by_strcoll, 5 } };
	const char *const locale = argc > 2 ? argv[2] : "en_US.UTF-8";

	if (!setlocale(LC_COLLATE, locale)) {
		fprintf(stderr, "bench-computed: the locale %s is not installed\n", locale);
		return 1;
	}

	const struct texts inputs[] = { make_files(),
					read_words(argc > 1 ? argv[1] : "/usr/share/dict/words") };

	printf("| input | psort, ms | qsort, ms | ratio | target |\n|---|--:|--:|--:|--:|\n");
	for (size_t i = 0; i < COUNT(inputs); i++) {
		for (size_t j = 0; j < COUNT(styles); j++)
			race(&inputs[i], &styles[j]);
		for (size_t row = 0; row < inputs[i].count; row++)
			free(inputs[i].rows[row]);
		free((void *)inputs[i].rows);
	}
	return 0;
}
