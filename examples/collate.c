/*
 * Sorts its arguments as the user's language does:
 *
 *	LC_ALL=de_DE.UTF-8 collate Zebra Äpfel apfel Birne
 *
 * strxfrm turns each word, once, into bytes that order as strcoll orders the words. A comparator
 * would do that work again in every comparison.
 */
#include <psort/psort.h>

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct word {
	const char *text;
	struct psort_slice key;
};

/* Returns the memory that holds the keys, or NULL. */
static char *make_keys(struct word *words, size_t count)
{
	size_t bytes = 0;

	for (size_t i = 0; i < count; i++)
		bytes += strxfrm(NULL, words[i].text, 0);

	char *const keys = malloc(bytes + 1);

	for (size_t i = 0, at = 0; keys && i < count; i++) {
		const size_t length = strxfrm(keys + at, words[i].text, bytes + 1 - at);

		words[i].key = (struct psort_slice){ keys + at, length };
		at += length;
	}
	return keys;
}

static int print_sorted(struct word *words, size_t count)
{
	const struct psort_key key = PSORT_KEY(struct word, key, 0);
	const struct psort_order by = { .row_size = sizeof *words, .keys = &key, .key_count = 1 };

	if (psort_sort(words, count, &by)) {
		fprintf(stderr, "collate: %s\n", psort_last_error());
		return 1;
	}
	for (size_t i = 0; i < count; i++)
		puts(words[i].text);
	return 0;
}

int main(int argc, char **argv)
{
	if (!setlocale(LC_COLLATE, "")) {
		fputs("collate: that locale is not installed; see locale -a\n", stderr);
		return 1;
	}

	const size_t count = (size_t)argc - 1;
	struct word *const words = calloc(count + 1, sizeof *words);

	for (size_t i = 0; words && i < count; i++)
		words[i].text = argv[i + 1];

	char *const keys = words ? make_keys(words, count) : NULL;
	const int status = keys ? print_sorted(words, count) : (perror("collate"), 1);

	free(keys);
	free(words);
	return status;
}
