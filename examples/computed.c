/*
 * Sorts file names by their extension, in any case, and then with numbers in order of value:
 *
 *	computed scan10.PDF notes.txt scan9.pdf README
 *
 * The extension is no member of a row, so a function supplies it, once for each row.
 */
#include <psort/psort.h>

#include <stdio.h>
#include <string.h>

static ptrdiff_t write_extension(void *key, size_t room, const void *row, void *context)
{
	const char *const dot = strrchr(*(char *const *)row, '.');
	const size_t length = dot ? strlen(dot) : 0;

	(void)context;
	if (dot && length <= room)
		memcpy(key, dot, length);
	return (ptrdiff_t)length;
}

int main(int argc, char **argv)
{
	const struct psort_computed extension = { write_extension, NULL };
	const struct psort_key keys[] = {
		psort_computed_key(&extension, PSORT_FOLD_CASE),
		{ PSORT_CHAR_POINTER, PSORT_NATURAL, 0, sizeof *argv },
	};
	const struct psort_order by = { .row_size = sizeof *argv, .keys = keys, .key_count = 2 };

	if (psort_sort(argv + 1, (size_t)argc - 1, &by)) {
		fprintf(stderr, "computed: %s\n", psort_last_error());
		return 1;
	}
	for (int i = 1; i < argc; i++)
		puts(argv[i]);
	return 0;
}
