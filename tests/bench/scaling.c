/* How the time grows with rows and falls with lanes, and what a partial sort saves. */
#include "bench.h"
#include "names.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The steps that only one lane can take are those of a split that cover no rows. */
static void add_serial_time(const struct psort_event *event, void *context)
{
	if (event->phase == PSORT_PHASE_SPLIT && !event->rows)
		*(double *)context += (double)(event->end_ns - event->start_ns) / 1e6;
}

static void scale(size_t count)
{
	struct psort_record *const names = need(make_names(count, 1));
	struct psort_options options = options_for(NULL, NULL);
	const double all = time_driver(&options, names, count);
	double serial = 0;

	options.workers = 1;
	options.observe = add_serial_time;
	options.observe_context = &serial;

	const double one = time_driver(&options, names, count);

	printf("| %zu | %.1f ms | %.1f ms | %.2f | %.1f | %.2f%% |\n", count, one, all, one / all,
	       all * 1e6 / (double)count, 100 * serial / ROUNDS / one);
	free(names);
}

struct row {
	int64_t group;
	double score;
	char payload[32];
};

static double time_first(struct row *rows, size_t count, size_t limit)
{
	static const struct psort_key keys[] = { PSORT_KEY(struct row, group, 0),
						 PSORT_KEY(struct row, score, PSORT_DESCENDING) };
	const struct psort_order order = { .row_size = sizeof *rows, .keys = keys, .key_count = 2 };
	unsigned short seed[3] = { 1, 2, 3 };
	double times[5];

	for (size_t round = 0; round < COUNT(times); round++) {
		for (size_t i = 0; i < count; i++)
			rows[i] = (struct row){ .group = nrand48(seed) % 200,
						.score = erand48(seed) };

		const double start = now_ms();

		check(psort_partial_sort(rows, count, &order, limit));
		times[round] = now_ms() - start;
	}
	return median(times, COUNT(times));
}

int main(void)
{
	enum { STRUCTS = 10000000 };
	struct row *const rows = need(calloc(STRUCTS, sizeof *rows));

	printf("| names | one lane | all lanes | speed-up | ns a row | serial share |\n"
	       "|--:|--:|--:|--:|--:|--:|\n");
	scale(NAMES);
	scale((size_t)10 * NAMES);

	const double first = time_first(rows, STRUCTS, 100),
		     all = time_first(rows, STRUCTS, STRUCTS);

	printf("\nThe first 100 of %d structs: %.1f ms, %.0f%% of the full sort's %.1f ms\n",
	       STRUCTS, first, 100 * first / all, all);
	free(rows);
	return 0;
}
