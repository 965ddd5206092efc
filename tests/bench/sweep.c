/* sweep: nanoseconds a row for each call, from 2 rows to 10 million. A cliff shows as a jump. */
#include "bench.h"
#include "names.h"
#include "os/base.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_ROWS = 10000000, TIMED_ROWS = 1000000, SWEEP_ROUNDS = 3 };

enum call { U32, U64, F64, U16, PAIRS, RECORDS, STRINGS, QSORT, ARGSORT, TOP, SELECT, CALLS };

static const struct {
	const char *name;
	size_t row_size;
} calls[CALLS] = {
	{ "u32", 4 },
	{ "u64", 8 },
	{ "f64", 8 },
	{ "u16", 2 },
	{ "pairs", 16 },
	{ "records", 32 },
	{ "strings", sizeof(char *) },
	{ "qsort", 8 },
	{ "argsort", 8 },
	{ "top 1%", 16 },
	{ "select", 16 },
};

static size_t *indices;

static int compare_words(const void *a, const void *b)
{
	const uint64_t x = psi_load64(a), y = psi_load64(b);

	return (x > y) - (x < y);
}

static int run(enum call call, void *rows, size_t count)
{
	const size_t size = calls[call].row_size;
	const struct psort_key key = { PSORT_UINT, 0, 0, psi_min(size, 8) };
	const struct psort_order order = { size, &key, 1 };

	switch (call) {
	case U32:
		return psort_sort_u32(rows, count);
	case U64:
		return psort_sort_u64(rows, count);
	case F64:
		return psort_sort_f64(rows, count);
	case RECORDS:
		return psort_sort_records(rows, count);
	case STRINGS:
		return psort_sort_strings((char **)rows, count);
	case QSORT:
		psort_qsort(rows, count, size, compare_words);
		return 0;
	case ARGSORT:
		return psort_argsort(rows, count, &order, indices);
	case TOP:
		return psort_partial_sort(rows, count, &order, 1 + count / 100);
	case SELECT:
		return psort_select(rows, count, &order, count / 2);
	default:
		return psort_sort(rows, count, &order);
	}
}

static void fill(enum call call, unsigned char *rows, size_t count,
		 const struct psort_record *names)
{
	if (call == RECORDS)
		memcpy(rows, names, count * sizeof *names);
	for (size_t i = 0; call == STRINGS && i < count; i++)
		memcpy(rows + i * sizeof(char *), &(const uint8_t *){ names[i].key },
		       sizeof(char *));
	/* Without one bit of its exponent, no double is a NaN. */
	for (size_t i = 0;
	     call != RECORDS && call != STRINGS && i <= count * calls[call].row_size / 8; i++)
		psi_store64(rows + 8 * i, psi_scramble(i) & ~((uint64_t)(call == F64) << 62));
}

static double time_ns(enum call call, unsigned char *rows, size_t count,
		      const struct psort_record *names)
{
	const size_t total = psi_round_up(TIMED_ROWS, count);
	double times[SWEEP_ROUNDS];

	for (size_t round = 0; round < SWEEP_ROUNDS; round++) {
		fill(call, rows, total, names);

		const double start = now_ms();

		for (size_t at = 0; at < total; at += count)
			check(run(call, rows + at * calls[call].row_size, count));
		times[round] = (now_ms() - start) * 1e6 / (double)total;
	}
	return median(times, SWEEP_ROUNDS);
}

int main(void)
{
	struct psort_record *const names = need(make_names(MOST_ROWS, 1));
	unsigned char *const rows = need(calloc(MOST_ROWS, sizeof *names));

	indices = need(calloc(MOST_ROWS, sizeof *indices));
	printf("%9s", "rows");
	for (enum call call = 0; call < CALLS; call++)
		printf("%8s", calls[call].name);
	for (size_t count = 2; count <= MOST_ROWS; count += count < 40000 ? count / 2 : count) {
		printf("\n%9zu", count);
		for (enum call call = 0; call < CALLS; call++)
			printf("%8.1f", time_ns(call, rows, count, names));
	}
	putchar('\n');
	free(indices);
	free(rows);
	free(names);
	return 0;
}
