/*
 * Sorts its arguments as the user's language does:
 *
 *	LC_ALL=de_DE.UTF-8 collate Zebra Äpfel apfel Birne
 */
#include <psort/psort.h>

#include <locale.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	const struct psort_key key = { PSORT_CHAR_POINTER, PSORT_COLLATE, 0, sizeof *argv };
	const struct psort_order by = { .row_size = sizeof *argv, .keys = &key, .key_count = 1 };

	if (!setlocale(LC_COLLATE, "")) {
		fputs("collate: that locale is not installed; see locale -a\n", stderr);
		return 1;
	}
	if (psort_sort(argv + 1, (size_t)argc - 1, &by)) {
		fprintf(stderr, "collate: %s\n", psort_last_error());
		return 1;
	}
	for (int i = 1; i < argc; i++)
		puts(argv[i]);
	return 0;
}
