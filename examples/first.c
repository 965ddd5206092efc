/* Sorts structs by a member, largest first. */
#include <psort/psort.h>

#include <stdio.h>

struct peak {
	const char *name;
	int metres;
};

int main(void)
{
	struct peak peaks[] = { { "Fuji", 3776 }, { "Everest", 8849 }, { "Kilimanjaro", 5895 } };
	const size_t count = sizeof peaks / sizeof *peaks;
	const struct psort_key key = PSORT_KEY(struct peak, metres, PSORT_DESCENDING);
	const struct psort_order by = { .row_size = sizeof *peaks, .keys = &key, .key_count = 1 };

	if (psort_sort(peaks, count, &by)) {
		fprintf(stderr, "%s\n", psort_last_error());
		return 1;
	}
	for (size_t i = 0; i < count; i++)
		printf("%d %s\n", peaks[i].metres, peaks[i].name);
	return 0;
}
