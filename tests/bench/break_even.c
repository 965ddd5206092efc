/* The size of array from which threads, and each transport, beat one thread. */
#include "bench.h"
#include "names.h"

#include <stdio.h>
#include <stdlib.h>

int main(void)
{
	struct psort_record *const names = need(make_names(NAMES, 1));
	double winning_from[1 + COUNT(transport_names)] = { 0 };

	printf("ns a row\n\n| rows | one thread | threads | shm | file | socket | pipe |\n"
	       "|--:|--:|--:|--:|--:|--:|--:|\n");
	for (size_t count = 1024; count <= NAMES; count *= count < 4096 || count >= 65536 ? 4 : 2) {
		struct psort_options options = options_for(NULL, NULL);

		options.workers = 1;

		const double alone = time_driver(&options, names, count);

		printf("| %zu | %.1f ", count, alone * 1e6 / (double)count);
		for (size_t way = 0; way < COUNT(winning_from); way++) {
			options = options_for(way ? transport_names[way - 1] : NULL, NULL);

			const double ms = time_driver(&options, names, count);

			/* A win is by more than the noise, and holds at every larger size. */
			if (ms > 0.95 * alone)
				winning_from[way] = 0;
			else if (winning_from[way] == 0)
				winning_from[way] = (double)count;
			printf("| %.1f ", ms * 1e6 / (double)count);
		}
		printf("|\n");
	}
	printf("| wins from | ");
	for (size_t way = 0; way < COUNT(winning_from); way++)
		if (winning_from[way] > 0)
			printf("| %.0f ", winning_from[way]);
		else
			printf("| never ");
	printf("|\n");
	free(names);
	return 0;
}
